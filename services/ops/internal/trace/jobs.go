package trace

import (
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
)

// jobEvidence is every record of one job.
type jobEvidence struct {
	adminapi.Job
	service string
	audit   []opsapi.AuditEntry
}

func (j jobEvidence) journey() opsapi.Journey {
	journey := opsapi.Journey{
		Job: true, MessageID: j.ID, Type: j.Kind,
		AggregateID: j.AggregateID, CorrelationID: j.CorrelationID, CausationID: j.CausationID,
	}
	add := func(at time.Time, format string, args ...any) {
		journey.Steps = append(journey.Steps, opsapi.Step{At: at, Service: j.service, Text: fmt.Sprintf(format, args...)})
	}
	if j.isTimer() {
		add(j.CreatedAt, "added as a timer for %s", utc(j.FirstDueAt))
	} else {
		add(j.CreatedAt, "added")
	}
	for _, a := range j.Ledger {
		if a.FinishedAt == nil {
			add(a.StartedAt, "attempt %d started", a.Number)
			continue
		}
		add(a.StartedAt, "attempt %d: %s%s", a.Number, a.Outcome, aside("error", a.Error))
	}
	if j.EndedAt != nil && j.State != adminapi.JobDone {
		add(*j.EndedAt, "%s", j.State)
	}
	journey.Steps = append(journey.Steps, auditSteps(j.audit)...)
	slices.SortStableFunc(journey.Steps, func(a, b opsapi.Step) int { return a.At.Compare(b.At) })

	state, words := j.verdict()
	journey.Verdicts = []opsapi.Verdict{{Subscriber: j.service, State: state, Text: words}}
	journey.Routine = isRoutine(journey, j.Attempts > 1 || len(j.audit) > 0)
	return journey
}

func (j jobEvidence) verdict() (state, words string) {
	doubt := ""
	if j.Unknown {
		doubt = "; an attempt may have had its effect"
	}
	switch {
	case j.State == adminapi.JobDone && j.Error != "":
		return "skipped", "skipped: " + text.FirstLine(j.Error)
	case j.State == adminapi.JobCancelled && j.isTimer() && len(j.audit) == 0:
		return j.State, "the timer was stopped, as it was no longer needed"
	case j.State == adminapi.JobDone || j.State == adminapi.JobCancelled || j.State == adminapi.JobDiscarded:
		return j.State, j.State
	case j.Orphaned:
		return "parked", "not run: " + j.Error
	case j.InReview:
		return "parked", "part of its workflow's review: " + text.FirstLine(j.Error) + doubt
	case j.PausedBy != "":
		return "paused", fmt.Sprintf("paused by %s: %s%s", j.PausedBy, text.FirstLine(j.PausedWhy), doubt)
	case j.State == adminapi.JobParked:
		return "parked", "parked, and waiting for an operator: " + text.FirstLine(j.Error) + doubt
	case j.State == adminapi.JobPaused:
		return "paused", fmt.Sprintf("paused while %s is down: %s%s", j.Destination, text.FirstLine(j.Error), doubt)
	case j.State == adminapi.JobRunning && j.Error != "":
		return "retrying", fmt.Sprintf("retrying: attempt %d is running, after one that failed (%s)%s", j.Attempts, text.FirstLine(j.Error), doubt)
	case j.State == adminapi.JobRunning:
		return "running", fmt.Sprintf("running attempt %d%s", j.Attempts, doubt)
	case j.Attempts > 0:
		return "retrying", fmt.Sprintf("retrying: attempt %d failed (%s); the next is due at %s%s",
			j.Attempts, text.FirstLine(j.Error), utc(j.DueAt), doubt)
	}
	if j.isTimer() && time.Until(j.DueAt) > 0 {
		return "timed", "waiting; it is due at " + utc(j.DueAt)
	}
	return "waiting", "waiting; it is due at " + utc(j.DueAt)
}

func (j jobEvidence) isTimer() bool {
	return j.FirstDueAt.Sub(j.CreatedAt) > time.Second && j.Attempts == 0
}

// qualify keeps a message from looking finished while a job that its handler added has not had its effect.
func (j jobEvidence) qualify(message *opsapi.Journey) {
	state, words := j.verdict()
	wasCancelledByHand := state == adminapi.JobCancelled && len(j.audit) > 0
	if isUndone := slices.Contains(troubles(), state) || wasCancelledByHand; !isUndone || message.MessageID != j.CausationID {
		return
	}
	for i, v := range message.Verdicts {
		if v.Subscriber == j.service {
			message.Verdicts[i].State = state
			message.Verdicts[i].Text = fmt.Sprintf("%s, but its %s job is %s", v.Text, j.Kind, words)
		}
	}
}

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

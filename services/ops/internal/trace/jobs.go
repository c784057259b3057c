package trace

import (
	"fmt"
	"slices"
	"time"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/store"
)

// jobEvidence is every record of one job.
type jobEvidence struct {
	adminapi.Job
	service string
	audit   []store.Audit
}

func (j jobEvidence) journey() opsapi.Journey {
	journey := opsapi.Journey{
		Job: true, MessageID: j.ID, Type: j.Kind,
		AggregateID: j.AggregateID, CorrelationID: j.CorrelationID, CausationID: j.CausationID,
	}
	add := func(at time.Time, format string, args ...any) {
		journey.Steps = append(journey.Steps, opsapi.Step{At: at, Service: j.service, Text: fmt.Sprintf(format, args...)})
	}
	if isTimer := j.FirstDueAt.Sub(j.CreatedAt) > time.Second && j.Attempts == 0; isTimer {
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

	state, text := j.verdict()
	journey.Verdicts = []opsapi.Verdict{{Subscriber: j.service, State: state, Text: text}}
	return journey
}

func (j jobEvidence) verdict() (state, text string) {
	doubt := ""
	if j.Unknown {
		doubt = "; an attempt may have had its effect"
	}
	switch {
	case j.State == adminapi.JobDone || j.State == adminapi.JobCancelled || j.State == adminapi.JobDiscarded:
		return j.State, j.State
	case j.Orphaned:
		return "parked", "not run: " + j.Error
	case j.State == adminapi.JobParked:
		return "parked", "parked, and waiting for an operator: " + firstLine(j.Error) + doubt
	case j.State == adminapi.JobPaused:
		return "paused", fmt.Sprintf("paused while %s is down: %s%s", j.Destination, firstLine(j.Error), doubt)
	case j.State == adminapi.JobRunning:
		return "running", fmt.Sprintf("running attempt %d%s", j.Attempts, doubt)
	case j.Attempts > 0:
		return "retrying", fmt.Sprintf("retrying: attempt %d failed (%s); the next is due at %s%s",
			j.Attempts, firstLine(j.Error), utc(j.DueAt), doubt)
	}
	return "waiting", "waiting; it is due at " + utc(j.DueAt)
}

// qualify keeps a message from looking finished while a job that its handler added is in trouble.
func (j jobEvidence) qualify(message *opsapi.Journey) {
	state, text := j.verdict()
	inTrouble := slices.Contains([]string{"parked", "paused", "retrying", adminapi.JobDiscarded}, state)
	if !inTrouble || message.MessageID != j.CausationID {
		return
	}
	for i, v := range message.Verdicts {
		if v.Subscriber == j.service {
			message.Verdicts[i].State = state
			message.Verdicts[i].Text = fmt.Sprintf("%s, but its %s job is %s", v.Text, j.Kind, text)
		}
	}
}

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

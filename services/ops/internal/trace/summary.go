package trace

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/services/ops/internal/services"
)

// troubles lists the states of a verdict that keep a trace from being finished, worst first.
func troubles() []string {
	return []string{"parked", "dead_lettered", "unroutable", "discarded", "never_published", "paused", "retrying", "held", "unknown", "skipped", "waiting", "running"}
}

// isRoutine goes by the verdicts, and by whether there has been a failure or an action on the way.
func isRoutine(j opsapi.Journey, hasHadTrouble bool) bool {
	return !hasHadTrouble && !slices.ContainsFunc(j.Verdicts, func(v opsapi.Verdict) bool { return slices.Contains(troubles(), v.State) })
}

// summarize says how the aggregate stands, and then the worst thing about its messages and jobs.
func summarize(ctx context.Context, s *services.Survey, d *dossier, trace opsapi.Trace) opsapi.Verdict {
	for _, w := range d.workflows {
		if w.Review != "" {
			return opsapi.Verdict{State: "parked", Text: "Needs review: " + w.Review}
		}
	}
	verdict := opsapi.Verdict{State: "handled", Text: headline(ctx, s, d)}
	var worst []opsapi.Verdict
	for _, j := range slices.Concat(trace.Messages, trace.Jobs) {
		for _, v := range j.Verdicts {
			if v.Text = v.Subscriber + ": " + v.Text; slices.Contains(troubles(), v.State) {
				worst = append(worst, v)
			}
		}
	}
	for _, u := range s.Unreachable {
		worst = append(worst, opsapi.Verdict{State: "unknown", Text: u.Service + " cannot be reached, so its part is unknown"})
	}
	switch {
	case len(worst) > 0:
		v := slices.MinFunc(worst, func(a, b opsapi.Verdict) int {
			return slices.Index(troubles(), a.State) - slices.Index(troubles(), b.State)
		})
		verdict.State, verdict.Text = v.State, cmp.Or(verdict.Text, opening(v.State))+"; "+v.Text
	case slices.ContainsFunc(d.workflows, func(w adminapi.WorkflowDetail) bool { return !w.Finished }):
		verdict.State = "running"
	}
	verdict.Text = cmp.Or(verdict.Text, "Handled") + achievements(d)
	first, size := utf8.DecodeRuneInString(verdict.Text)
	verdict.Text = string(unicode.ToUpper(first)) + verdict.Text[size:]
	return verdict
}

// achievements has the first of each thing that a job has done, where its kind has words for that.
func achievements(d *dossier) (said string) {
	for _, job := range d.jobs {
		if state, _ := job.verdict(); state == adminapi.JobDone && job.Done != "" && !strings.Contains(said, job.Done) {
			said += "; " + job.Done + " at " + utc(*job.EndedAt)
		}
	}
	return said
}

// opening stands in for a headline.
func opening(state string) string {
	if state == "unknown" {
		return "Unknown"
	}
	return "Not all handled"
}

// headline is in the words of the aggregate's workflows, or else of its owner. A trace of several aggregates has none.
func headline(ctx context.Context, s *services.Survey, d *dossier) string {
	var said []string
	for _, w := range d.workflows {
		if w.Parent == nil || w.IsKnownAs(d.asked) {
			said = append(said, w.Standing())
		}
	}
	about := d.aggregates()
	if slices.Contains(about, d.asked) {
		about = []string{d.asked}
	}
	for _, p := range s.Producers {
		if len(said) == 0 && len(about) == 1 {
			own, _ := services.Ask(ctx, p.Service, adminapi.GetHeadline, adminapi.ID{ID: about[0]}) // without it, the verdict says less
			if own.Text != "" {
				said = append(said, own.Text)
			}
		}
	}
	return strings.Join(slices.Compact(said), "; ")
}

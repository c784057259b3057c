package workflowtest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.com/orderflow/pkg/workflow"
)

const defaultMaxStates = 1_000_000

// Report is what a search found.
type Report struct {
	// States is how many different states it saw.
	States int
	// Problem is empty if the search reached its end and found nothing wrong.
	Problem string
	// Steps is the shortest run that leads to the problem. Script is the same run as Go code for a [Script] named s.
	Steps  []string
	Script string
}

// String tells the story of the problem.
func (r Report) String() string {
	if r.Problem == "" {
		return fmt.Sprintf("Nothing is wrong in any of the %d states.", r.States)
	}
	var story strings.Builder
	fmt.Fprintf(&story, "%s\n\n", r.Problem)
	for i, step := range r.Steps {
		fmt.Fprintf(&story, "%2d. %s\n", i+1, step)
	}
	fmt.Fprintf(&story, "\nThe search saw %d states.", r.States)
	if r.Script != "" {
		fmt.Fprintf(&story, " To repeat the run in a script:\n\n%s", r.Script)
	}
	return story.String()
}

// Explore fails the test if [Search] finds a problem.
func Explore[D any, W comparable](t testing.TB, model Model[D, W]) {
	t.Helper()
	report := Search(model)
	if report.Problem != "" {
		t.Fatal(report)
	}
	t.Log(report)
}

// Search tries every order of deliveries, timers, outcomes of calls, operators' actions and outsiders' moves. It reports the
// shortest run that breaks an invariant, reaches review by surprise, or can never finish. Timers may fire in any order, and
// the clock stands still.
func Search[D any, W comparable](model Model[D, W]) Report {
	s := newSearch(model)
	if err := s.host.check(); err != nil {
		return Report{Problem: err.Error()}
	}
	if s.begin(); s.problem != "" {
		return Report{Problem: s.problem}
	}
	// Breadth first, so the first problem that is found has the shortest run.
	for at := 0; at < len(s.nodes); at++ {
		if problem := s.judge(s.nodes[at].moment); problem != "" {
			return s.report(at, problem)
		}
		for _, m := range s.moves(s.nodes[at].moment) {
			s.visit(at, m)
		}
		if s.problem != "" {
			return s.report(at, s.problem)
		}
		if limit := cmp.Or(model.MaxStates, defaultMaxStates); len(s.nodes) > limit {
			return s.report(at, fmt.Sprintf("The search stopped at its bound of %d states. Raise MaxStates, or bound what grows in this run.", limit))
		}
	}
	if at, found := s.firstThatCannotFinish(); found {
		return s.report(at, "After this run the workflow can never finish.")
	}
	return Report{States: len(s.nodes)}
}

// node is a moment, with the shortest way to it.
type node[W comparable] struct {
	moment moment[W]
	parent int
	// earlier has every node from which one move leads here.
	earlier []int32
}

func (s *search[D, W]) visit(from int, m move[W]) {
	at, seen := s.index[m.to]
	if !seen {
		at = len(s.nodes)
		s.index[m.to] = at
		s.nodes = append(s.nodes, node[W]{moment: m.to, parent: from})
	}
	if at != from {
		s.nodes[at].earlier = append(s.nodes[at].earlier, int32(from))
	}
}

func (s *search[D, W]) judge(m moment[W]) string {
	known := s.families[m.family]
	first := known.get(s.host.root()).Instance
	view := View[D, W]{State: workflow.State(first.State), Data: known.data, Review: first.WhyInReview(), World: m.world, Children: known.children}
	for _, r := range known.family {
		why := r.Instance.WhyInReview()
		if why == "" {
			continue
		}
		if expected := len(r.Instance.Unhandled) == 0 && s.ExpectsReview != nil && s.ExpectsReview(view); !expected {
			return "This run reaches review by surprise: " + why
		}
	}
	for _, name := range s.always {
		if !s.Always[name](view) {
			return fmt.Sprintf("This run breaks the invariant %q.", name)
		}
	}
	for _, name := range s.atRest {
		if s.isAtRest(m) && !s.AtRest[name](view) {
			return fmt.Sprintf("This run comes to rest, and breaks the invariant %q.", name)
		}
	}
	return ""
}

func (s *search[D, W]) isAtRest(m moment[W]) bool {
	hasTimers := func(r relative) bool { return len(r.Instance.Timers) > 0 }
	return m.inbound == "" && m.ordered == "" && m.outbound == "" && m.calls == "" && !s.anyMember(m, hasTimers)
}

func (s *search[D, W]) anyMember(m moment[W], is func(relative) bool) bool {
	return slices.ContainsFunc(s.families[m.family].family, is)
}

func (s *search[D, W]) isUnfinished(r relative) bool {
	return !s.host.kind(r.Kind).Finished(r.Instance)
}

func isInReview(r relative) bool { return r.Instance.Review != nil }

// firstThatCannotFinish walks back from every moment at which the workflow has finished.
func (s *search[D, W]) firstThatCannotFinish() (at int, found bool) {
	canFinish := make([]bool, len(s.nodes))
	var pending []int32
	for at, n := range s.nodes {
		if s.isAtRest(n.moment) && !s.anyMember(n.moment, s.isUnfinished) {
			canFinish[at], pending = true, append(pending, int32(at))
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, earlier := range s.nodes[pending[0]].earlier {
			if !canFinish[earlier] {
				canFinish[earlier], pending = true, append(pending, earlier)
			}
		}
	}
	// A run that has come to rest shows the dead end, where the first doomed moment only leads to it.
	for at, n := range s.nodes {
		if !canFinish[at] && s.isAtRest(n.moment) && !s.anyMember(n.moment, isInReview) {
			return at, true
		}
	}
	at = slices.Index(canFinish, false)
	return at, at >= 0
}

func (s *search[D, W]) report(at int, problem string) Report {
	var path []int
	for ; at > 0; at = s.nodes[at].parent {
		path = append(path, at)
	}
	report := Report{States: len(s.nodes), Problem: problem}
	if len(s.Children) > 0 && path != nil {
		report.Script = "s.HoldMessages()\n"
	}
	for _, at := range slices.Backward(path) {
		for _, m := range s.moves(s.nodes[s.nodes[at].parent].moment) {
			if m.to != s.nodes[at].moment {
				continue
			}
			story, code := m.tell()
			report.Steps = append(report.Steps, story)
			report.Script += strings.TrimSpace(fmt.Sprintf("%s // %d. %s", code, len(report.Steps), story)) + "\n"
			break
		}
	}
	return report
}

package workflowtest

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// ExpectState checks the state, and that no message has gone to review for want of a rule.
func (s *Member) ExpectState(want workflow.State) {
	s.t.Helper()
	i := s.instance()
	if len(i.Unhandled) > 0 {
		s.t.Fatalf("it is in review: %s", i.Unhandled[0].Why)
	}
	if i.State != string(want) {
		s.t.Fatalf("the state is %q, want %q", i.State, want)
	}
}

// ExpectReview checks that the workflow is in review for a reason that contains the text. With "", it checks that it is not.
func (s *Member) ExpectReview(text string) {
	s.t.Helper()
	why := s.instance().WhyInReview()
	if !strings.Contains(why, text) || text == "" && why != "" {
		s.t.Fatalf("the review is %q, want %q", why, text)
	}
}

// ExpectLabel checks that the workflow has the label.
func (s *Member) ExpectLabel(name, value string) {
	s.t.Helper()
	want := machine.Link{Name: name, Value: value}
	if labels := s.instance().Labels; !slices.Contains(labels, want) {
		s.t.Fatalf("its labels are %v, want %v among them", labels, want)
	}
}

// ExpectSent checks that the workflow and its children have sent exactly these events since the last such check.
func (s *Script[D]) ExpectSent(want ...messaging.Event) {
	s.t.Helper()
	expectExactly(s.t, "sent", s.sent, want)
	s.sent = nil
}

// ExpectCalled checks that the workflow and its children have made exactly these calls since the last such check.
func (s *Script[D]) ExpectCalled(want ...workflow.Call) {
	s.t.Helper()
	expectExactly(s.t, "called", s.called, want)
	s.called = nil
}

func expectExactly[T any](t testing.TB, verb string, got, want []T) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b T) bool { return reflect.DeepEqual(a, b) }) {
		t.Fatalf("it has %s %s, want %s", verb, literal(reflect.ValueOf(got), ""), literal(reflect.ValueOf(want), ""))
	}
}

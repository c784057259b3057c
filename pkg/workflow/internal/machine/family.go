package machine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"example.com/orderflow/internal/text"
)

// MaxChildren is how many children one workflow can start.
const MaxChildren = 10_000

// Ref names a workflow.
type Ref struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

func (r Ref) String() string { return "the " + r.Kind + " " + r.ID }

// Compare orders by kind, and then by id.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Kind, other.Kind), cmp.Compare(r.ID, other.ID))
}

// Post is a message from one workflow to another. It arrives once, after the step that made it, and in any order with others.
type Post struct {
	// To is zero for a message to each of the sender's children.
	To      Ref
	Message Message
}

// EndedName is the name of the message which says that a child with this type of data has ended.
func EndedName(data reflect.Type) string { return "ended-" + NameOf(reflect.Zero(data).Interface()) }

// childNotStarted goes to a parent in place of that, and has no rule.
const childNotStarted = "child-not-started"

func (t *Turn) post(to Ref, message any, source Source) Message {
	m, err := Encode(message, source)
	t.err = cmp.Or(t.err, err)
	m.From = &Ref{t.definition.Kind, t.ID}
	t.effects.Posts = append(t.effects.Posts, Post{To: to, Message: m})
	return m
}

// StartChild asks for a child.
func (t *Turn) StartChild(child *Definition, id string, message any) {
	to := Ref{child.Kind, id}
	switch name := NameOf(message); {
	case t.surroundings.Serves != nil && !t.surroundings.Serves(child.Kind):
		t.fail("it starts a %s, and that workflow is not served", child.Kind)
	case !child.StartsOn(name):
		t.fail("the workflow %s has no StartOn for %s", child.Kind, name)
	case CheckID(id) != nil:
		t.fail("a child's id must be text of 1 to %d bytes", MaxID)
	case t.started[to]:
		t.fail("it starts %s twice", to)
	case t.instance.ChildrenStarted >= MaxChildren:
		t.fail("it starts more than %d children", MaxChildren)
	}
	t.needRule("end of a child,", EndedName(child.DataType))
	t.started[to] = true
	t.instance.ChildrenStarted++
	t.instance.ChildrenRunning++
	t.post(to, message, FromParentToStart)
	t.say("started " + to.String())
}

// ChildrenRunning counts the children whose end has not arrived.
func (t *Turn) ChildrenRunning() int { return t.instance.ChildrenRunning }

// TellChild asks for a message to one child.
func (t *Turn) TellChild(child *Definition, id string, message any) {
	to := Ref{child.Kind, id}
	if child.TypeOf(NameOf(message)) == nil || CheckID(id) != nil {
		t.fail("%s could never take %s", to, NameOf(message))
	}
	t.say(fmt.Sprintf("told %s %s", to, t.post(to, message, FromParent).Name))
}

// TellChildren asks for a message to each child.
func (t *Turn) TellChildren(message any) {
	t.say("told its children " + t.post(Ref{}, message, FromParent).Name)
}

// TellParent asks for a message to the parent.
func (t *Turn) TellParent(message any) {
	if t.instance.Parent == nil {
		t.fail("it tells its parent %s, and has none", NameOf(message))
		return
	}
	t.say("told its parent " + t.post(*t.instance.Parent, message, FromChild).Name)
}

// refuseParent answers a start for a workflow that has had one. Otherwise its sender would wait for ever.
func (s *step) refuseParent(m Message) {
	refusal := Message{Name: childNotStarted, Body: []byte("{}"), Source: FromChildAtEnd, From: s.self()}
	s.Effects.Posts = append(s.Effects.Posts, Post{To: *m.From, Message: refusal})
	s.note(m, Ignored, "it had been started already, so it is no child of "+m.From.String())
}

// reportEnd tells the parent, once, that the workflow has finished.
func (s *step) reportEnd() {
	i := &s.Instance
	if i.Parent == nil || i.ParentKnows || !s.definition.Finished(*i) {
		return
	}
	i.ParentKnows = true
	ending := Ending{ID: s.input.ID, State: i.State, Data: i.Data}
	body, _ := json.Marshal(ending) // its data has been through the encoder
	ended := Message{Name: EndedName(s.definition.DataType), Body: body, Source: FromChildAtEnd, From: s.self()}
	s.Effects.Posts = append(s.Effects.Posts, Post{To: *i.Parent, Message: ended})
}

// Ending is the body of a workflow.Ended.
type Ending struct {
	ID    string          `json:"child_id"`
	State string          `json:"child_state"`
	Data  json.RawMessage `json:"child_data"`
}

func (s *step) self() *Ref { return &Ref{s.definition.Kind, s.input.ID} }

// Recipients lists those that a post is for, given the sender's children.
func (p Post) Recipients(children []Ref) []Ref {
	if p.To != (Ref{}) {
		return []Ref{p.To}
	}
	return slices.SortedFunc(slices.Values(children), Ref.Compare)
}

// MaxID is the most bytes that a workflow's id can have.
const MaxID = 255

// CheckID refuses an id that cannot be stored.
func CheckID(id string) error {
	if id == "" || len(id) > MaxID || !text.Storable(id) {
		return fmt.Errorf("a workflow's id must be text of 1 to %d bytes", MaxID)
	}
	return nil
}

package workflowtest

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/workflow"
	"example.com/orderflow/pkg/workflow/internal/machine"
)

// family is what a database would hold: a workflow, its descendants, and the rows in which messages wait for aliases. It is
// sorted, so that equal families look the same.
type family []relative

type relative struct {
	machine.Ref
	Instance machine.Instance
	Children []machine.Ref
	// Holds has those of its aliases that lead to it.
	Holds []machine.Link
}

func (f family) find(who machine.Ref) (at int, found bool) {
	return slices.BinarySearchFunc(f, who, relative.Compare)
}

func (f family) get(who machine.Ref) relative {
	if at, found := f.find(who); found {
		return f[at]
	}
	return relative{Ref: who}
}

// with returns a copy. A row that has neither started nor holds a message is as good as none.
func (f family) with(r relative) family {
	changed := slices.DeleteFunc(slices.Clone(f), func(other relative) bool { return other.Ref == r.Ref })
	if i := r.Instance; i.State == "" && len(i.Early)+len(i.Unhandled) == 0 {
		return changed
	}
	at, _ := changed.find(r.Ref)
	return slices.Insert(changed, at, r)
}

func (f family) holderOf(kind string, alias machine.Link) (_ relative, found bool) {
	for _, r := range f {
		if r.Kind == kind && slices.Contains(r.Holds, alias) {
			return r, true
		}
	}
	return relative{}, false
}

// address is a workflow, or else an alias among those of one kind.
type address struct {
	machine.Ref
	alias machine.Link
}

func (f family) resolve(to address) machine.Ref {
	if to.alias == (machine.Link{}) {
		return to.Ref
	}
	if holder, found := f.holderOf(to.Kind, to.alias); found {
		return holder.Ref
	}
	return machine.Ref{Kind: to.Kind, ID: to.alias.WaitingID()}
}

// host is the definitions that a test serves. The first is that of the workflow with the id.
type host struct {
	kinds []*machine.Definition
	id    string
}

func newHost(first workflow.AnyDefinition, id string, children []workflow.AnyDefinition) host {
	h := host{kinds: []*machine.Definition{machine.Of(first)}, id: id}
	for _, child := range children {
		h.kinds = append(h.kinds, machine.Of(child))
	}
	return h
}

func (h host) check() (err error) {
	for _, d := range h.kinds {
		err = cmp.Or(err, d.Check())
	}
	return err
}

func (h host) root() machine.Ref { return machine.Ref{Kind: h.kinds[0].Kind, ID: h.id} }

func (h host) kind(name string) *machine.Definition {
	for _, d := range h.kinds {
		if d.Kind == name {
			return d
		}
	}
	return nil
}

// data returns a value of the type that the workflow's data has.
func (h host) data(r relative) (any, error) {
	if r.Instance.Data == nil {
		return reflect.Zero(h.kind(r.Kind).DataType).Interface(), nil
	}
	return machine.Decode(r.Instance.Data, h.kind(r.Kind).DataType)
}

// route says where production would take a message: to each kind that has a rule for it, by its alias or its aggregate id.
func (h host) route(message workflow.Message) (all []address, err error) {
	event, isEvent := message.(messaging.Event)
	for _, d := range h.kinds {
		alias, hasRoute := d.AliasOf(message)
		isChildsEvent := isEvent && d != h.kinds[0] && d.TypeOf(event.EventType()) != nil
		switch {
		case hasRoute && alias.Check() != nil:
			return nil, fmt.Errorf("%s has no alias: %w", machine.NameOf(message), alias.Check())
		case hasRoute:
			all = append(all, address{Ref: machine.Ref{Kind: d.Kind}, alias: alias})
		case isChildsEvent:
			all = append(all, address{Ref: machine.Ref{Kind: d.Kind, ID: event.AggregateID()}})
		}
	}
	_, rootHasRoute := h.kinds[0].AliasOf(message)
	rootHasRule := h.kinds[0].TypeOf(machine.NameOf(message)) != nil
	if all == nil || rootHasRule && !rootHasRoute {
		return append(all, address{Ref: h.root()}), checkAddress(message, h.id)
	}
	return all, nil
}

// callRef names a call that is under way.
type callRef struct {
	by  machine.Ref
	key string
}

type calling struct {
	callRef
	call workflow.Call
}

// post is a message between two workflows that has not arrived yet.
type post struct {
	to      machine.Ref
	message machine.Message
}

// transaction is one delivery, with all that follows from it at once.
type transaction struct {
	host   host
	family family
	now    time.Time
	// isUntouched says that a call from an earlier transaction can still be withdrawn.
	isUntouched func(callRef) bool

	events    []messaging.Event
	calls     []calling
	withdrawn []callRef
	posts     []post
	entries   []machine.Entry
}

func (tx *transaction) deliver(to machine.Ref, m machine.Message) error {
	r := tx.family.get(to)
	serves := func(kind string) bool { return tx.host.kind(kind) != nil }
	input := machine.Input{ID: to.ID, Message: m, Now: tx.now, Surroundings: machine.Surroundings{Serves: serves}}
	result, err := tx.host.kind(to.Kind).Step(r.Instance, input)
	if err != nil {
		return err
	}
	r.Instance = result.Instance
	tx.entries, tx.events = append(tx.entries, result.Entries...), append(tx.events, result.Effects.Events...)
	tx.family = tx.family.with(tx.addPosts(r, result.Effects.Posts))
	tx.disown(r, m)
	for _, c := range result.Effects.Calls {
		tx.calls = append(tx.calls, calling{callRef{to, c.Key}, c.Call})
	}
	var next []machine.Message
	for _, key := range result.Effects.Withdrawals {
		next = append(next, machine.Withdrawn(key, tx.withdraw(callRef{to, key})))
	}
	for _, alias := range result.Effects.Aliases {
		next = append(next, tx.claim(to, alias)...)
	}
	for _, m := range next {
		if err := tx.deliver(to, m); err != nil {
			return err
		}
	}
	return nil
}

// addPosts returns the sender with its new children.
func (tx *transaction) addPosts(sender relative, posts []machine.Post) relative {
	for _, p := range posts {
		if p.Message.Source == machine.FromParentToStart {
			sender.Children = append(slices.Clip(sender.Children), p.To)
		}
	}
	for _, p := range posts {
		for _, to := range p.Recipients(sender.Children) {
			tx.posts = append(tx.posts, post{to, p.Message})
		}
	}
	return sender
}

// disown has a parent forget a workflow that something else had started.
func (tx *transaction) disown(child relative, m machine.Message) {
	if m.Source != machine.FromParentToStart || child.Instance.Parent != nil && *child.Instance.Parent == *m.From {
		return
	}
	parent := tx.family.get(*m.From)
	parent.Children = slices.DeleteFunc(slices.Clone(parent.Children), func(r machine.Ref) bool { return r == child.Ref })
	tx.family = tx.family.with(parent)
}

func (tx *transaction) withdraw(call callRef) (inTime bool) {
	if at := slices.IndexFunc(tx.calls, func(c calling) bool { return c.callRef == call }); at >= 0 {
		tx.calls = slices.Delete(tx.calls, at, at+1)
		return true
	}
	if inTime = tx.isUntouched(call); inTime {
		tx.withdrawn = append(tx.withdrawn, call)
	}
	return inTime
}

// claim takes an alias, and returns the messages that follow from that.
func (tx *transaction) claim(by machine.Ref, alias machine.Link) []machine.Message {
	holder, isHeld := tx.family.holderOf(by.Kind, alias)
	switch {
	case isHeld && holder.Ref == by:
		return nil
	case isHeld && !tx.host.kind(by.Kind).Finished(holder.Instance):
		tx.posts = append(tx.posts, post{holder.Ref, machine.AliasShared(alias, by)})
		return []machine.Message{machine.AliasShared(alias, holder.Ref)}
	case isHeld:
		holder.Holds = slices.DeleteFunc(slices.Clone(holder.Holds), func(l machine.Link) bool { return l == alias })
		tx.family = tx.family.with(holder)
	}
	claimer, waiting := tx.family.get(by), tx.family.get(machine.Ref{Kind: by.Kind, ID: alias.WaitingID()})
	claimer.Holds = append(slices.Clip(claimer.Holds), alias)
	released := waiting.Instance.Release()
	tx.family = tx.family.with(claimer).with(waiting)
	return released
}

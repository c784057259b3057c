package machine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/orderflow/internal/guard"
	"example.com/orderflow/internal/scrub"
)

// Instance is one workflow between two steps. It is stored as JSON, which docs/storage.md describes. Add members;
// never rename one.
type Instance struct {
	// State is empty until the workflow has started.
	State   string          `json:"state"`
	Version int             `json:"version"`
	Data    json.RawMessage `json:"data,omitempty"`
	// StartedBy is the name of the message that started it.
	StartedBy string `json:"started_by,omitempty"`
	// Review is what a rule has asked a person to settle.
	Review *Review `json:"review,omitempty"`
	// Timers is by key.
	Timers map[string]Timer `json:"timers,omitempty"`
	// Calls has the keys of the calls that it waits for.
	Calls map[string]bool `json:"calls,omitempty"`
	// Early has the messages that came before the start, and Unhandled those that no rule could take.
	Early     []Message   `json:"early,omitempty"`
	Unhandled []Unhandled `json:"unhandled,omitempty"`
	// Overdue means that the early messages have waited so long that they need a person.
	Overdue bool `json:"overdue,omitempty"`
	// Its children are only counted here, so that a step costs no more for having many.
	ChildrenStarted int `json:"children_started,omitempty"`
	ChildrenRunning int `json:"children_running,omitempty"`
	// Parent is set for a child, and ParentKnows once that has been told of its end.
	Parent      *Ref   `json:"parent,omitempty"`
	ParentKnows bool   `json:"parent_knows,omitempty"`
	Aliases     []Link `json:"aliases,omitempty"`
	Labels      []Link `json:"labels,omitempty"`
}

// Review says what is wrong, and names the messages that can settle it.
type Review struct {
	Why     string   `json:"why"`
	Actions []string `json:"actions"`
	// Quotes has what Why took from the data and the message, for an erasure. It is nil if that is not known.
	Quotes []scrub.Quote `json:"quotes"`
}

// Timer is a message that is due at a time.
type Timer struct {
	Due  time.Time       `json:"due"`
	Body json.RawMessage `json:"body"`
}

// Unhandled is a message that waits for a person.
type Unhandled struct {
	Message Message `json:"message"`
	Why     string  `json:"why"`
}

func (i Instance) clone() Instance {
	timers, calls := map[string]Timer{}, map[string]bool{}
	maps.Copy(timers, i.Timers)
	maps.Copy(calls, i.Calls)
	i.Timers, i.Calls, i.Early, i.Unhandled = timers, calls, slices.Clone(i.Early), slices.Clone(i.Unhandled)
	return i
}

// WhyInReview is "" unless the workflow waits for a person.
func (i Instance) WhyInReview() string {
	var reasons []string
	if i.Review != nil {
		reasons = append(reasons, i.Review.Why)
	}
	if len(i.Unhandled) > 0 {
		reasons = append(reasons, i.Unhandled[0].Why)
	}
	if i.Overdue {
		reasons = append(reasons, fmt.Sprintf("%s has waited long for a start. Its id or alias may be wrong, or its workflow may have been pruned.", i.Early[0].Name))
	}
	return strings.Join(reasons, " ")
}

// Actions names what a person can do now: what its review offers, and then what the definition offers in this state.
func (d *Definition) Actions(i Instance) (actions []string) {
	if i.Review != nil {
		actions = append(actions, i.Review.Actions...)
	}
	if len(i.Unhandled) > 0 {
		actions = append(actions, DeliverAgain, DropMessage)
	} else if i.Overdue {
		actions = append(actions, DropMessage)
	}
	for _, offer := range d.Offers {
		rule, _ := ruleFor(d.RulesIn(i.State), offer)
		if i.State != "" && rule.Apply != nil && !slices.Contains(actions, offer) {
			actions = append(actions, offer)
		}
	}
	return actions
}

func (i Instance) waiting() []Message {
	all := slices.Clone(i.Early)
	for _, u := range i.Unhandled {
		all = append(all, u.Message)
	}
	return all
}

// Finished reports that the workflow is in a final state, and waits for no timer, call, child or person.
func (d *Definition) Finished(i Instance) bool {
	state, _ := d.state(i.State)
	return state.Final && i.WhyInReview() == "" && len(i.Timers)+len(i.Calls)+i.ChildrenRunning == 0
}

// Open brings a stored workflow up to the definition's version. It refuses one that this program cannot run.
func (d *Definition) Open(i Instance) (_ Instance, err error) {
	defer guard.Recover(&err) // the upgrade function is the user's code
	if i.State == "" {
		return i, nil
	}
	if i.Version > d.Version {
		return i, fmt.Errorf("its data has version %d, and this program knows only up to %d", i.Version, d.Version)
	}
	if _, known := d.state(i.State); !known {
		return i, fmt.Errorf("this program has no state %s", i.State)
	}
	for ; i.Version < d.Version; i.Version++ {
		if i.Data, err = d.Upgrade(i.Version, bytes.Clone(i.Data)); err != nil {
			return i, fmt.Errorf("its data cannot be upgraded from version %d: %w", i.Version, err)
		}
	}
	// A field that this program does not know would be lost at the next step.
	decoder := json.NewDecoder(bytes.NewReader(i.Data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(reflect.New(d.DataType).Interface()); err != nil {
		return i, fmt.Errorf("its data cannot be read: %w", err)
	}
	return i, nil
}

package crashtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// fault is one way in which an exchange goes wrong.
type fault struct {
	// point is empty for the second fault of a pair, which strikes the nth exchange after the first.
	point string
	nth   int
	// carriedOut means that only the answer is lost. Without kills, the connection is cut.
	carriedOut, kills bool
}

func faultsAt(point string) []fault {
	return []fault{{point, 0, false, false}, {point, 0, true, false}, {point, 0, false, true}, {point, 0, true, true}}
}

func (f fault) String() string {
	lost := map[bool]string{false: "request lost", true: "answer lost"}[f.carriedOut]
	return lost + ", " + map[bool]string{false: "connection cut", true: "process killed"}[f.kills]
}

// part is one thing that an exchange asks for, such as a statement of a batch.
type part struct {
	name string
	// identity is the same each time that the same code makes it.
	identity string
	// told is its words in a story, if it has any. With opens, it begins a new step.
	told  string
	opens bool
}

// step is a line of a story.
type step struct {
	service string
	phrases []string
}

// tape records one run, and says which exchange gets a fault.
type tape struct {
	polling map[string]bool

	mu sync.Mutex
	// armed is false until the flow begins.
	armed   bool
	seen    map[string]bool
	counts  map[string]int
	passed  map[string]bool
	points  []string
	steps   []step
	pending []fault
	struck  []fault
	// opening is the story's first words, and sinceStrike counts the exchanges since the last fault.
	opening     []string
	sinceStrike int
	// open has whatever has been begun and not ended, such as a transaction or a delivery. moved is when that last changed.
	open  map[string]bool
	moved time.Time
	// latest names the last part that was not polling.
	latest string
	// keys has the distinct keys that reached the outside world, by what they were sent with.
	keys map[string]map[string]bool
	// queues has those that have been declared, and whether each has been consumed.
	queues map[string]bool
}

func newTape(polling map[string]bool) *tape {
	return &tape{
		polling: polling, seen: map[string]bool{}, counts: map[string]int{}, passed: map[string]bool{},
		open: map[string]bool{}, keys: map[string]map[string]bool{}, queues: map[string]bool{},
	}
}

func (t *tape) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

func (t *tape) arm(faults []fault) {
	t.locked(func() {
		t.armed, t.pending, t.steps, t.keys = true, slices.Clone(faults), nil, map[string]map[string]bool{}
	})
}

func (t *tape) everythingSeen() (seen map[string]bool) {
	t.locked(func() { seen = maps.Clone(t.seen) })
	return seen
}

// see records an exchange of a service, and returns its fault if it has one. Of the flow means that it is not just polling.
func (t *tape) see(service string, parts ...part) (f *fault, ofFlow bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var points []string
	for _, p := range parts {
		if t.seen[p.identity] = p.identity != ""; t.polling[p.identity] {
			continue
		}
		name := service + ": " + p.name
		if ofFlow, t.moved, t.latest = true, time.Now(), name; t.armed {
			t.counts[name]++
			points = append(points, fmt.Sprintf("%s (%s)", name, humanize.Ordinal(t.counts[name])))
		}
	}
	if len(points) > 0 {
		f = t.pass(service, points)
	}
	for _, p := range parts {
		if wasMade := f == nil || f.carriedOut; wasMade && !t.polling[p.identity] {
			t.tell(service, p.told, p.opens)
		}
	}
	return f, ofFlow
}

// pass counts an exchange as the point of its first part. Any of its parts can get a fault, since batches vary.
func (t *tape) pass(service string, points []string) *fault {
	t.points = append(t.points, points[0])
	for _, point := range points {
		t.passed[point] = true
	}
	t.sinceStrike++
	if len(t.pending) == 0 || !slices.Contains(points, t.pending[0].point) && t.sinceStrike != t.pending[0].nth {
		return nil
	}
	f := t.pending[0]
	f.point = cmp.Or(f.point, points[0])
	t.pending, t.struck, t.sinceStrike = t.pending[1:], append(t.struck, f), 0
	t.opening = append(t.opening, f.headline(service))
	return &f
}

func (f fault) headline(service string) string {
	name, occurrence, _ := strings.Cut(strings.TrimPrefix(f.point, service+": "), " (")
	what := service + "'s connection is cut"
	if f.kills {
		what = service + " is killed"
	}
	if f.carriedOut {
		return fmt.Sprintf("%s after `%s` (%s is carried out, before it hears the answer.", what, name, occurrence)
	}
	return fmt.Sprintf("%s at `%s` (%s, which is lost.", what, name, occurrence)
}

// tell adds a phrase to the service's latest step, unless it opens a new one. The lock must be held.
func (t *tape) tell(service, phrase string, opens bool) {
	if phrase == "" {
		return
	}
	for i := len(t.steps) - 1; i >= 0 && !opens; i-- {
		if t.steps[i].service == "" && strings.HasPrefix(t.steps[i].phrases[0], service) { // a fault ends its step
			break
		}
		if t.steps[i].service == service {
			t.steps[i].phrases = append(t.steps[i].phrases, phrase)
			return
		}
	}
	t.steps = append(t.steps, step{service, []string{phrase}})
}

// narrate adds a whole sentence.
func (t *tape) narrate(sentence string) { t.locked(func() { t.tell("", sentence, true) }) }

func (t *tape) story() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var story strings.Builder
	if len(t.opening) > 0 {
		story.WriteString(strings.Join(t.opening, " Then ") + "\n\n")
	}
	for i, s := range t.steps {
		phrases := slices.Clone(s.phrases)
		if last := len(phrases) - 1; last > 0 {
			phrases[last] = "and " + phrases[last]
		}
		fmt.Fprintf(&story, "%2d. %s.\n", i+1, strings.TrimSpace(s.service+" "+strings.Join(phrases, ", ")))
	}
	return story.String()
}

// hold notes that something has begun, or that it has ended.
func (t *tape) hold(what string, isOpen bool) {
	t.locked(func() {
		if t.open[what] != isOpen {
			t.moved = time.Now()
		}
		if t.open[what] = true; !isOpen {
			delete(t.open, what)
		}
	})
}

func (t *tape) noteKey(what, key string) {
	t.locked(func() {
		if t.keys[what] == nil {
			t.keys[what] = map[string]bool{}
		}
		t.keys[what][key] = true
	})
}

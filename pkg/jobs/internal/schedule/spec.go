// Package schedule works out when a schedule is due.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const shortestInterval = 100 * time.Millisecond

// Spec is a cron expression in a time zone, or a fixed interval.
type Spec struct {
	text  string
	zone  *time.Location
	cron  cron.Schedule
	every time.Duration
	// followsClock is for an expression that names no fixed time of day.
	followsClock bool
}

// Parse reads five cron fields, a descriptor such as @daily, or @every and a duration. CRON_TZ=zone may come first.
func Parse(text string) (s Spec, err error) {
	fields := strings.Fields(text)
	s = Spec{text: strings.Join(fields, " "), zone: time.UTC}
	if len(fields) > 0 && strings.Contains(fields[0], "=") {
		if s.zone, err = parseZone(fields[0]); err != nil {
			return s, err
		}
		fields = fields[1:]
	}
	expression := strings.Join(fields, " ")

	// The cron library would round an interval to seconds, and count it from the start of each process.
	if interval, isInterval := strings.CutPrefix(expression, "@every "); isInterval {
		if s.every, err = time.ParseDuration(interval); err != nil || s.every < shortestInterval || s.every%time.Millisecond != 0 {
			return s, fmt.Errorf("@every needs a duration in whole milliseconds, of at least %s, such as 2s or 1h30m", shortestInterval)
		}
		return s, nil
	}
	if strings.Contains(expression, "=") {
		return s, errors.New("only one time zone may be given, and it must come first")
	}
	if s.cron, err = parseCron(fields); err != nil {
		return s, err
	}
	s.followsClock = expression == "@hourly" || len(fields) == cronFields && (isWildcard(fields[minute]) || isWildcard(fields[hour]))
	if s.cron.Next(time.Unix(0, 0).UTC()).IsZero() {
		return s, errors.New("no date matches it")
	}
	return s, nil
}

func parseZone(field string) (*time.Location, error) {
	variable, name, _ := strings.Cut(field, "=")
	if isZone := variable == "CRON_TZ" || variable == "TZ"; !isZone || name == "" || name == "Local" {
		return nil, errors.New("write the time zone as in CRON_TZ=Europe/London")
	}
	return time.LoadLocation(name)
}

func (s Spec) String() string { return s.text }

// Next returns the first due time after the one given, in the spec's zone. Intervals count from the Unix epoch.
func (s Spec) Next(after time.Time) time.Time {
	if s.every > 0 {
		return s.lastInterval(after).Add(s.every)
	}
	if s.followsClock {
		return s.nextShown(after.In(s.zone))
	}
	// The expression is matched against a clock that never changes, so no local time is met twice or passed over.
	for wall := wallClock(after.In(s.zone)); ; {
		wall = s.nextWall(wall)
		if due := s.firstInstant(wall); due.After(after) {
			return due
		}
	}
}

func (s Spec) nextWall(after time.Time) time.Time {
	if next := s.cron.Next(after); !next.IsZero() {
		return next
	}
	return s.nextWall(after.AddDate(4, 0, 0)) // the library looks five years ahead, and 2100 has no 29 February
}

// nextShown returns when the local clock next shows a time that matches. It looks between one clock change and the next.
func (s Spec) nextShown(after time.Time) time.Time {
	soonest := after.Add(time.Second)
	offset := offsetAt(soonest)
	due := s.nextWall(after.UTC().Add(offset)).Add(-offset).In(s.zone)
	_, change := soonest.ZoneBounds()
	if change.IsZero() {
		return due
	}
	if !change.After(soonest) { // which ZoneBounds says on the last day of a leap year
		change = change.AddDate(0, 0, 1)
	}
	if due.Before(change) {
		return due
	}
	return s.nextShown(change.Add(-time.Second))
}

// Last returns the latest due time that is not after through. first is one such time.
func (s Spec) Last(first, through time.Time) time.Time {
	if s.every > 0 {
		return s.lastInterval(through)
	}
	last := first
	for next := s.Next(last); !next.After(through); next = s.Next(last) {
		last = next
	}
	return last
}

func (s Spec) lastInterval(through time.Time) time.Time {
	milliseconds := through.UnixMilli()
	return time.UnixMilli(milliseconds - milliseconds%s.every.Milliseconds()).In(s.zone)
}

// wallClock returns what a local clock shows at t, as a time in UTC.
func wallClock(t time.Time) time.Time { return t.UTC().Add(offsetAt(t)) }

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// firstInstant returns when a local clock first shows wall. For a time that a clock change skips, that is the change.
func (s Spec) firstInstant(wall time.Time) time.Time {
	const beyondAnyOffset = 26 * time.Hour
	byOldOffset := wall.Add(-offsetAt(wall.Add(-beyondAnyOffset).In(s.zone))).In(s.zone)
	byNewOffset := wall.Add(-offsetAt(wall.Add(beyondAnyOffset).In(s.zone))).In(s.zone)
	for _, instant := range []time.Time{byOldOffset, byNewOffset} {
		if wallClock(instant).Equal(wall) {
			return instant
		}
	}
	change, _ := byOldOffset.ZoneBounds()
	return change
}

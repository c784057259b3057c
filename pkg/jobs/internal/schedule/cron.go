package schedule

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

// The cron library differs from cron in two ways, which this file undoes.

// The fields of an expression.
const (
	minute = iota
	hour
	dayOfMonth
	_
	dayOfWeek
	cronFields
)

// anyDay is how the library marks a field of days as a wildcard. If either has it, a day must match both.
const anyDay = 1 << 63

func isWildcard(field string) bool { return strings.HasPrefix(field, "*") }

func parseCron(fields []string) (cron.Schedule, error) {
	if len(fields) != cronFields {
		return cron.ParseStandard(strings.Join(fields, " "))
	}
	days := strings.Split(fields[dayOfWeek], ",")
	for i := range days {
		days[i] = withSundayFirst(days[i])
	}
	parsed, err := cron.ParseStandard(strings.Join(fields[:dayOfWeek], " ") + " " + strings.Join(days, ","))
	if spec, ok := parsed.(*cron.SpecSchedule); ok && (isWildcard(fields[dayOfMonth]) || isWildcard(fields[dayOfWeek])) {
		spec.Dom |= anyDay
	}
	return parsed, err
}

// withSundayFirst rewrites a day, or a range of days, that counts Sunday as the seventh.
func withSundayFirst(days string) string {
	span, step, hasStep := strings.Cut(strings.ToLower(days), "/")
	first, last, _ := strings.Cut(span, "-")
	if span == "7" || span == "7-7" {
		return "0"
	}
	from := slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, first)
	if number, err := strconv.Atoi(first); err == nil {
		from = number
	}
	every, err := strconv.Atoi(cmp.Or(step, "1"))
	endsOnSunday := last == "7" || last == "sun" && from > 0
	if !endsOnSunday || from < 0 || from > 6 || err != nil || every < 1 || hasStep && step == "" {
		return days
	}
	var each []string
	for day := from; day <= 7; day += every {
		each = append(each, strconv.Itoa(day%7))
	}
	return strings.Join(each, ",")
}

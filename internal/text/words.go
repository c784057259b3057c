package text

import (
	"fmt"
	"strings"
	"time"
)

// Count writes "1 job" or "2 jobs".
func Count[N int | int32 | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Duration writes it as a person would, such as "15 minutes", in the largest unit that loses nothing.
func Duration(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "day"}, {time.Hour, "hour"}, {time.Minute, "minute"}, {time.Second, "second"}}
	for _, unit := range units {
		if d >= unit.size && d%unit.size == 0 {
			return Count(int64(d/unit.size), unit.name)
		}
	}
	return d.String()
}

// FirstLine returns s up to its first line break.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

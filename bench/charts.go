package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func colourOf(s *series) string {
	return map[bool]string{true: "#2c5ce0", false: "#8593ad"}[strings.Contains(s.Of, string(orderflow))]
}

// label leaves out a peer's settings.
func (c contender) label() string {
	if c.family() == "river" || c.family() == "dbos" {
		return c.family()
	}
	return string(c)
}

func svg(height int, content string) string {
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="680" height="%d" font-family="sans-serif" font-size="13" fill="#1b2433">`+
		"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n", height, content)
}

// chart draws the throughput measures, each to a scale of its own.
func (r results) chart() string {
	var bars strings.Builder
	y := 8
	for _, measure := range []string{"relay", "consumer", "pipeline quorum", "pipeline classic", "jobs", "workflows"} {
		group := slices.DeleteFunc(slices.Clone(r), func(s *series) bool {
			return s.Measure != measure || strings.Count(s.Of, " ") > 1 && strings.HasPrefix(s.Of, "orderflow ")
		})
		longest := 0.0
		for _, s := range group {
			longest = max(longest, s.Median)
		}
		for i, s := range group {
			if i == 0 {
				y += 30
				fmt.Fprintf(&bars, `<text x="16" y="%d" font-weight="bold">%s (%s)</text>`+"\n", y-8, measure, s.Unit)
			}
			width := 440 * s.Median / longest
			fmt.Fprintf(&bars, `<text x="16" y="%d">%s</text><rect x="170" y="%d" width="%.0f" height="16" rx="3" fill="%s"/><text x="%.0f" y="%[1]d">%[7]s</text>`+"\n",
				y+13, contender(s.Of).label(), y, width, colourOf(s), 176+width, figure(s.Median))
			y += 22
		}
	}
	return svg(y+12, bars.String())
}

// plot draws median latency against offered load. Both axes are logarithmic.
func (r results) plot() string {
	x := func(rate float64) float64 { return 80 + 110*math.Log2(rate/100) }
	y := func(ms float64) float64 { return 290 - 60*math.Log10(ms) }
	var out strings.Builder
	out.WriteString(`<text x="16" y="22" font-weight="bold">Median latency (ms) against orders offered a second</text>` + "\n")
	for ms := 1.0; ms <= 10_000; ms *= 10 {
		fmt.Fprintf(&out, `<path d="M70 %.0fH490" stroke="#dde3ec"/><text x="62" y="%.0f" text-anchor="end">%.0f</text>`+"\n", y(ms), y(ms)+4, ms)
	}
	last := map[string]*series{}
	for _, s := range r {
		rate, ok := offeredRate(s.Measure)
		if !ok {
			continue
		}
		fmt.Fprintf(&out, `<circle cx="%.0f" cy="%.0f" r="4" fill="%s"/><text x="%.0[1]f" y="312" text-anchor="middle">%.0[4]f</text>`+"\n", x(rate), y(s.Median), colourOf(s), rate)
		if before := last[s.Of]; before != nil {
			from, _ := offeredRate(before.Measure)
			fmt.Fprintf(&out, `<path d="M%.0f %.0fL%.0f %.0f" stroke="%s" stroke-width="2"/>`+"\n", x(from), y(before.Median), x(rate), y(s.Median), colourOf(s))
		}
		last[s.Of] = s
	}
	for _, s := range r {
		if rate, _ := offeredRate(s.Measure); last[s.Of] == s {
			fmt.Fprintf(&out, `<text x="%.0f" y="%.0f" fill="%s">%s</text>`+"\n", x(rate)+10, y(s.Median)+4, colourOf(s), s.Of)
		}
	}
	return svg(330, out.String())
}

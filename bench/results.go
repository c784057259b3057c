package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// series is one contender's runs of one measure.
type series struct {
	Measure string    `json:"measure"`
	Of      string    `json:"of"`
	Unit    string    `json:"unit"`
	Median  float64   `json:"median"`
	Runs    []float64 `json:"runs"`
}

type results []*series

func (r results) find(measure, of string) *series {
	if i := slices.IndexFunc(r, func(s *series) bool { return s.Measure == measure && s.Of == of }); i >= 0 {
		return r[i]
	}
	return nil
}

func (r *results) add(measure, of, unit string, value float64) {
	log.Printf("%s, %s: %s %s", measure, of, figure(value), unit)
	if r.find(measure, of) == nil {
		*r = append(*r, &series{Measure: measure, Of: of, Unit: unit})
	}
	s := r.find(measure, of)
	s.Runs = append(s.Runs, value)
	sorted := slices.Sorted(slices.Values(s.Runs))
	s.Median = (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ratio compares medians, against the best of the rivals.
type ratio struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Target float64 `json:"target"`
	AtMost bool    `json:"at_most"`
	Met    bool    `json:"met"`
}

func (r results) ratios() (all []ratio) {
	compare := func(name, measure string, target float64, of contender, rivals ...contender) {
		ours, best := r.find(measure, string(of)), 0.0
		for _, rival := range rivals {
			if s := r.find(measure, string(rival)); s != nil {
				best = max(best, s.Median)
			}
		}
		if ours != nil && best > 0 {
			value, atMost := ours.Median/best, ours.Unit == "ms"
			all = append(all, ratio{name, value, target, atMost, atMost && value <= target || !atMost && value >= target})
		}
	}
	compare("Relay, to tuned Watermill", "relay", 1.5, orderflow, throughput)
	compare("Relay, to bare publishing", "relay", 0.8, orderflow, bare)
	compare("Consumer, to tuned Watermill", "consumer", 3, orderflow, throughput)
	compare("Median latency, to Watermill polling every 2 ms", "latency median", 0.75, orderflow, latency)
	compare("p99 latency, to the same", "latency p99", 1, orderflow, latency)
	compare("Pipeline in quorum, to the best Watermill", "pipeline quorum", 2, orderflow, throughput, balanced)
	compare("Pipeline in classic, to the best Watermill", "pipeline classic", 2, orderflow, throughput, balanced)
	compare("Email, to a bare client", "email", 0.8, orderflow, bare)
	compare("Drain of 1,000,000 rows, to 100,000", "growth: drain", 0.8, "1M", "100k")
	compare("Pipeline with 1,000,000 rows kept, to 100,000", "growth: pipeline", 0.8, "1M", "100k")
	return all
}

func (r ratio) goal() string {
	return map[bool]string{true: "at most ", false: "at least "}[r.AtMost] + fmt.Sprint(r.Target)
}

func figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'f', 1, 64)
}

func (r results) table() string {
	var out strings.Builder
	out.WriteString("| Ratio of medians | Measured | Target | |\n|---|--:|---|---|\n")
	for _, ratio := range r.ratios() {
		fmt.Fprintf(&out, "| %s | %.2f | %s | %s |\n", ratio.Name, ratio.Value, ratio.goal(), map[bool]string{true: "met", false: "**missed**"}[ratio.Met])
	}
	out.WriteString("\n| Measure | Of | Median | Range | Runs |\n|---|---|--:|--:|--:|\n")
	for _, s := range r {
		fmt.Fprintf(&out, "| %s | %s | %s %s | %s–%s | %d |\n", s.Measure, s.Of, figure(s.Median), s.Unit, figure(slices.Min(s.Runs)), figure(slices.Max(s.Runs)), len(s.Runs))
	}
	return out.String()
}

// chart draws the throughput measures, each to a scale of its own.
func (r results) chart() string {
	var bars strings.Builder
	y := 8
	for _, measure := range []string{"relay", "consumer", "pipeline quorum", "pipeline classic"} {
		group := slices.DeleteFunc(slices.Clone(r), func(s *series) bool { return s.Measure != measure || strings.HasPrefix(s.Of, "orderflow ") })
		longest := 0.0
		for _, s := range group {
			longest = max(longest, s.Median)
		}
		for i, s := range group {
			if i == 0 {
				y += 30
				fmt.Fprintf(&bars, `<text x="16" y="%d" font-weight="bold">%s (%s)</text>`+"\n", y-8, measure, s.Unit)
			}
			width, colour := 440*s.Median/longest, map[bool]string{true: "#2c5ce0", false: "#aab6cc"}[s.Of == string(orderflow)]
			fmt.Fprintf(&bars, `<text x="16" y="%d">%s</text><rect x="170" y="%d" width="%.0f" height="16" rx="3" fill="%s"/><text x="%.0f" y="%[1]d">%[7]s</text>`+"\n",
				y+13, s.Of, y, width, colour, 176+width, figure(s.Median))
			y += 22
		}
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="680" height="%d" font-family="sans-serif" font-size="13" fill="#1b2433">`+
		"\n"+`<rect width="100%%" height="100%%" fill="#fff"/>`+"\n%s</svg>\n", y+12, bars.String())
}

func (r results) write(dir string) {
	check(os.MkdirAll(dir, 0o755))
	report := must(json.MarshalIndent(struct {
		Ratios []ratio `json:"ratios"`
		Series results `json:"series"`
	}{r.ratios(), r}, "", "  "))
	for name, content := range map[string]string{"bench.json": string(report) + "\n", "bench.md": r.table(), "bench.svg": r.chart()} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

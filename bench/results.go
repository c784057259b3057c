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
	s.Median = median(s.Runs)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// ratio compares medians with the best of the rivals, over the rounds that both ran.
type ratio struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Target float64 `json:"target"`
	AtMost bool    `json:"at_most"`
	Met    bool    `json:"met"`
	// Lowest and Highest are of the same ratio within each round.
	Lowest  float64 `json:"lowest"`
	Highest float64 `json:"highest"`
}

func (r results) ratios() (all []ratio) {
	compare := func(name, measure string, target float64, of contender, rivals ...contender) {
		var best *series
		for _, rival := range rivals {
			if s := r.find(measure, string(rival)); s != nil && (best == nil || s.Median > best.Median) {
				best = s
			}
		}
		if ours := r.find(measure, string(of)); ours != nil && best != nil {
			all = append(all, newRatio(name, target, ours, best))
		}
	}
	compare("Median latency, to Watermill polling every 2 ms", "latency median", 0.7, orderflow, latency)
	compare("p99 latency, to the same", "latency p99", 0.9, orderflow, latency)
	compare("Job latency, to River fetching every 1 ms", "job latency", 0.6, orderflow, riverLatency)
	compare("Own transaction, to tuned Watermill", "consumer", 1, orderflow, throughput)
	compare("Consumer, to tuned Watermill, with shared transactions", "consumer", 4.5, shared, throughput)
	compare("Unshared pipeline, to the best Watermill", "pipeline quorum", 1, unshared, throughput, balanced)
	compare("Pipeline in quorum, to the best Watermill", "pipeline quorum", 3, orderflow, throughput, balanced)
	compare("Pipeline in classic, to the best Watermill", "pipeline classic", 3, orderflow, throughput, balanced)
	compare("Relay, to bare publishing", "relay", 0.9, orderflow, bare)
	compare("Relay, to tuned Watermill", "relay", 1.5, orderflow, throughput)
	compare("Jobs, to the best River", "jobs", 2, orderflow, riverThroughput)
	compare("Shared jobs, to the best River", "jobs", 1.5, shared, riverThroughput)
	compare("Slow mail server, to a bare client", "slow mail", 0.9, orderflow, bare)
	compare("Strict order, to the same subscriber without it", "strict order", 0.7, inOrder, shared)
	compare("Workflows, to the best DBOS", "workflows", 2, orderflow, dbos)
	compare("Consumer at 1 ms, to tuned Watermill", "far consumer", 1.5, orderflow, farWatermill)
	compare("Pipeline at 1 ms, to tuned Watermill", "far pipeline quorum", 1.5, orderflow, farWatermill)
	compare("Jobs at 1 ms, to River", "far jobs", 1.5, orderflow, farRiver)
	compare("Workflows at 1 ms, to DBOS", "far workflows", 1.5, orderflow, farDBOS)
	compare("Beside 10,000 paced tenants, to 1,000", "paced tenants", 0.7, "10000 tenants", "1000 tenants")
	compare("Beside 100,000 paced tenants, to 1,000", "paced tenants", 0.7, "100000 tenants", "1000 tenants")
	compare("Wait beside a backlog of 400,000, to 5,000", "beside a backlog", 2, "400000 due", "5000 due")
	compare("Wait beside 400,000 paused jobs, to the same", "beside a backlog", 2, "400000 paused", "5000 due")
	compare("Old snapshot: jobs in bursts, to none", "bursts", 0.8, oldSnapshot, orderflow)
	compare("Old snapshot: workflows, to none", lateWorkflows, 0.8, oldSnapshot, orderflow)
	compare("Old snapshot: relay, to none", "relay", 0.8, oldSnapshot, orderflow)
	compare("Children of a parent with 10,000, to one with 1,000", "family", 0.9, "10000 children", "1000 children")
	compare("Search by label among a million, to a thousand", "label search", 2, "1000000 workflows", "1000 workflows")
	compare("Limited jobs, to those with no limit", "jobs", 0.8, limited, orderflow)
	compare("Beside a million sleeping workflows, to none", "workflows", 0.9, besideSleepers, orderflow)
	compare("Drain of 1,000,000 rows, to 100,000", "growth: drain", 0.9, "1M", "100k")
	compare("Pipeline with 1,000,000 rows kept, to 100,000", "growth: pipeline", 0.9, "1M", "100k")
	return all
}

func newRatio(name string, target float64, ours, rival *series) ratio {
	common := min(len(ours.Runs), len(rival.Runs)) // the machine's speed differs from round to round
	r := ratio{Name: name, Value: median(ours.Runs[:common]) / median(rival.Runs[:common]), Target: target, AtMost: ours.Unit == "ms"}
	r.Met = r.Value >= target
	if r.AtMost {
		r.Met = r.Value <= target
	}
	var rounds []float64
	for i := range common {
		rounds = append(rounds, ours.Runs[i]/rival.Runs[i])
	}
	r.Lowest, r.Highest = slices.Min(rounds), slices.Max(rounds)
	return r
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
	out.WriteString("| Ratio of medians | Measured | Rounds | Target | |\n|---|--:|--:|---|---|\n")
	for _, ratio := range r.ratios() {
		fmt.Fprintf(&out, "| %s | %.2f | %.2f–%.2f | %s | %s |\n", ratio.Name, ratio.Value, ratio.Lowest, ratio.Highest, ratio.goal(), map[bool]string{true: "met", false: "**missed**"}[ratio.Met])
	}
	out.WriteString("\n| Measure | Of | Median | Range | Runs |\n|---|---|--:|--:|--:|\n")
	for _, s := range r {
		fmt.Fprintf(&out, "| %s | %s | %s %s | %s–%s | %d |\n", s.Measure, s.Of, figure(s.Median), s.Unit, figure(slices.Min(s.Runs)), figure(slices.Max(s.Runs)), len(s.Runs))
	}
	return out.String()
}

func (r results) write(dir string) {
	check(os.MkdirAll(dir, 0o755))
	report := must(json.MarshalIndent(struct {
		Ratios []ratio `json:"ratios"`
		Series results `json:"series"`
	}{r.ratios(), r}, "", "  "))
	for name, content := range map[string]string{"bench.json": string(report) + "\n", "bench.md": r.table(), "bench.svg": r.chart(), "latency.svg": r.plot()} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

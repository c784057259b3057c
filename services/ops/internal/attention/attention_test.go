package attention

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/internal/opsapi"
)

func kindsOf(concerns []opsapi.Concern) (found []string) {
	for _, c := range concerns {
		found = append(found, c.Kind)
	}
	return found
}

func TestQueueNeedsAPersonOnlyPastTheRunbooksThresholds(t *testing.T) {
	now := time.Now()
	for name, c := range map[string]struct {
		ready, consumers int
		perSecond        float64
		behind           time.Duration
		want             []string
	}{
		"empty, with no consumer":       {want: []string{noConsumer}},
		"under 80%, with no consumer":   {ready: 239, want: []string{noConsumer}},
		"at 80%, with no consumer":      {ready: 240, want: []string{noConsumer, queueNearLimit}},
		"filled by a burst just now":    {ready: 240, consumers: 1, perSecond: 1, behind: time.Second},
		"full, and clearing quickly":    {ready: 240, consumers: 1, perSecond: 100, behind: 6 * time.Second},
		"full, and clearing slowly":     {ready: 240, consumers: 1, perSecond: 1, behind: 6 * time.Second, want: []string{queueNearLimit}},
		"behind for under a minute":     {ready: 100, consumers: 1, perSecond: 1, behind: 59 * time.Second},
		"behind, but clear in a minute": {ready: 100, consumers: 1, perSecond: 2, behind: 61 * time.Second},
		"behind, and not draining":      {ready: 100, consumers: 1, perSecond: 1, behind: 61 * time.Second, want: []string{backlog}},
	} {
		queue := opsapi.Queue{MaxLength: 300, Ready: &c.ready, Consumers: &c.consumers, HandledPerSecond: &c.perSecond, Behind: now.Add(-c.behind)}
		assert.Equal(t, c.want, kindsOf(workQueues(opsapi.Status{At: now, Queues: []opsapi.Queue{queue}})), name)
	}
}

func TestDueJobIsLateAfterAMinuteOrIfNoReplicaKnowsItsKind(t *testing.T) {
	for name, c := range map[string]struct {
		counts adminapi.JobKind
		want   []string
	}{
		"due for under a minute": {counts: adminapi.JobKind{Known: true, Due: 1, OldestDueSeconds: 59}},
		"due for over a minute":  {counts: adminapi.JobKind{Known: true, Due: 1, OldestDueSeconds: 61}, want: []string{lateJobs}},
		"unknown, with none due": {},
		"unknown, and just due":  {counts: adminapi.JobKind{Due: 1}, want: []string{lateJobs}},
	} {
		assert.Equal(t, c.want, kindsOf(kind(opsapi.Jobs{}, c.counts, time.Now())), name)
	}
}

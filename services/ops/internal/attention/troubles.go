package attention

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/services/ops/internal/services"
)

// troubles has what the services say is wrong with them. Those on one server may all name the same snapshot.
func troubles(status opsapi.Status) (found []opsapi.Concern) {
	var named []int32
	for _, t := range status.Troubles {
		if f := t.Failing; f != nil {
			found = append(found, opsapi.Concern{
				Kind: failingRequests, Service: t.Service, Count: f.Count, Since: f.Since, Link: "/#flow",
				What:   fmt.Sprintf("%s has failed %s, the latest %s: %s", t.Service, text.Count(f.Count, "request"), f.Route, quote(f.Cause)),
				Advice: adviceOn(f.Cause, t.Service),
			})
		}
		if s := t.Snapshot; s != nil && !slices.Contains(named, s.PID) {
			named = append(named, s.PID)
			found = append(found, opsapi.Concern{
				Kind: oldSnapshot, Service: t.Service, Count: 1, Since: s.Since, Link: "/#flow",
				What: fmt.Sprintf("The PostgreSQL process %d (%s) has held a snapshot for %s, so the database of %s cannot remove dead rows.",
					s.PID, cmp.Or(s.Application, "which has no name"), text.Count(s.Transactions, "transaction"), t.Service),
				Advice: fmt.Sprintf("Let it finish if it is a backup. Otherwise end it: SELECT pg_terminate_backend(%d).", s.PID),
			})
		}
	}
	return found
}

// adviceOn goes by the words in which the servers give a cause.
func adviceOn(cause, service string) string {
	for _, known := range []struct{ words, advice string }{
		{"alarm", "Clear the broker's alarm, by freeing its memory or its disk."},
		{"broker", "Start RabbitMQ, or check AMQP_URL."},
		{"space", "Free space on the disk of its PostgreSQL server."},
		{"disk", "Free space on the disk of its PostgreSQL server."},
		{"connection slots", "PostgreSQL has no connection left. Close some, or raise max_connections."},
		{"too many", "PostgreSQL has no connection left. Close some, or raise max_connections."},
		{"read-only", "Its database is read-only. Point DATABASE_URL at the primary."},
		{"queue", "Start or speed up the consumer of the queue that is full."},
	} {
		if strings.Contains(strings.ToLower(cause), known.words) {
			return known.advice + " It recovers by itself."
		}
	}
	return "The log of " + service + " has the whole error."
}

// whyOutboxWaits returns "" if nothing is known to be wrong.
func whyOutboxWaits(status opsapi.Status, p opsapi.Producer) string {
	if p.Problem != "" {
		return p.Problem
	}
	for _, u := range status.Unreachable {
		if u.Service == services.BrokerName {
			return "the broker cannot be reached"
		}
	}
	for _, t := range status.Troubles {
		if t.Service == p.Service && t.Failing != nil {
			return t.Failing.Cause
		}
	}
	for _, q := range status.Queues {
		if q.Ready != nil && isNearLimit(q) && q.PatternsOn(p.Exchange) != nil {
			return "the queue " + q.Queue + " is full"
		}
	}
	return ""
}

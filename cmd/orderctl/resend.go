package main

import (
	"fmt"
	"time"

	"example.com/orderflow/internal/opsapi"
)

type resendCommand struct {
	Queue     string   `help:"The one queue to send to."`
	Aggregate string   `aliases:"order" placeholder:"ID" help:"Only one aggregate's events."`
	From      moment   `help:"Only events from this time: 2026-01-31T09:00:00Z, or 2h for two hours ago."`
	To        moment   `help:"Only events up to this time."`
	All       bool     `help:"Every event that the outbox still holds."`
	State     bool     `help:"Each aggregate's current state in place of its events, however old it is."`
	Pattern   []string `placeholder:"order.created" help:"Only these types, for a queue that no service lists."`
	Force     bool     `help:"Also those too old for the inbox to recognize. They may take effect twice."`
	intentFlags
}

func (c resendCommand) Run(s *session) error {
	request := opsapi.Resend{
		Queue: c.Queue, AggregateID: c.Aggregate, From: time.Time(c.From), To: time.Time(c.To),
		State: c.State, All: c.All, Patterns: c.Pattern, Intent: c.intent(),
	}
	request.Force = c.Force
	_, err := operate(s, "/api/resend", request, func(_ opsapi.Resent, op opsapi.Operation) { sayLines(op.Said) })
	return err
}

// moment is a time, written whole or as how long ago.
type moment time.Time

func (m *moment) UnmarshalText(written []byte) error {
	if ago, err := time.ParseDuration(string(written)); err == nil {
		*m = moment(time.Now().Add(-ago.Abs()))
		return nil
	}
	t, err := time.Parse(time.RFC3339, string(written))
	if err != nil {
		return fmt.Errorf("%q is neither a time with its zone, such as 2026-01-31T09:00:00Z, nor a duration such as 2h", written)
	}
	*m = moment(t)
	return nil
}

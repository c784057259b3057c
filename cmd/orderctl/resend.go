package main

import (
	"fmt"
	"reflect"
	"time"

	"github.com/alecthomas/kong"

	"example.com/orderflow/internal/opsapi"
)

type resendCommand struct{ opsapi.Resend }

func (c resendCommand) Run(s *session) error {
	_, err := operate(s, opsapi.ResendEvents, c.Resend, func(_ opsapi.Resent, op opsapi.Operation) { sayLines(op.Said) })
	return err
}

// readMoment reads a time, which is written whole or as how long ago.
func readMoment(flag *kong.DecodeContext, target reflect.Value) error {
	var written string
	if err := flag.Scan.PopValueInto("time", &written); err != nil {
		return err
	}
	moment, err := time.Parse(time.RFC3339, withZone(written))
	if ago, agoErr := time.ParseDuration(written); agoErr == nil {
		moment = time.Now().Add(-ago.Abs())
	} else if err != nil {
		return fmt.Errorf("%q is neither a time with its zone, such as 2026-01-31T09:00:00Z, nor a duration such as 2h", written)
	}
	target.Set(reflect.ValueOf(moment))
	return nil
}

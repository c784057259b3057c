package main

import (
	"errors"

	"example.com/orderflow/internal/opsapi"
)

type reconcileCommand struct {
	Grace string `placeholder:"30s" help:"How old an event must be to count as missing. Default: RECONCILE_GRACE."`
	intentFlags
}

func (c reconcileCommand) Run(s *session) error {
	return runPass(s, "/api/reconcile", opsapi.Reconcile{Grace: c.Grace, Intent: c.intent()})
}

func runPass[R opsapi.Request](s *session, path string, request R) error {
	report, err := operate(s, path, request, func(report opsapi.Reconciled, _ opsapi.Operation) { sayReport(report) })
	if err == nil && report.Failed {
		return errors.New("the pass did not finish")
	}
	return err
}

func sayReport(report opsapi.Reconciled) {
	say("%s", report.Text())
	for _, note := range report.Skipped {
		say("%s", note)
	}
	for _, restore := range report.Restores {
		sayForgotten(restore)
	}
}

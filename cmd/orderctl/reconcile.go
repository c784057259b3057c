package main

import (
	"errors"

	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

type reconcileCommand struct{ opsapi.Reconcile }

func (c reconcileCommand) Run(s *session) error { return runPass(s, opsapi.RunPass, c.Reconcile) }

func runPass[R opsapi.Request](s *session, route endpoint.Route[R, opsapi.Reconciled], request R) error {
	report, err := operate(s, route, request, func(report opsapi.Reconciled, _ opsapi.Operation) { sayReport(report) })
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

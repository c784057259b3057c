package main

import (
	"errors"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

type reconcileCommand struct {
	DryRun bool   `help:"Count the gaps, and send nothing."`
	Grace  string `placeholder:"30s" help:"How old an event must be to count as missing. Default: RECONCILE_GRACE."`
	whyFlag
}

func (c reconcileCommand) Run(s *session) error {
	result, err := web.Post[opsapi.Reconciled](s.ctx, s.ops, "/api/reconcile", opsapi.Reconcile{DryRun: c.DryRun, Grace: c.Grace, Reason: c.Reason})
	return showPass(s, result, err)
}

func showPass(s *session, report opsapi.Reconciled, err error) error {
	err = show(s.printer, report, err, func() { sayReport(report) })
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

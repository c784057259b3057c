package main

import (
	"context"
	"fmt"

	"example.com/orderflow/dev/starter"
	"example.com/orderflow/internal/manifest"
)

type fromFlag struct {
	From string `type:"existingdir" placeholder:"CHECKOUT" help:"A Git checkout of Orderflow. By default, the one that this runs in or was built from."`
}

func (f fromFlag) checkout(ctx context.Context) (string, error) {
	if f.From != "" {
		return f.From, nil
	}
	return starter.FindCheckout(ctx)
}

type initCommand struct {
	Folder  string `arg:"" type:"path" help:"Where to make it. The folder must be absent or empty."`
	Module  string `required:"" placeholder:"PATH" help:"Its Go module path, such as example.org/team/shop."`
	Service string `required:"" placeholder:"NAME" help:"The name of its first service, such as billing."`
	fromFlag
}

func (c initCommand) Run(ctx context.Context) error {
	checkout, err := c.checkout(ctx)
	if err != nil {
		return err
	}
	if err := starter.Make(ctx, starter.Request{From: checkout, To: c.Folder, Module: c.Module, Service: c.Service}); err != nil {
		return err
	}
	fmt.Printf("%s is ready. Its README says what to try, starting with: make run\n", c.Folder)
	return nil
}

type upgradeCommand struct{ fromFlag }

func (c upgradeCommand) Run(ctx context.Context) error {
	m, err := manifest.Find()
	if err != nil {
		return err
	}
	checkout, err := c.checkout(ctx)
	if err != nil {
		return err
	}
	version, err := starter.Vendor(ctx, checkout, m.Root)
	if err != nil {
		return err
	}
	fmt.Printf("Orderflow is now at %s.\nRead %s/CHANGELOG.md, run make test, and commit.\n", version, starter.VendorFolder)
	return nil
}

package main

import (
	"context"
	"fmt"
	"os"

	"example.com/orderflow/dev/starter"
)

type initCommand struct {
	Folder  string `arg:"" type:"path" help:"Where to make it. Name one that was made before to give it this checkout's fixes."`
	Module  string `required:"" placeholder:"PATH" help:"Its Go module path, such as example.org/team/shop."`
	Service string `required:"" placeholder:"NAME" help:"The name of its first service, such as billing."`
}

func (c initCommand) Run(ctx context.Context) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	isNew, err := starter.Make(ctx, starter.Request{From: here, To: c.Folder, Module: c.Module, Service: c.Service, Progress: os.Stdout})
	switch {
	case err != nil:
		return err
	case isNew:
		fmt.Printf("\n%s is ready. Its README says what to try, starting with: make run\n", c.Folder)
	default:
		fmt.Printf("\nThis checkout is now on the branch %s of %s. There, run: git merge %[1]s\n", starter.Branch, c.Folder)
	}
	return nil
}

package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"example.com/orderflow/dev/generate"
)

type newCommand struct {
	Name  string   `arg:"" help:"The service's name, such as shipping or stock-keeper."`
	On    []string `required:"" placeholder:"EVENT" help:"The event it handles, such as order.updated."`
	Emits string   `placeholder:"EVENT" help:"A new event that it publishes, such as shipment.created."`
}

func (c newCommand) Run(ctx context.Context) error {
	if len(c.On) != 1 {
		return errors.New("--on takes one event; docs/new-service.md shows how to add more afterwards")
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	plan, err := generate.NewPlan(dir, c.Name, c.On[0], c.Emits)
	if err != nil {
		return err
	}
	written, err := plan.Write(ctx)
	if err != nil {
		return err
	}
	for _, path := range written {
		fmt.Println(" ", path)
	}
	fmt.Printf("\nThe handler is in services/%s/internal/handlers/handlers.go.\nTest it with: go test ./services/%[1]s/...\nStart it with: make run\n", c.Name)
	if c.Emits != "" {
		fmt.Printf("\nUntil a service subscribes to %s, each one is parked as unroutable, and can be replayed later.\n", c.Emits)
	}
	return nil
}

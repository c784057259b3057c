package main

import (
	"fmt"

	"example.com/orderflow/dev/generate"
	"example.com/orderflow/internal/manifest"
)

type newCommand struct {
	Name  string   `arg:"" help:"The service's name, such as shipping or stock-keeper."`
	On    []string `required:"" placeholder:"EVENT" help:"An event it handles, from pkg/events. Give several with commas, or repeat the flag."`
	Job   string   `placeholder:"KIND" help:"A job that its handlers add, for a call to the outside world, such as book-courier."`
	Emits string   `placeholder:"EVENT" help:"A new event that it publishes, such as shipment.created."`
}

func (c newCommand) Run() error {
	m, err := manifest.Find()
	if err != nil {
		return err
	}
	plan, err := generate.NewPlan(m, generate.Request{Name: c.Name, On: c.On, Emits: c.Emits, Job: c.Job})
	if err != nil {
		return err
	}
	written, err := plan.Write()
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

package main

import (
	"errors"
	"fmt"

	"example.com/orderflow/dev/generate"
	"example.com/orderflow/internal/manifest"
)

type newCommand struct {
	Name     string   `arg:"" help:"The service's name, such as shipping or stock-keeper. Or the word workflow."`
	Workflow string   `arg:"" optional:"" help:"After the word workflow: the name of a service that runs one, such as dunning."`
	On       []string `placeholder:"EVENT" help:"An event it handles, from pkg/events. Give several with commas, or repeat the flag."`
	Job      string   `placeholder:"KIND" help:"A job that its handlers add, for a call to the outside world, such as book-courier."`
	Emits    string   `placeholder:"EVENT" help:"A new event that it publishes, such as shipment.created."`
}

// Validate is called by kong.
func (c newCommand) Validate() error {
	isWorkflow := c.Name == "workflow"
	switch {
	case isWorkflow && (c.Workflow == "" || len(c.On) > 0 || c.Job != "" || c.Emits != ""):
		return errors.New("write: devctl new workflow NAME")
	case !isWorkflow && (c.Workflow != "" || len(c.On) == 0):
		return errors.New("write: devctl new NAME --on EVENT")
	}
	return nil
}

func (c newCommand) Run() error {
	name, code := c.Name, "internal/handlers/handlers.go"
	if c.Workflow != "" {
		name, code = c.Workflow, "rules.go"
	}
	m, err := manifest.Find()
	if err != nil {
		return err
	}
	plan, err := generate.NewPlan(m, generate.Request{Name: name, Workflow: c.Workflow != "", On: c.On, Emits: c.Emits, Job: c.Job})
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
	fmt.Printf("\nYour code goes in services/%s/%s.\nTest it with: go test ./services/%[1]s/...\nStart it with: make run\n", name, code)
	if c.Emits != "" {
		fmt.Printf("\nUntil a service subscribes to %s, each one is parked as unroutable, and can be replayed later.\n", c.Emits)
	}
	return nil
}

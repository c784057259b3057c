package testkit

import (
	"context"
	"log"

	"example.com/orderflow/dev/stack"
)

// Scratch is an empty database and virtual host, for code that has no testing.TB, such as an example.
type Scratch struct {
	DatabaseURL, AMQPURL string
	system               *stack.System
}

const scratchService = "app"

// NewScratch ends the program if it fails.
func NewScratch() *Scratch {
	endpoints, err := sharedEndpoints()
	if err != nil {
		log.Fatal(err)
	}
	name := uniqueName()
	system := &stack.System{Endpoints: endpoints, Name: name, VHost: name, Superuser: shared.superuser}
	if err := system.Provision(context.Background(), scratchService); err != nil {
		log.Fatal(err)
	}
	return &Scratch{DatabaseURL: system.DatabaseURL(scratchService), AMQPURL: system.AMQPURL(), system: system}
}

// Drop deletes both.
func (s *Scratch) Drop() {
	if err := s.system.Drop(context.Background(), scratchService); err != nil {
		log.Print(err)
	}
}

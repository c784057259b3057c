package testkit

import (
	"context"
	"log"

	"example.com/orderflow/dev/stack"
)

// Scratch is a database and virtual host, for code that has no testing.TB, such as an example.
type Scratch struct {
	DatabaseURL, AMQPURL string
	system               *stack.System
}

const scratchService = "app"

// NewScratch gives an empty database. It ends the program if it fails.
func NewScratch() *Scratch { return provisionScratch(scratchSystem()) }

// NewMigratedScratch gives a database with the library's tables, which is much quicker than migrating an empty one.
func NewMigratedScratch() *Scratch {
	system := scratchSystem()
	system.Template = shared.templates.of
	return provisionScratch(system)
}

func scratchSystem() *stack.System {
	endpoints, err := sharedEndpoints()
	if err != nil {
		log.Fatal(err)
	}
	name := uniqueName()
	return &stack.System{Endpoints: endpoints, Name: name, VHost: name, Superuser: shared.superuser}
}

func provisionScratch(system *stack.System) *Scratch {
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

package broker

import (
	"errors"
	"fmt"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"
)

// Terms are what a program's user calls its settings, for advice in errors.
type Terms struct {
	URL string
	// Provisioned leaves the topology to someone else, and Definitions prints it for them.
	Provisioned, Definitions string
	// Shape lists what decides a queue's arguments.
	Shape string
}

// LibraryTerms are the names in package messaging.
func LibraryTerms() Terms {
	return Terms{
		URL: "Config.URL", Provisioned: "Topology.Provisioned", Definitions: "Bus.WriteDefinitions", Shape: "Topology.Quorum, MaxLength and TTL",
	}
}

// ServiceTerms are the environment variables of package service.
func ServiceTerms() Terms {
	return Terms{
		URL: "AMQP_URL", Provisioned: "DECLARE_TOPOLOGY=false", Definitions: "the definitions subcommand",
		Shape: "TOPOLOGY, QUEUE_MAX_LENGTH and QUEUE_TTL",
	}
}

func (t Terms) explainDial(err error) error {
	switch {
	case errors.Is(err, amqp.ErrCredentials):
		return fmt.Errorf("%w: check the user and the password in %s, and that it says amqps:// for a TLS port", err, t.URL)
	case errors.Is(err, amqp.ErrVhost), hasCode(err, amqp.NotAllowed):
		return fmt.Errorf("%w: the virtual host in %s must exist, and give its user permissions", err, t.URL)
	}
	return err
}

func (t Terms) explainExchange(name string, err error) error {
	if isDifferent(err) {
		return fmt.Errorf("exchange %s already exists, and is not a durable topic exchange whose alternate exchange is %s (%w): "+
			"use an exchange of your own, or have its owner import what %s writes for your queues and set %s",
			name, DeadLetterExchange, err, t.Definitions, t.Provisioned)
	}
	return t.explainDeclare("exchange "+name, err)
}

func (t Terms) explainQueue(name string, err error) error {
	if isDifferent(err) {
		return fmt.Errorf("queue %s already exists with other settings (%w): give every service the %s it was made with, "+
			"let it drain and delete it, or set %s to use it as it is", name, err, t.Shape, t.Provisioned)
	}
	return t.explainDeclare("queue "+name, err)
}

func (t Terms) explainDeclare(what string, err error) error {
	switch {
	case err == nil:
		return nil
	case hasCode(err, amqp.AccessRefused):
		return fmt.Errorf("the user of %s may not declare %s (%w): give it that permission, or import the definitions and set %s",
			t.URL, what, err, t.Provisioned)
	}
	return fmt.Errorf("declare %s: %w", what, err)
}

func (t Terms) explainMissing(missing []string) error {
	return fmt.Errorf("with %s nothing is declared, and the broker lacks %s; import what %s writes",
		t.Provisioned, strings.Join(missing, ", "), t.Definitions)
}

func isDifferent(err error) bool {
	return hasCode(err, amqp.PreconditionFailed) && strings.Contains(err.Error(), "inequivalent")
}

// ErrForbidden is wrapped where the broker's user lacks a permission.
var ErrForbidden = errors.New("the broker's user lacks a permission")

// explainAccess names the permission behind a refusal, if that is what err is.
func explainAccess(permission string, err error) error {
	if hasCode(err, amqp.AccessRefused) {
		return fmt.Errorf("%w: grant it %s (%w)", ErrForbidden, permission, err)
	}
	return err
}

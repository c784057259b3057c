// Package workflow runs a process that spans several messages, such as a checkout, as a typed state machine.
//
// You write rules. A rule is a plain function that takes the workflow's data and something that has happened, changes the
// data, and says what to do next: send an event, call the outside world, set a timer or ask a person. A rule reads no
// database, clock or network.
//
// The library does the rest. It stores each step with its effects in one transaction, runs one step of a workflow at a
// time across replicas, holds a message that arrives before the start, and sends to review any message that the present
// state has no rule for. History is never replayed, so you can deploy new rules under running workflows.
//
// Write the rules with [Define], run them with [Serve], and test them with package workflowtest.
package workflow

// Package orderflow is the root of a library for reliable messaging on PostgreSQL and RabbitMQ. Start with
// [example.com/orderflow/pkg/messaging] for events, or [example.com/orderflow/pkg/service] for a whole service.
package orderflow

import _ "embed" // for Manifest

// Manifest lists the services of the case study. The tools use it outside a repository that has an orderflow.yaml.
//
//go:embed orderflow.yaml
var Manifest []byte

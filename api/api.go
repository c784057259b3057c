// Package api embeds the OpenAPI documents, so that each service can serve its own.
package api

import _ "embed" // for the directives below

// The documents, as YAML.
var (
	//go:embed order.yaml
	Order string
	//go:embed summary.yaml
	Summary string
	//go:embed notification.yaml
	Notification string
	//go:embed ops.yaml
	Ops string
	//go:embed admin.yaml
	Admin string
)

// Package migrations embeds the workflow schema.
package migrations

import "embed"

// Files holds the migrations, in golang-migrate's naming.
//
//go:embed *.sql
var Files embed.FS

// Package store is the SQL of the jobs' tables. All but this file is written by sqlc.
package store

import "example.com/orderflow/internal/merge"

// Merging returns queries for Add alone, several of which are sent as one statement.
func Merging(tx DBTX) *Queries { return New(merge.Into(addMany, tx)) }

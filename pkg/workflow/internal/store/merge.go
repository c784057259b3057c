// Package store is the SQL of the workflows' tables. All but this file is written by sqlc.
package store

import "example.com/orderflow/internal/transaction"

// MergingLocks returns queries for LockUnchanged alone, several of which are sent as one statement.
func MergingLocks(tx DBTX) *Queries { return New(transaction.MergeInto(lockManyUnchanged, tx)) }

// MergingSteps is MergingLocks for AddStep.
func MergingSteps(tx DBTX) *Queries { return New(transaction.MergeInto(addSteps, tx)) }

// MergingSaves is MergingLocks for Save. No two may be of the same workflow.
func MergingSaves(tx DBTX) *Queries { return New(transaction.MergeInto(saveMany, tx)) }

// Package store holds the queries of package messaging, as sqlc generates them.
package store

// BacklogCountLimit keeps OutboxBacklog cheap however many rows are pending.
const BacklogCountLimit = 10_000

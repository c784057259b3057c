package opsapi

import "time"

// AuditEntry is one action on one queue's messages.
type AuditEntry struct {
	ID         int64     `json:"id,string"`
	At         time.Time `json:"at"`
	Actor      string    `json:"actor"`
	Action     string    `json:"action"`
	Queue      string    `json:"queue"`
	MessageIds []string  `json:"message_ids"` //nolint:revive // named as sqlc names it, so that rows convert
	Reason     string    `json:"reason"`
}

// AuditFilter picks entries. An empty field matches all. Search is a message's or an aggregate's id, or a part of the reason.
type AuditFilter struct{ Actor, Action, Queue, Search string }

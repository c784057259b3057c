package opsapi

import (
	"slices"
	"time"
)

// AuditEntry is one action on one queue's messages.
type AuditEntry struct {
	ID    int64     `json:"id,string"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor"`
	// Action is replay, discard, reveal, resend, resend states, retry, return, reconcile, abandon, skip, remove, settle, restored,
	// forgotten, refill, dismiss, erase, act, pause, resume, run-now, cancel, abort, or a service's own. One that could not be
	// taken after all is followed by an entry whose action ends in " failed".
	Action     string   `json:"action"`
	Queue      string   `json:"queue"`
	MessageIds []string `json:"message_ids"` //nolint:revive // named as sqlc names it, so that rows convert
	Reason     string   `json:"reason"`
	LetterIds  []int64  `json:"-"` //nolint:revive // as above
}

// AuditFilter picks entries. An empty field matches all. Search is a message's or an aggregate's id, or a part of the reason.
// From and To are each a date, which is a whole day in UTC, or a time with its zone.
type AuditFilter struct{ Actor, Action, Queue, Search, From, To string }

// IsAbout reports whether an entry that names a letter's message is about that letter, and not another of the same message.
func (e AuditEntry) IsAbout(letter Letter) bool {
	if len(e.LetterIds) > 0 {
		return slices.Contains(e.LetterIds, letter.ID)
	}
	return e.Queue == letter.Queue && letter.MessageID != ""
}

package opsapi

import (
	"slices"
	"time"

	"example.com/orderflow/internal/endpoint"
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

// AuditFilter picks entries. An empty field matches all.
type AuditFilter struct {
	Actor  string `json:"actor" help:"Only this operator's actions, or \"automatic\" for healing."`
	Action string `json:"action" help:"Only this action, such as discard."`
	Queue  string `json:"queue" help:"Only those on this queue."`
	Search string `json:"search" help:"Only those on this message or destination, on anything of this aggregate, or with this text in the reason."`
	From   string `json:"from" placeholder:"2026-01-31" help:"Only from this day in UTC, or this time."`
	To     string `json:"to" placeholder:"2026-01-31" help:"Only through this day, or this time."`
	endpoint.Page
}

// IsAbout reports whether an entry that names a letter's message is about that letter, and not another of the same message.
func (e AuditEntry) IsAbout(letter Letter) bool {
	if len(e.LetterIds) > 0 {
		return slices.Contains(e.LetterIds, letter.ID)
	}
	return e.Queue == letter.Queue && letter.MessageID != ""
}

package opsapi

import "time"

// The states of a dead letter.
const (
	Parked    = "parked"
	Replayed  = "replayed"
	Discarded = "discarded"
)

// Letter is a message in the parking lot.
type Letter struct {
	ID            int64      `json:"id,string"`
	MessageID     string     `json:"message_id"`
	Type          string     `json:"type"`
	AggregateID   string     `json:"aggregate_id"`
	CorrelationID string     `json:"correlation_id"`
	Queue         string     `json:"queue"`
	Reason        string     `json:"reason"`
	Error         string     `json:"error"`
	Attempts      int32      `json:"attempts"`
	WrittenAt     time.Time  `json:"written_at"`
	State         string     `json:"state"`
	Arrivals      int32      `json:"arrivals"`
	ParkedAt      time.Time  `json:"parked_at"`
	ResolvedAt    *time.Time `json:"resolved_at,omitempty"`
	ResolvedBy    string     `json:"resolved_by,omitempty"`
	ResolvedWhy   string     `json:"resolved_why,omitempty"`
	Size          int32      `json:"size"`
}

// Shed reports whether its queue let it go, through no fault of its own.
func (l Letter) Shed() bool { return l.Reason == "overflowed" || l.Reason == "expired" }

// LetterList is a page, and how many match in all.
type LetterList struct {
	Items      []Letter `json:"items"`
	NextCursor *string  `json:"next_cursor"`
	Total      int64    `json:"total"`
}

// Group is the parked letters that have one cause. Error leaves out the ids and numbers in which theirs differ.
type Group struct {
	ID     string    `json:"id"`
	Queue  string    `json:"queue"`
	Reason string    `json:"reason"`
	Error  string    `json:"error"`
	Count  int64     `json:"count"`
	Oldest time.Time `json:"oldest"`
}

// GroupList is a page, and how many groups there are in all.
type GroupList struct {
	Items      []Group `json:"items"`
	NextCursor *string `json:"next_cursor"`
	Total      int64   `json:"total"`
}

// LetterDetail adds the content. Body is masked unless Revealed; Raw is then its exact bytes.
type LetterDetail struct {
	Letter
	Headers  map[string]string `json:"headers"`
	Body     string            `json:"body"`
	Revealed bool              `json:"revealed"`
	Raw      []byte            `json:"body_base64,omitempty"`
	// History is what has been done to it, oldest first.
	History []AuditEntry `json:"history"`
}

// Filter picks dead letters. An empty field matches all, and Error matches a part of the text.
type Filter struct {
	Queue string `json:"queue,omitempty"`
	Cause string `json:"cause,omitempty"`
	Type  string `json:"type,omitempty"`
	Error string `json:"error,omitempty"`
	// Group is a Group's id.
	Group string `json:"group,omitempty"`
	// Search is a part of an id or of the error, in any case.
	Search string `json:"search,omitempty"`
}

// Selection asks for a replay or a discard: of some letters or message ids, of the parked letters that
// match a filter, or of all parked letters.
type Selection struct {
	IDs []string `json:"ids,omitempty"`
	Filter
	All bool `json:"all,omitempty"`
	// Preview, taken from a dry run, stands for exactly the letters that it showed, as they then were.
	Preview string `json:"preview,omitempty"`
	// UpTo, taken from a dry run, leaves out letters that arrived after it.
	UpTo   int64  `json:"up_to,omitempty,string"`
	DryRun bool   `json:"dry_run,omitempty"`
	Force  bool   `json:"force,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// What a replay or discard can do with a letter, beside Replayed and Discarded.
const (
	AlreadyHandled = "already handled"
	Refused        = "refused"
)

// Outcome says what was done or, in a dry run, what would be.
type Outcome struct {
	DryRun bool           `json:"dry_run"`
	Counts map[string]int `json:"counts"`
	// Items holds the first 200 letters, and up to as many more that were refused.
	Items []LetterOutcome `json:"items"`
	UpTo  int64           `json:"up_to,string"`
	// Preview is set by a dry run that found any.
	Preview string `json:"preview,omitempty"`
}

const listed = 200

// WorthListing keeps an outcome's list short, without hiding its refusals behind its successes.
func WorthListing(alreadyListed int, outcome string, counts map[string]int) bool {
	return alreadyListed < listed || outcome == Refused && counts[outcome] <= listed
}

// Total adds up an outcome's counts.
func Total(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// LetterOutcome is one letter's part of an Outcome.
type LetterOutcome struct {
	ID        int64  `json:"id,string"`
	MessageID string `json:"message_id"`
	Queue     string `json:"queue"`
	Outcome   string `json:"outcome"`
	Note      string `json:"note,omitempty"`
}

// Why carries the reason for an audited action.
type Why struct {
	Reason string `json:"reason,omitempty"`
}

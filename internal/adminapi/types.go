// Package adminapi is the wire format of the API on each service's admin port, through which ops learns
// about outboxes and inboxes. api/admin.yaml describes the routes.
package adminapi

import "time"

// MaxBatch is the most ids that one request may name, and the most rows that one answer holds.
const MaxBatch = 1000

// The states of an inbox row.
const (
	InboxProcessed    = "processed"
	InboxRetrying     = "retrying"
	InboxDeadLettered = "dead_lettered"
	InboxHeld         = "held"
)

// Status is one service's view of itself.
type Status struct {
	// Now is the clock of the service's database, which stamps its rows.
	Now                   time.Time      `json:"now"`
	Outbox                *OutboxStatus  `json:"outbox,omitempty"`
	Subscriptions         []Subscription `json:"subscriptions"`
	HandledPerSecond      float64        `json:"handled_per_second"`
	InboxRetentionSeconds float64        `json:"inbox_retention_seconds"`
	// InboxForgetsThrough is the newest inbox row that has been pruned, or is in the last tenth of its retention.
	InboxForgetsThrough *time.Time `json:"inbox_forgets_through,omitempty"`
	// PublicFields lists, by event type, the paths in a body that hold no personal data.
	PublicFields map[string][]string `json:"public_fields,omitempty"`
	// Failing is set while this replica's public routes are failing.
	Failing *FailingRequests `json:"failing,omitempty"`
	// Snapshot is set while a transaction has kept dead rows from being removed for long enough to hurt.
	Snapshot *OldSnapshot `json:"snapshot,omitempty"`
}

// FailingRequests counts the answers of 500 and above since the trouble began. Route and Cause are those of the latest.
type FailingRequests struct {
	Count int64     `json:"count"`
	Since time.Time `json:"since"`
	Route string    `json:"route"`
	Cause string    `json:"cause"`
}

// OldSnapshot names the PostgreSQL process that holds it. Since is absent if the service's role may not see that.
type OldSnapshot struct {
	PID         int32     `json:"pid"`
	Application string    `json:"application"`
	Since       time.Time `json:"since,omitzero"`
	// Transactions counts those that the server has begun since.
	Transactions int64 `json:"transactions"`
}

// OutboxStatus is present for a service that publishes.
type OutboxStatus struct {
	Exchange           string  `json:"exchange"`
	Pending            int64   `json:"pending"`
	Parked             int64   `json:"parked"`
	OldestSeconds      float64 `json:"oldest_pending_seconds"`
	Head               int64   `json:"head"`
	PublishedPerSecond float64 `json:"published_per_second"`
	// PrunedThrough is the highest Seq that has been pruned.
	PrunedThrough    int64   `json:"pruned_through,omitempty"`
	RetentionSeconds float64 `json:"retention_seconds,omitempty"`
	OffersState      bool    `json:"offers_state,omitempty"`
	// SendsTo lists the other services' exchanges that it sends commands to.
	SendsTo []string `json:"sends_to,omitempty"`
	// Optional has the patterns of the events that need no subscriber.
	Optional []string `json:"optional,omitempty"`
	// Problem says why the relay cannot publish, if it cannot.
	Problem string `json:"problem,omitempty"`
}

// Subscription is a binding that the service publishes to or consumes from.
type Subscription struct {
	Queue    string    `json:"queue"`
	Exchange string    `json:"exchange"`
	Pattern  string    `json:"pattern"`
	Since    time.Time `json:"since"`
	Consumes bool      `json:"consumes"`
	// MaxLength is where the queue overflows, or 0 if it has no cap.
	MaxLength int `json:"max_length"`
	// The rest is known to the consumer only.
	RetryQueues      []string `json:"retry_queues,omitempty"`
	InOrder          bool     `json:"in_order,omitempty"`
	Held             int64    `json:"held,omitempty"`
	Refillable       bool     `json:"refillable,omitempty"`
	HandledPerSecond float64  `json:"handled_per_second,omitempty"`
	Place            *Place   `json:"place,omitempty"`
}

// OutboxRow is an event without its body.
type OutboxRow struct {
	Position      int64      `json:"position"`
	MessageID     string     `json:"message_id"`
	Exchange      string     `json:"exchange"`
	Type          string     `json:"type"`
	AggregateID   string     `json:"aggregate_id"`
	CorrelationID string     `json:"correlation_id"`
	CausationID   string     `json:"causation_id"`
	CreatedAt     time.Time  `json:"created_at"`
	Attempts      int32      `json:"attempts"`
	LastError     string     `json:"last_error,omitempty"`
	ParkedAt      *time.Time `json:"parked_at,omitempty"`
	PublishedAt   *time.Time `json:"published_at,omitempty"`
	// Seq rises in the order that rows were marked published. It is 0 until then.
	Seq int64 `json:"seq,omitempty"`
}

// InboxRow is what one queue's consumer knows of one message.
type InboxRow struct {
	MessageID   string     `json:"message_id"`
	Queue       string     `json:"queue"`
	Type        string     `json:"type"`
	AggregateID string     `json:"aggregate_id"`
	Status      string     `json:"status" enum:"processed retrying dead_lettered held"`
	Attempts    int32      `json:"attempts"`
	Duplicates  int32      `json:"duplicates"`
	LastError   string     `json:"last_error,omitempty"`
	FirstSeenAt time.Time  `json:"first_seen_at"`
	UpdatedAt   time.Time  `json:"updated_at"`
	RetryAt     *time.Time `json:"retry_at,omitempty"`
	ProcessedAt *time.Time `json:"processed_at,omitempty"`
	// PassedOver says why a processed message ran no handler, if it did not.
	PassedOver  string     `json:"passed_over,omitempty"`
	DiscardedAt *time.Time `json:"discarded_at,omitempty"`
	DiscardedBy string     `json:"discarded_by,omitempty"`
	// AggregateOwner is the service whose aggregate a failed message was about.
	AggregateOwner string `json:"aggregate_owner,omitempty"`
}

// InboxSearch asks for the rows of some messages, and of one aggregate if it is set.
type InboxSearch struct {
	MessageIDs  []string `json:"message_ids"`
	AggregateID *string  `json:"aggregate_id,omitempty"`
}

// Resend asks a producer to send published events to one queue again.
type Resend struct {
	Queue      string   `json:"queue"`
	MessageIDs []string `json:"message_ids"`
}

// Resent lists the events that the broker confirmed, and those that the outbox no longer holds.
type Resent struct {
	Sent []string `json:"sent"`
	Gone []string `json:"gone"`
}

// Headline is how an aggregate stands, in its owner's words. It is empty for an aggregate that the service does not own.
type Headline struct {
	Text string `json:"text"`
}

package opsapi

// Erase asks for one person's data to be taken out of every service.
type Erase struct {
	Email string `json:"email,omitempty" placeholder:"ADDRESS" help:"The person's email address, in any case."`
	Intent
}

// Erased is what went, or would go. The erasure is finished only if Unreachable is empty.
type Erased struct {
	DryRun       bool          `json:"dry_run"`
	AggregateIDs []string      `json:"aggregate_ids"`
	Items        []ErasedRows  `json:"items"`
	Unreachable  []Unreachable `json:"unreachable"`
}

// ErasedRows counts one kind of row in one service.
type ErasedRows struct {
	Service string `json:"service"`
	What    string `json:"what"`
	Rows    int64  `json:"rows"`
}

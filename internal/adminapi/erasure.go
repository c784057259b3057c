package adminapi

// Subject is the person whose data is to go, by their email address.
type Subject struct {
	// Subject is an email address.
	Subject string `json:"subject"`
}

// Holdings is what one service knows to be a subject's.
type Holdings struct {
	AggregateIDs []string `json:"aggregate_ids"`
	// Fields lists the paths that hold personal data in the service's events and jobs.
	Fields []string `json:"fields"`
}

// Erase has a service erase what all services together hold.
type Erase struct {
	Subject string `json:"subject"`
	Holdings
	DryRun bool `json:"dry_run"`
}

// Erased counts the rows that changed, by what they are.
type Erased struct {
	Rows map[string]int64 `json:"rows"`
}

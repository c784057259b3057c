package adminapi

import "slices"

// Subject is the person whose data is to go, by their email address.
type Subject struct {
	// Subject is an email address.
	Subject string `json:"subject"`
}

// Holdings is what one service knows to be a subject's.
type Holdings struct {
	AggregateIDs []string `json:"aggregate_ids"`
	// Owners has, for each of those ids, the services whose aggregate it is. An id that is not here is every service's.
	Owners map[string][]string `json:"owners,omitempty"`
	// Fields lists the paths that hold personal data in the service's events and jobs.
	Fields []string `json:"fields"`
}

// Add notes one more of the subject's aggregates. Without owners, it is every service's.
func (h *Holdings) Add(aggregateID string, owners ...string) {
	if h.Owners == nil {
		h.Owners = map[string][]string{}
	}
	earlier, isKnown := h.Owners[aggregateID]
	switch {
	case !isKnown:
		h.AggregateIDs, h.Owners[aggregateID] = append(h.AggregateIDs, aggregateID), append([]string{}, owners...)
	case len(earlier) == 0 || len(owners) == 0:
		h.Owners[aggregateID] = []string{}
	default:
		h.Owners[aggregateID] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(earlier, owners))))
	}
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

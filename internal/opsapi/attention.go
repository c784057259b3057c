package opsapi

import "time"

// Attention is all that needs a person, worst first. It is empty when all is well.
type Attention struct {
	Items []Concern `json:"items"`
}

// Concern is one thing that is wrong, or that cannot be seen.
type Concern struct {
	Kind    string `json:"kind"`
	Service string `json:"service,omitempty"`
	Count   int64  `json:"count"`
	// Since is absent where nothing records it.
	Since  time.Time `json:"since,omitzero"`
	What   string    `json:"what"`
	Advice string    `json:"advice"`
	// Link is the path of the console's page for it.
	Link string `json:"link"`
}

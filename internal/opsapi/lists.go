package opsapi

import "example.com/orderflow/internal/adminapi"

// List is a page of things. With anything in Unreachable it is incomplete.
type List[T any] struct {
	Items       []T           `json:"items"`
	NextCursor  *string       `json:"next_cursor"`
	Unreachable []Unreachable `json:"unreachable"`
}

// Counted is a page, with how many match on all pages together.
type Counted[T any] struct {
	List[T]
	Total int64 `json:"total"`
}

// Listing is a [List] or a [Counted]. The total of a List is 0.
type Listing[T any] interface {
	Listed() (page List[T], total int64)
}

// Listed makes it a Listing.
func (l List[T]) Listed() (List[T], int64) { return l, 0 }

// Listed makes it a Listing.
func (c Counted[T]) Listed() (List[T], int64) { return c.List, c.Total }

type (
	// LetterList is a list of [Letter].
	LetterList = Counted[Letter]
	// GroupList is a list of [Group].
	GroupList = Counted[Group]
	// JobList is a list of [Job].
	JobList = Counted[Job]
	// ScheduleList is a list of [Schedule].
	ScheduleList = List[Schedule]
	// RestoreList is a list of [Restore].
	RestoreList = List[Restore]
	// UnclaimedList is a list of [Unclaimed].
	UnclaimedList = List[Unclaimed]
	// WorkflowList is a list of [adminapi.Workflow].
	WorkflowList = List[adminapi.Workflow]
)

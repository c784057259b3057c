package main

import (
	"net/url"
	"strconv"
)

type pageFlags struct {
	Limit  int    `default:"200" help:"How many to list, up to 200."`
	Cursor string `help:"Go on from an earlier page."`
}

func (p pageFlags) query(more url.Values) string {
	more.Set("limit", strconv.Itoa(p.Limit))
	more.Set("cursor", p.Cursor)
	return "?" + more.Encode()
}

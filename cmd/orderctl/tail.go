package main

import (
	"encoding/json"
	"fmt"
	"net/http"

	"example.com/orderflow/internal/opsapi"
)

type tailCommand struct{}

func (tailCommand) Run(s *session) error {
	response, err := s.ops.Open(s.ctx, http.MethodGet, "/api/tail", nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	warn("Watching. Ctrl-C stops.")
	for stream := json.NewDecoder(response.Body); ; {
		var e opsapi.Event
		err := stream.Decode(&e)
		if s.ctx.Err() != nil {
			return nil
		}
		if err := show(s.printer, e, err, func() { say("%s  %s  %s  about %s", clock(e.At), e.Type, e.MessageID, e.AggregateID) }); err != nil {
			return fmt.Errorf("the tail ended: %w", err)
		}
	}
}

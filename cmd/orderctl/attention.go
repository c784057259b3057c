package main

import (
	"example.com/orderflow/internal/endpoint"
	"example.com/orderflow/internal/opsapi"
)

type attentionCommand struct{}

func (attentionCommand) Run(s *session) error {
	list, err := opsapi.GetAttention.Call(s.ctx, s.ops, endpoint.None{})
	return show(s.printer, list, err, func() {
		if len(list.Items) == 0 {
			say("All is well. Nothing needs a person.")
		}
		for _, c := range list.Items {
			say("%s", c.What)
			if !c.Since.IsZero() {
				say("  Since %s.", clock(c.Since))
			}
			say("  %s", c.Advice)
			say("  %s%s", s.ops.BaseURL, c.Link)
			say("")
		}
	})
}

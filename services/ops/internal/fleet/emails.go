package fleet

import (
	"context"

	"example.com/orderflow/internal/opsapi"
	"example.com/orderflow/pkg/web"
)

const failedEmailsPath = "/emails/failed"

// failedEmails stands in for jobs in the notification service of release 6eae41d.
func (s *Service) failedEmails(ctx context.Context, query string) ([]Stuck, error) {
	type email struct {
		ID        string `json:"id"`
		OrderID   string `json:"order_id"`
		Attempts  int32  `json:"attempts"`
		LastError string `json:"last_error"`
	}
	page, err := optional(get[web.Page[email]](ctx, s, failedEmailsPath+query))
	items := make([]Stuck, len(page.Items))
	for i, e := range page.Items {
		items[i] = Stuck{Source: Jobs, Cursor: e.ID, Stuck: opsapi.Stuck{
			Kind: "email", Service: s.Name, ID: e.ID, AggregateID: e.OrderID, Attempts: e.Attempts, Error: e.LastError,
		}}
	}
	return items, err
}

package store

import "context"

// InboxRow is what the inbox keeps of a message.
type InboxRow struct{ MessageID, Type, AggregateID string }

// Claim writes the rows in the order given. Its answer includes each message that is a duplicate or has been erased.
func (q *Queries) Claim(ctx context.Context, queue string, rows []InboxRow) (known []ClaimInboxRow, err error) {
	if len(rows) == 1 {
		one := ClaimOneInInboxParams{Queue: queue, MessageID: rows[0].MessageID, Type: rows[0].Type, AggregateID: rows[0].AggregateID}
		claimed, err := q.ClaimOneInInbox(ctx, one)
		for _, row := range claimed {
			known = append(known, ClaimInboxRow(row))
		}
		return known, err
	}
	params := ClaimInboxParams{Queue: queue}
	for _, row := range rows {
		params.MessageIds = append(params.MessageIds, row.MessageID)
		params.Types = append(params.Types, row.Type)
		params.AggregateIds = append(params.AggregateIds, row.AggregateID)
	}
	return q.ClaimInbox(ctx, params)
}

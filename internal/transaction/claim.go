package transaction

import (
	"slices"

	"github.com/jackc/pgx/v5"
)

// Claim lets a worker take what a transaction has written for it, in that same transaction. It adds its statement to the
// batch, as the last before COMMIT, or else returns nil. ended is told the outcome. Neither may block.
type Claim func(batch *pgx.Batch) (ended func(committed bool))

// ClaimAtCommit has the claim made if it is the transaction's only one.
func (h *Handle) ClaimAtCommit(claim Claim) {
	h.tx.queueing.Lock()
	defer h.tx.queueing.Unlock()
	h.tx.claims = append(h.tx.claims, claim)
}

func (t *Tx) pendingClaims() []Claim {
	t.queueing.Lock()
	defer t.queueing.Unlock()
	return slices.Clip(t.claims)
}

// queueClaim returns nil if it has added nothing to the batch.
func (t *Tx) queueClaim(batch *pgx.Batch, claims []Claim) (ended func(committed bool)) {
	if mayHaveTakenARole := t.use.worst > changesRows; mayHaveTakenARole || len(claims) != 1 {
		return nil
	}
	return claims[0](batch)
}

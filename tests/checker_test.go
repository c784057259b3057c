package tests

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/chaos"
	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/pkg/events"
)

func TestChaosCheckerCatchesALossAndADoubledEffect(t *testing.T) {
	s := newSystem(t, withoutHeal)
	upAll(s)
	ledger := chaos.NewLedger()
	check := func() []int {
		findings, err := ledger.Check(t.Context(), s.System)
		require.NoError(t, err)
		return []int{findings.Lost, findings.AppliedTwice}
	}
	first := ordertest.Place(s, 1)
	ledger.Enter(first)
	converge(s, 1)
	assert.Equal(t, []int{0, 0}, check())

	// An inbox that forgets lets a copy through.
	s.Exec("summary", "TRUNCATE messaging_inbox")
	ctl(s, "resend", "--queue", events.SummaryQueue, "--order", first.ID)
	s.AwaitInt(2, "summary", "SELECT count(*) FROM history")
	assert.Equal(t, []int{0, 1}, check())

	// A broker that drops a message, with nothing to mend the gap.
	s.Service("summary").Stop()
	ledger.Enter(ordertest.Place(s, 1))
	s.Take(1, events.SummaryQueue)
	s.Up("summary")
	s.AwaitInt(2, "notification", "SELECT count(*) FROM notifications WHERE status = 'sent'")
	assert.Equal(t, []int{1, 1}, check())
}

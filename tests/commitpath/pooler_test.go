//go:build faults

package commitpath_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"example.com/orderflow/dev/testkit"
)

func TestBorrowersGetTheSessionThatThePoolerSetUp(t *testing.T) {
	system := newSystem(t)
	url := testkit.PgBouncer(t, system.DatabaseURL(db), "SET search_path = public; SET app.tenant = 'house'")
	s := startService(system, poolConfig(t, url+"&timezone=Asia/Tokyo"))
	assert.Equal(t, "t house public Asia/Tokyo f 0", s.sessionsSeen())
}

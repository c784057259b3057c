package main_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
	"example.com/orderflow/pkg/web"
)

func TestLargeOrdersComeInSmallPagesAndDoNotGrowAsEvents(t *testing.T) {
	t.Parallel()
	s := testkit.NewSystem(t)
	s.Up("order")
	api := s.Service("order").URL + "/orders"
	large := strings.Replace(ordertest.Body, "Tea light holder", strings.Repeat("<", 900_000), 1)
	var placed []string
	for _, body := range []string{large, ordertest.Body, large, large, large, ordertest.Body, large} {
		placed = append([]string{testkit.Decode[events.Order](t, 201, testkit.Do(t, "POST", api, body)).ID}, placed...)
	}
	assert.Less(t, s.Int("order", "SELECT max(length(body)) FROM messaging_outbox"), 901_000)

	for _, filter := range []string{"", "&status=created"} {
		var listed []string
		for cursor := new(""); cursor != nil; {
			answer := testkit.Do(t, "GET", api+"?limit=200&cursor="+*cursor+filter, "")
			assert.Less(t, len(answer.Body), 2<<20)
			page := testkit.Decode[web.Page[events.Order]](t, 200, answer)
			for _, order := range page.Items {
				listed = append(listed, order.ID)
			}
			cursor = page.NextCursor
		}
		assert.Equal(t, placed, listed)
	}
	assert.Empty(t, testkit.Get[web.Page[events.Order]](t, api+"?status=paid").Items)
}

func TestChangesToOneOrderTakeOneConnection(t *testing.T) {
	t.Parallel()
	s := testkit.NewSystem(t)
	s.Up("order")
	hot := ordertest.Place(s, 1)
	lock, err := s.DB("order").Begin(t.Context())
	require.NoError(t, err)
	defer func() { _ = lock.Rollback(context.Background()) }()
	_, err = lock.Exec(t.Context(), "SELECT FROM orders FOR UPDATE")
	require.NoError(t, err)

	var paying sync.WaitGroup
	for range 50 {
		paying.Go(func() {
			assert.Equal(t, 200, testkit.Do(t, "POST", s.Service("order").URL+"/orders/"+hot.ID+"/pay", "").Status)
		})
	}
	const waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event IN ('transactionid', 'tuple')"
	s.AwaitInt(1, "order", waiting)
	ordertest.Place(s, 10)
	s.AwaitInt(1, "order", waiting)
	require.NoError(t, lock.Rollback(t.Context()))
	paying.Wait()
}

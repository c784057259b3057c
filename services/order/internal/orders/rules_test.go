package orders_test

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"example.com/orderflow/pkg/events"
	"example.com/orderflow/services/order/internal/orders"
)

func TestAnySequenceOfChangesFollowsTheStateMachine(t *testing.T) {
	legal := map[string]bool{"created paid": true, "paid shipped": true, "shipped delivered": true, "created cancelled": true, "paid cancelled": true}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		order := events.Order{Status: events.Created}
		for range 8 {
			var change orders.Change
			var allowed bool
			switch pick := random.IntN(6); pick {
			case 4:
				change = orders.Patch{Items: []events.Item{{SKU: "A", Quantity: 1 + random.Int64N(2), UnitAmount: 7}}}
				allowed = order.Status == events.Created
			case 5:
				change = orders.Patch{ShippingAddress: &[]string{"York", "Hull"}[random.IntN(2)]}
				allowed = order.Status == events.Created || order.Status == events.Paid
			default:
				move := orders.Moves()[pick]
				change, allowed = move, order.Status == move.To || legal[string(order.Status+" "+move.To)]
			}
			before := order
			changed, err := change.Apply(&order)
			require.Equal(t, allowed, err == nil, "%+v on %+v", change, before)
			if changed {
				require.NotEqual(t, before, order)
			} else {
				require.Equal(t, before, order)
			}
			total, _ := orders.Total(order.Items)
			require.Equal(t, total, order.TotalAmount)
		}
	}
}

func TestTotalAgreesWithExactArithmetic(t *testing.T) {
	random, limit := rand.New(rand.NewPCG(3, 4)), big.NewInt(events.MaxAmount)
	for range 20_000 {
		var items []events.Item
		exact, units := new(big.Int), new(big.Int)
		for range 1 + random.IntN(3) {
			item := events.Item{Quantity: 1 + random.Int64N(1<<random.IntN(54)), UnitAmount: random.Int64N(1 << random.IntN(54))}
			items = append(items, item)
			exact.Add(exact, new(big.Int).Mul(big.NewInt(item.Quantity), big.NewInt(item.UnitAmount)))
			units.Add(units, big.NewInt(item.Quantity))
		}
		total, ok := orders.Total(items)
		require.Equal(t, exact.Cmp(limit) <= 0 && units.Cmp(limit) <= 0, ok, items)
		if ok {
			require.Equal(t, exact.Int64(), total)
		}
	}
}

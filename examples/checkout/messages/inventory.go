package messages

// ToInventory makes a message a command to inventory, with one effect for each order.
type ToInventory struct{ About }

// Exchange is the receiver's.
func (ToInventory) Exchange() string { return InventoryExchange }

// BusinessKey is the order's id.
func (c ToInventory) BusinessKey() string { return c.OrderID }

// Reserve is answered by StockReserved or StockRefused, unless a Release got there first.
type Reserve struct {
	ToInventory
	// Units is how many of each SKU.
	Units map[string]int64 `json:"units"`
}

// Release is always answered by StockReleased.
type Release struct{ ToInventory }

// Ship takes what was reserved off the shelves.
type Ship struct{ ToInventory }

// StockReserved says that all of the order is set aside.
type StockReserved struct{ About }

// StockRefused says that none of it is.
type StockRefused struct {
	About
	// SKU is one that is short.
	SKU string `json:"sku"`
}

// StockReleased says that nothing is set aside for the order, and nothing will be.
type StockReleased struct{ About }

// EventType is "inventory.reserve".
func (Reserve) EventType() string { return "inventory.reserve" }

// EventType is "inventory.release".
func (Release) EventType() string { return "inventory.release" }

// EventType is "inventory.ship".
func (Ship) EventType() string { return "inventory.ship" }

// EventType is "stock.reserved".
func (StockReserved) EventType() string { return "stock.reserved" }

// EventType is "stock.refused".
func (StockRefused) EventType() string { return "stock.refused" }

// EventType is "stock.released".
func (StockReleased) EventType() string { return "stock.released" }

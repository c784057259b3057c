package wire

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/uuid"

	"example.com/orderflow/pkg/events"
)

// What a job writes as it completes, and what the transaction that adds it writes.
const (
	JobTables = "CREATE TABLE written (seq bigserial PRIMARY KEY, n text, started_at timestamptz); CREATE TABLE marks (n text)"
	WriteRow  = "INSERT INTO written (n, started_at) VALUES ($1, $2)"
	WriteMark = "INSERT INTO marks VALUES ($1)"
)

// NewID rises with time.
func NewID() string { return uuid.Must(uuid.NewV7()).String() }

// Statement reads the SQL that a real service runs out of sqlc's output, so the two cannot drift apart.
func Statement(service, file, name string) (string, error) {
	source, err := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CHECKOUT"), ".."), "services", service, "internal", "store", file+".sql.go"))
	found := regexp.MustCompile("const " + name + " = `([^`]*)`").FindSubmatch(source)
	if found == nil {
		return "", fmt.Errorf("%s has no statement %s: %w", service, name, err)
	}
	return string(found[1]), nil
}

// RowOf returns the arguments of the statement that inserts an order.
func RowOf(o events.Order) []any {
	return []any{
		o.ID, o.Reference, o.Status, o.Version, o.Customer.Email, o.Customer.Name,
		o.ShippingAddress, o.Currency, o.Items, o.TotalAmount, o.CreatedAt, o.UpdatedAt, []byte("{}"),
	}
}

// SummaryOf returns the arguments of the summary's statement.
func SummaryOf(messageID string, o events.Order) []any {
	return []any{o.ID, string(o.Status), o.Version, o.Currency, o.TotalAmount, o.Items[0].Quantity, o.UpdatedAt, messageID}
}

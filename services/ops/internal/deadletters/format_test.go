package deadletters

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/services/ops/internal/queues"
	"example.com/orderflow/services/ops/internal/store"
)

func sample() content {
	return content{Exchange: "parcel", RoutingKey: "parcel.scanned", Message: queues.Message{
		ID: "a\x00\xff", Type: "parcel.scanned", CorrelationID: "c", ContentType: "application/json",
		Timestamp: time.Unix(1_700_000_000, 0), Headers: map[string]string{"tenant": "é"}, Body: []byte("body"),
	}}
}

func TestLetterIsStoredAsDocumentedAndComesBackExactly(t *testing.T) {
	encoded, err := encode(sample())
	require.NoError(t, err)
	assert.JSONEq(t, `{"message_id": {"base64": "YQD/"}, "type": "parcel.scanned", "correlation_id": "c",
		"content_type": "application/json", "timestamp": 1700000000, "headers": {"tenant": "é"},
		"exchange": "parcel", "routing_key": "parcel.scanned"}`, string(encoded))
	decoded, err := decode(store.GetContentsRow{Properties: encoded, Body: []byte("body")})
	require.NoError(t, err)
	assert.Equal(t, sample(), decoded)
}

func TestOnlyDeclaredPathsAreShown(t *testing.T) {
	body := `{"id": 7, "customer": {"id": "ada@example.com"}, "ada@example.com": 1, "items.sku": "ada@example.com",
		"status": {"ada@example.com": "x"}, "items": [{"sku": "A", "name": "Ada"}, "Ada"]}`
	assert.JSONEq(t, `{"id": 7, "•••": "3 masked", "status": {"•••": "1 masked"}, "items": [{"sku": "A", "•••": "1 masked"}, "•••"]}`,
		mask([]byte(body), []string{"id", "status", "items.sku"}))
	assert.JSONEq(t, `{"•••": "6 masked"}`, mask([]byte(body), nil))
}

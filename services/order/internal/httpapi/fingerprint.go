package httpapi

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A key is stored with a hash of its request, and an import's key is kept for good. A hash cannot be migrated, so it
// cannot follow the request's Go type, where a new field would change it.
// These are the shapes that the first release hashed. Never change them.
type (
	orderV1 struct {
		ID        string `json:"id"`
		Reference string `json:"reference,omitempty"`
		Status    string `json:"status"`
		Version   int64  `json:"version"`
		Customer  struct {
			Email string `json:"email"`
			Name  string `json:"name,omitempty"`
		} `json:"customer"`
		ShippingAddress string    `json:"shipping_address,omitempty"`
		Currency        string    `json:"currency"`
		Items           []itemV1  `json:"items"`
		TotalAmount     int64     `json:"total_amount"`
		CreatedAt       time.Time `json:"created_at"`
		UpdatedAt       time.Time `json:"updated_at"`
	}
	itemV1 struct {
		SKU        string `json:"sku"`
		Name       string `json:"name,omitempty"`
		Quantity   int64  `json:"quantity"`
		UnitAmount int64  `json:"unit_amount"`
	}
	patchV1 struct {
		Items           []itemV1
		ShippingAddress *string
	}
)

// fingerprint hashes a body as it was understood, so a repeat that differs only in spacing, field order or
// encoding is the same request. A field that V1 lacks counts only in a request that sets it.
func fingerprint[V1 orderV1 | patchV1, Body any](method, path string, body Body) ([]byte, error) {
	allSet, err := fieldsThatAreSet(body)
	if err != nil {
		return nil, err
	}
	var v1 V1
	if err := json.Unmarshal(allSet, &v1); err != nil {
		return nil, err
	}
	v1Set, err := fieldsThatAreSet(v1)
	if err != nil {
		return nil, err
	}

	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, method, path)
	if err := json.NewEncoder(hash).Encode(v1); err != nil {
		return nil, err
	}
	if usesLaterFields := !bytes.Equal(allSet, v1Set); usesLaterFields {
		hash.Write(allSet)
	}
	return hash.Sum(nil), nil
}

// fieldsThatAreSet is JSON without zero values, and with its members sorted so that fields can be moved.
func fieldsThatAreSet[T any](value T) (jsontext.Value, error) {
	encoded, err := jsonv2.Marshal(value, jsonv2.OmitZeroStructFields(true))
	if err != nil {
		return nil, err
	}
	sorted := jsontext.Value(encoded)
	err = sorted.Format(jsontext.ReorderRawObjects(true))
	return sorted, err
}

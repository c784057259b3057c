package idempotent

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/orderflow/pkg/web"
)

const maxKey = 255

// Request is what makes two requests the same.
type Request struct {
	// Key may come from anywhere in the request. Without one, the request is never a repeat.
	Key string
	// Fingerprint stands for the rest of the request. The same key with another fingerprint is refused.
	Fingerprint []byte
	// KeepFor keeps the key for longer than Config.TTL. It may be messaging.Forever.
	KeepFor time.Duration
}

// Read decodes the body as web.Decode does, but takes an empty body for the zero In. The key is the Idempotency-Key header.
// The fingerprint covers the method, the address and the body, whatever the body's spacing, field order and encoding.
func Read[In any](r *http.Request) (in In, request Request, err error) {
	if request.Key, err = Key(r); err != nil {
		return in, request, err
	}
	body, err := web.Body(r)
	if err != nil {
		return in, request, err
	}
	if body = bytes.TrimSpace(body); len(body) > 0 {
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		if in, err = web.Decode[In](r); err != nil {
			return in, request, err
		}
	}
	sorted := jsontext.Value(body)
	_ = sorted.Format(jsontext.ReorderRawObjects(true)) // it has been decoded, or else is empty
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%s %s\n%s", r.Method, r.URL.RequestURI(), sorted)
	request.Fingerprint = hash.Sum(nil)
	return in, request, nil
}

// Key returns the Idempotency-Key header, which may be quoted or bare, or "" if there is none.
func Key(r *http.Request) (string, error) {
	values := r.Header.Values("Idempotency-Key")
	if len(values) == 0 {
		return "", nil
	}
	key := values[0]
	if unquoted, err := strconv.Unquote(key); err == nil && key[0] == '"' {
		key = unquoted
	}
	if len(values) > 1 || key == "" || len(key) > maxKey || !utf8.ValidString(key) {
		return "", web.Refuse(http.StatusBadRequest, "Idempotency-Key must be one value of 1 to %d bytes of UTF-8 text.", maxKey)
	}
	return key, nil
}

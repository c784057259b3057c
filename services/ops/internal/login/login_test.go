package login

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/services/ops/internal/database"
)

func TestProxyIsBelievedOnlyFromItsAddressAndWithItsSecret(t *testing.T) {
	gate, err := New(Settings{
		ProxyFrom: "10.1.0.0/16, ::1", ProxySecret: "shared", ProxyOperators: "sre", ProxyViewers: "support",
		ProxyUserHeader: "X-User", ProxyGroupsHeader: "X-Groups",
	}, "", database.DB{})
	require.NoError(t, err)
	for _, c := range []struct {
		peer, secret, groups string
		want                 Person
		refusal              error
	}{
		{"10.1.2.3:1", "shared", "dev, sre", Person{Name: "ada", MayAct: true}, nil},
		{"[::1]:1", "shared", "support", Person{Name: "ada"}, nil},
		{"10.1.2.3:1", "shared", "dev", Person{}, ErrNoRole},
		{"10.2.2.3:1", "shared", "sre", Person{}, ErrWrongPassword},
		{"10.1.2.3:1", "guessed", "sre", Person{}, ErrWrongPassword},
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr = c.peer
		r.SetBasicAuth("ada", c.secret)
		r.Header.Set("X-User", "ada")
		r.Header.Set("X-Groups", c.groups)
		r.Header.Set("X-Forwarded-For", "10.1.2.3")
		person, err := gate.Identify(r)
		assert.Equal(t, c.want, person, c)
		assert.ErrorIs(t, err, c.refusal, c)
	}
}

func TestGuessingSlowsOneNameFromOneAddress(t *testing.T) {
	gate, err := New(Settings{Users: "ada:right\r\nbob:right\n"}, "", database.DB{})
	require.NoError(t, err)
	try := func(peer, name, password string) error {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr = peer + ":1"
		r.SetBasicAuth(name, password)
		_, err := gate.Identify(r)
		return err
	}
	for range freeTries {
		require.NoError(t, try("10.0.0.1", "ada", "right"))
		require.ErrorIs(t, try("10.0.0.1", "ada", "wrong"), ErrWrongPassword)
	}
	assert.ErrorIs(t, try("10.0.0.1", "ada", "right"), ErrTooManyTries)
	// Any one of these could share the bucket.
	assert.Contains(t, []error{try("10.0.0.2", "ada", "right"), try("10.0.0.3", "ada", "right")}, nil)
	assert.Contains(t, []error{try("10.0.0.1", "bob", "right"), try("10.0.0.2", "bob", "right")}, nil)
}

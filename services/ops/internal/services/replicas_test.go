package services

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/internal/adminapi"
	"example.com/orderflow/pkg/web"
)

func TestEveryAddressIsAskedAndOneAnswerWillDo(t *testing.T) {
	up := httptest.NewServer(web.JSON(func(*http.Request) (adminapi.Status, error) { return adminapi.Status{HandledPerSecond: 7}, nil }))
	defer up.Close()
	services, err := Parse("a=dns+"+strings.Replace(up.URL, "127.0.0.1", "a-admin", 1), "token")
	require.NoError(t, err)
	services[0].resolve = func(_ context.Context, host string) ([]string, error) {
		return map[string][]string{"a-admin": {"::1", "127.0.0.1"}}[host], nil
	}

	status, replicas, err := services[0].askReplicas(t.Context())
	require.NoError(t, err)
	require.Len(t, replicas, 2)
	assert.Equal(t, 7.0, status.HandledPerSecond)
	assert.Equal(t, []string{up.URL, ""}, []string{replicas[0].URL, replicas[0].Problem})
	assert.NotEmpty(t, replicas[1].Problem)

	up.Close()
	_, _, err = services[0].askReplicas(t.Context())
	assert.ErrorContains(t, err, "a cannot be reached")
}

func TestSubscriptionThatOnlyOneReplicaHasIsClaimed(t *testing.T) {
	both := []adminapi.Subscription{{Queue: "q", Pattern: "a"}, {Queue: "q", Pattern: "b"}}
	assert.Equal(t, both, subscriptionsOf([]adminapi.Status{{}, {Subscriptions: both[:1]}, {Subscriptions: both}}))
}

//go:build faults

package tests

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/opsapi"
)

// Each node is killed in turn, so each queue's leader is among the victims. Ops is not running: nothing is mended.
func TestClusterLosesNothingWhenAnyNodeIsKilled(t *testing.T) {
	servers, s := ownServers(t, stack.Options{RabbitNodes: 3}, quorum)
	s.Up("order", "summary", "notification")
	for i, node := range servers.Rabbits {
		if i > 0 {
			require.NoError(t, servers.Rabbits[i-1].Start(t.Context()))
		}
		placed, stop := traffic(s)
		awaitFlow(s, placed)
		node.Kill()
		killed := time.Now()
		awaitFlow(s, placed)
		t.Logf("flow resumed %.1f s after %s was killed", time.Since(killed).Seconds(), node.Name)
		converge(s, stop())
	}
}

// The steps are those of docs/scaling.md.
func TestLiveSystemMovesFromClassicToQuorum(t *testing.T) {
	s := newSystem(t, withoutHeal)
	upAll(s)
	placed, stop := traffic(s)
	awaitFlow(s, placed)

	replicated := testkit.NewSystem(t)
	moved := []string{quorum, "AMQP_URL=" + replicated.AMQPURL()}
	for _, service := range []string{"summary", "notification"} {
		require.NoError(t, s.Prepare(service, 1, moved...).Start(t.Context()))
	}
	s.Prepare("order", 0, moved...).Stop()
	s.Up("order")
	testkit.Await(t, "the old queues", 0, func() (waiting int) {
		status := ctlJSON[opsapi.Status](s, "status")
		for _, queue := range status.Queues {
			if *queue.Consumers > 0 {
				waiting += *queue.Ready + *queue.Retrying
			}
		}
		return waiting + *status.DLQ
	})
	for _, service := range []string{"summary", "notification", "ops"} {
		s.Prepare(service, 0, moved...).Stop()
	}
	upAll(s)

	awaitFlow(s, placed)
	converge(s, stop())
	assert.Zero(t, reconcile(s).Gaps)
	assert.Contains(t, ordertest.Do(t, "GET", s.Endpoints.Management+"/api/queues/"+replicated.VHost+"/order-summary-queue", "").Body, `"type":"quorum"`)
}

func TestBrokerAndDatabaseOverTLS(t *testing.T) {
	t.Parallel()
	servers := testkit.NewServers(t, stack.Options{PostgresSettings: []string{"ssl=on"}})
	// httptest has a self-signed certificate for 127.0.0.1.
	source := httptest.NewTLSServer(nil)
	source.Close()
	key, err := x509.MarshalPKCS8PrivateKey(source.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	owner, err := os.Stat(servers.Postgres.Data)
	require.NoError(t, err)
	write := func(name, kind string, der []byte) string {
		path := filepath.Join(servers.Postgres.Data, name)
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		require.NoError(t, os.Chown(path, int(owner.Sys().(*syscall.Stat_t).Uid), -1))
		return path
	}
	certFile, keyFile := write("server.crt", "CERTIFICATE", source.Certificate().Raw), write("server.key", "PRIVATE KEY", key)

	var ports stack.Ports
	defer ports.Release()
	secure := stack.Addr(ports.Next())
	config, err := os.ReadFile(servers.Rabbits[0].Config)
	require.NoError(t, err)
	config = fmt.Appendf(config, "listeners.ssl.default = %s\nssl_options.certfile = %s\nssl_options.keyfile = %s\nssl_options.verify = verify_none\n", secure, certFile, keyFile)
	require.NoError(t, os.WriteFile(servers.Rabbits[0].Config, config, 0o644))
	require.NoError(t, servers.Start(t.Context()))

	s := testkit.NewSystemOn(t, servers.Endpoints)
	amqps := "AMQP_URL=amqps://orderflow:orderflow@" + secure + "/" + s.VHost
	for _, service := range []string{"order", "summary", "notification"} {
		s.Prepare(service, 0, amqps+"?cacertfile="+certFile,
			"DATABASE_URL="+strings.Replace(s.DatabaseURL(service), "sslmode=disable", "sslmode=verify-full&sslrootcert="+certFile, 1))
	}
	s.Up("order", "summary", "notification")
	ordertest.Place(s, 3)
	converge(s, 3)

	untrusting := s.Prepare("summary", 1, amqps)
	require.NoError(t, untrusting.Launch())
	testkit.Await(t, "an unknown certificate refused", true, func() bool { return strings.Contains(untrusting.Log(), "certificate") })
}

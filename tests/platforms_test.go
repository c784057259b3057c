package tests

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/internal/postgres"
)

func TestReadRoutesStayInServiceWhileTheBrokerIsDown(t *testing.T) {
	s := newSystem(t)
	probe := regexp.MustCompile(`readinessProbe:\s+httpGet: \{path: (\S+),`).FindStringSubmatch(read(t, "../deploy/kubernetes/service/deployment.yaml"))[1]
	summary := s.Prepare("summary", 0, "AMQP_URL=amqp://127.0.0.1:1")
	require.NoError(t, summary.Launch())
	testkit.Await(t, probe, 200, func() int { return ordertest.Do(t, "GET", summary.AdminURL+probe, "").Status })
	assert.Equal(t, []int{200, 503}, []int{testkit.Do(t, "GET", summary.URL+"/stats", "").Status, testkit.Do(t, "GET", summary.AdminURL+"/readyz", "").Status})
}

func TestPropagatorsAreHonoured(t *testing.T) {
	s := newSystem(t, "OTEL_PROPAGATORS=b3")
	s.Up("order")
	const traceID = "80f198ee56343ba864fe8b2a57d3eff7"
	ordertest.Do(t, "POST", s.Service("order").URL+"/orders", ordertest.Body, "b3: "+traceID+"-e457b5a2e4d86bd1-1")
	assert.Contains(t, s.Text("order", "SELECT traceparent FROM messaging_outbox"), traceID)

	output, err := subcommand(t, s.Service("order"), "", "OTEL_PROPAGATORS=pigeon")
	assert.Error(t, err)
	assert.Contains(t, output, "OTEL_PROPAGATORS")
}

func TestCheckCanBeToldThatStorageIsDurable(t *testing.T) {
	t.Parallel()
	var ports stack.Ports
	t.Cleanup(ports.Release)
	server, err := stack.NewPostgres(testkit.TempDir(t), ports.Next(), "fsync=off")
	if err != nil { // only containers are at hand, so there is no server to set up
		risk := postgres.Server{SynchronousCommit: true}.Risk
		assert.Error(t, risk(false))
		assert.NoError(t, risk(true))
		return
	}
	require.NoError(t, server.Start(t.Context()))
	t.Cleanup(server.Stop)
	summary := testkit.NewSystem(t).Prepare("summary", 0, "DATABASE_URL="+server.URL)
	output, err := subcommand(t, summary, "check", "DATABASE_STORAGE_IS_DURABLE=false")
	assert.Error(t, err)
	assert.Contains(t, output, "DATABASE_STORAGE_IS_DURABLE=true")
	output, err = subcommand(t, summary, "check", "DATABASE_STORAGE_IS_DURABLE=true")
	assert.NoError(t, err, output)
}

// This runs alone: a parallel test's fork could hold the new script open for writing, and it would then not start.
func TestRunSaysWhatAnIncompleteDockerLacks(t *testing.T) {
	for lacks, docker := range map[string]string{
		"buildx":    `[ "$1" = compose ] && echo 2.29.0`,
		"Compose 2": `[ "$1" = compose ] && echo 1.29.2`,
	} {
		bin := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(bin, "docker"), []byte("#!/bin/sh\n"+docker+"\n"), 0o755))
		ctx, cancel := context.WithTimeout(t.Context(), testkit.Patience)
		cmd := exec.CommandContext(ctx, "sh", "scripts/run-compose")
		cmd.Dir, cmd.Env, cmd.WaitDelay = "..", []string{"PATH=" + bin + ":/usr/bin:/bin"}, time.Second
		output, err := cmd.CombinedOutput()
		cancel()
		assert.Error(t, err)
		assert.Regexp(t, "but not "+lacks+".*make run DOCKER=", string(output))
	}
}

func TestNetworkPolicyAdmitsASignOnSidecarAndLimitsNoCallOut(t *testing.T) {
	policy := read(t, "../deploy/kubernetes/network.yaml")
	assert.Contains(t, policy, "{port: 4180}")
	assert.Contains(t, policy, "policyTypes: [Ingress]")
}

func TestPostgresIsGivenALocaleAndIsFoundUnderHomebrew(t *testing.T) {
	prefix := testkit.TempDir(t)
	bin := filepath.Join(prefix, "opt", "postgresql@18", "bin")
	require.NoError(t, os.MkdirAll(bin, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "only-under-homebrew"), nil, 0o755))
	which := exec.CommandContext(t.Context(), testkit.Binary(t, "devctl"), "which", "only-under-homebrew")
	which.Env = append(os.Environ(), "HOMEBREW_PREFIX="+prefix)
	assert.NoError(t, which.Run())

	if server, err := stack.NewPostgres(prefix, 0); err == nil { // otherwise only containers are at hand
		assert.Contains(t, server.Env, "LC_ALL=C")
	}
}

func TestDevctlIsAToolOfThisRepository(t *testing.T) {
	t.Parallel()
	tools, err := exec.CommandContext(t.Context(), "go", "-C", "..", "list", "-e", "tool").Output()
	require.NoError(t, err)
	assert.Contains(t, string(tools), "/cmd/devctl")
}

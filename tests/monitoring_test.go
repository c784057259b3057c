//go:build faults

package tests

import (
	"encoding/json"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

const monitoring = "../deploy/monitoring/"

func TestShippedMonitoringWorksAgainstARealPrometheus(t *testing.T) {
	servers, s := ownServers(t, stack.Options{})
	upAll(s)
	_, stop := traffic(s)
	defer stop()

	promtool, err := stack.Find("promtool")
	require.NoError(t, err)
	check := func(input string, args ...string) {
		cmd := exec.Command(promtool, args...)
		cmd.Stdin = strings.NewReader(input)
		output, err := cmd.CombinedOutput()
		assert.NoError(t, err, string(output))
	}
	check("", "check", "config", monitoring+"prometheus.yml")
	check("", "test", "rules", monitoring+"alerts_test.yml")
	alerts, _ := filepath.Abs(monitoring + "alerts.yml")
	cluster := filepath.Join(t.TempDir(), "cluster.yml")
	require.NoError(t, os.WriteFile(cluster, []byte(strings.Replace(read(t, "../deploy/cluster/prometheus.yml"), "/etc/prometheus/alerts.yml", alerts, 1)), 0o644))
	check("", "check", "config", cluster)
	swaps := []string{"15s", "1s", "rabbitmq:15692", stack.Addr(servers.Rabbits[0].Ports.Metrics), "[alerts.yml]", "[" + alerts + "]"}
	for _, service := range []string{"order", "summary", "notification", "ops"} {
		check(ordertest.Do(t, "GET", s.Service(service).AdminURL+"/metrics", "").Body, "check", "metrics")
		swaps = append(swaps, `"`+service+":9080", `"`+strings.TrimPrefix(s.Service(service).AdminURL, "http://"))
	}

	var ports stack.Ports
	defer ports.Release()
	dir, addr := t.TempDir(), stack.Addr(ports.Next())
	// Only the targets that this test has started are kept.
	config := regexp.MustCompile(`.*:9080".*\n`).ReplaceAllString(strings.NewReplacer(swaps...).Replace(read(t, monitoring+"prometheus.yml")), "")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o644))
	prometheus := &stack.Process{Path: filepath.Join(filepath.Dir(promtool), "prometheus"), LogFile: filepath.Join(dir, "log"), Args: []string{
		"--config.file", filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path", filepath.Join(dir, "data"), "--web.listen-address", addr,
	}}
	require.NoError(t, prometheus.Launch())
	defer prometheus.Kill()

	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, monitoring+"grafana/orderflow.json")), &dashboard))
	queries := regexp.MustCompile(`(messaging|jobs|ops|notification)_\w+`).FindAllString(read(t, monitoring+"alerts.yml"), -1)
	// These gauges exist only while there is a held event, an open event, a restore or something that needs a person.
	queries = slices.DeleteFunc(queries, regexp.MustCompile(`_(held_oldest|open_events|restore_open|attention)`).MatchString)
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, strings.ReplaceAll(target.Expr, "$__rate_interval", "1m"))
		}
	}
	require.Greater(t, len(queries), 30)
	for _, query := range queries {
		testkit.Await(t, "a result for "+query, true, func() bool {
			return strings.Contains(ordertest.Do(t, "GET", "http://"+addr+"/api/v1/query?query="+url.QueryEscape(query), "").Body, `"value":[`)
		})
	}

	stop()
	servers.Postgres.Stop()
	testkit.Await(t, "an alert", true, func() bool {
		firing := url.QueryEscape(`ALERTS{alertname="DatabaseDown", alertstate="firing", service="order"}`)
		return strings.Contains(testkit.Do(t, "GET", "http://"+addr+"/api/v1/query?query="+firing, "").Body, `"value":[`)
	})
	testkit.Await(t, "what needs a person", true, func() bool {
		return strings.Contains(testkit.Do(t, "GET", "http://"+addr+"/api/v1/query?query=ops_attention", "").Body, `"value":[`)
	})
}

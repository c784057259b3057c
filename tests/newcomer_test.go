//go:build faults

package tests

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
)

func TestReadmeAndTourWorkWhenPasted(t *testing.T) {
	w := checkout(t)
	w.sh("make build; bin/devctl install")
	dev := w.dev()
	w.sh(expect + script(t, "../README.md") + script(t, "../docs/tour.md"))

	output, err := w.try("bin/devctl dev --data other")
	require.Error(t, err)
	assert.Regexp(t, `port \d+ is in use; choose another with a line in .env such as ORDER_PORT=`, output)
	pids := strings.Fields(w.sh("cat .orderflow/pids/*"))
	dev.Stop()
	for _, pid := range pids {
		_, err := w.try("kill -0 $1", pid)
		assert.Error(t, err, "process %s is left", pid)
	}

	w.dev("--example", "checkout")
	w.sh(expect + script(t, "../docs/checkout.md"))
}

func TestGeneratedServiceWorksInARenamedRepositoryOnExistingData(t *testing.T) {
	w := checkout(t)
	w.sh("scripts/rename example.org/team/shop; make build; git add -A")
	dev := w.dev()
	id := w.sh(`curl -sf localhost:8080/orders -d "$1" | cut -d'"' -f4`, ordertest.Body)
	dev.Stop()

	for arguments, why := range map[string]string{
		"Shipping --on order.updated": "not a service name", "summary --on order.updated": "taken", "postgres --on order.updated": "taken",
		"x --on order.lost": "order.created, order.updated", "x --on order.updated --emits order.lost": "taken", "x --on order.updated --emits x": "not an event type",
	} {
		output, err := w.try("bin/devctl new " + arguments)
		require.Error(t, err)
		assert.Contains(t, output, why)
	}
	assert.Empty(t, w.sh("git diff; git ls-files --others --exclude-standard"))

	w.sh("bin/devctl new parcel-post --on order.updated --emits shipment.created")
	lines, _ := strconv.Atoi(strings.TrimSpace(w.sh(`git ls-files --others --exclude-standard '*.go' | grep -v '_test.go\|/store/' | xargs cat | wc -l`)))
	assert.True(t, lines > 0 && lines <= 80, "%d lines of Go", lines)
	w.sh(`bin/devctl new tracker --on order.created,order.updated --on shipment.created --job call-courier
		go tool sqlc diff
		"$(bin/devctl which golangci-lint)" run --allow-parallel-runners ./services/parcel-post/... ./services/tracker/... ./pkg/events/...
		go test ./services/parcel-post/...
		go vet ./services/tracker/...
		make build`)
	w.dev()
	w.sh(expect+`export OPS_USER=admin OPS_PASSWORD=admin id=$1
		curl -sf -X POST localhost:8080/orders/$id/pay
		expect 'parcel-post: handled' 'bin/orderctl trace $id'
		expect 'tracker: handled' 'bin/orderctl trace $id'
		expect 'tracker: done' 'bin/orderctl trace $id'
		. ./.env
		expect 'messaging_publish_confirms_total 1' 'curl -s localhost:$PARCEL_POST_ADMIN_PORT/metrics'`, strings.TrimSpace(id))
}

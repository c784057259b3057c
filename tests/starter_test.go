//go:build faults

package tests

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/dev/testkit"
)

// newRepository runs init in a copy of this checkout, and returns a clone of the result.
func newRepository(t *testing.T, service string) (upstream, clone *workspace) {
	upstream = checkout(t)
	clone = &workspace{t: t, dir: testkit.TempDir(t)}
	upstream.sh(`"$1" init "$2/made" --module example.org/team/shop --service "$3"; git clone -q "$2/made" "$4"`,
		testkit.Binary(t, "devctl"), testkit.TempDir(t), service, clone.dir)
	return upstream, clone
}

func TestStarterRepositoryStandsAloneAndTakesLaterFixes(t *testing.T) {
	upstream, w := newRepository(t, "parcel-post")
	lines, _ := strconv.Atoi(strings.TrimSpace(w.sh(`git ls-files '*.go' ':!third_party' | xargs cat | wc -l`)))
	assert.True(t, lines > 0 && lines <= 400, "%d lines of Go", lines)
	assert.Contains(t, w.sh("cat go.mod"), "-"+upstream.sh("git rev-parse HEAD")[:12]+"\n")

	for arguments, why := range map[string]string{
		"new --module a.org/b --service Billing": "not a service name", "new --module a.org/b --service ops": "taken",
		"new --module 'a b' --service billing": "module path", "docs --module a.org/b --service billing": "not empty",
	} {
		output, err := upstream.try(testkit.Binary(t, "devctl") + " init " + arguments)
		require.Error(t, err)
		assert.Contains(t, output, why)
	}
	assert.Empty(t, upstream.sh("git status --porcelain"))

	upstream.sh(`echo '// A later fix.' >> pkg/loop/loop.go; git rm -q docs/tour.md; ` + git + `commit -qam Fix`)
	w.sh(`go tool devctl upgrade --from "$1"; grep -q 'A later fix' third_party/orderflow/pkg/loop/loop.go`, upstream.dir)
	assert.Equal(t, " M go.mod\n D third_party/orderflow/docs/tour.md\n M third_party/orderflow/pkg/loop/loop.go\n", w.sh("git status --porcelain -- ':!go.sum'"))
	require.NoError(t, os.RemoveAll(upstream.dir))

	// An event whose prefix is not its exchange, and whose id is in an embedded struct.
	w.write("pkg/events/label.go", `package events
		type Label struct{ Number int64; Tags []string }
		type LabelPrinted struct{ *Label }
		func (LabelPrinted) EventType() string { return "label.printed" }
		func (e LabelPrinted) AggregateID() string { return e.Tags[0] }`)
	w.sh("go tool devctl new tracker --on label.printed --job call-courier --emits courier.called; go tool devctl new workflow dunning; make lint; make test DOCKER=; make build")
	assert.Contains(t, w.sh("bin/devctl crashtest --sample 6"), "All 6 runs ended as the clean run did.")
	assert.Contains(t, w.sh("cat pkg/events/subscriptions.go"), `Exchange: ParcelPostExchange, Pattern: "label.printed"`)

	dev := w.dev()
	w.sh(expect + script(t, filepath.Join(w.dir, "README.md")))
	w.sh(expect + `curl -sf -X POST localhost:8082/requests/R-1; curl -sf -X POST localhost:8082/requests/R-1/confirm
		expect 'is in the state confirmed' 'OPS_USER=admin OPS_PASSWORD=admin bin/orderctl workflows show dunning R-1'`)
	ports := w.sh("cat .orderflow/rabbitmq1/rabbitmq.conf .orderflow/ports | grep -v 'listeners\\|management'")
	dev.Stop()
	w.dev()
	assert.Equal(t, ports, w.sh("cat .orderflow/rabbitmq1/rabbitmq.conf .orderflow/ports | grep -v 'listeners\\|management'"))
}

func TestStarterTutorialWorksWhenFollowed(t *testing.T) {
	_, w := newRepository(t, "billing")
	// The test above shows that the copy in third_party stands alone. The original is the same code, already compiled.
	w.sh(`go mod edit -replace "example.com/orderflow=$1"`, checkoutRoot(t))
	files := regexp.MustCompile("(?s)```(?:go|sql|yaml)\n((?://|--|#) (\\S+)\n.*?)```").FindAllStringSubmatch(read(t, "../docs/tutorial.md"), -1)
	require.Len(t, files, 8)
	for _, file := range files {
		w.write(file[2], file[1])
	}
	w.sh("make generate; make test DOCKER=; make build")
	dev := w.dev()
	w.sh(expect + script(t, "../docs/tutorial.md"))
	dev.Stop()

	const crashtest = `bin/devctl crashtest --only 'billing: INSERT INTO balances (1st)'`
	w.sh(crashtest)
	mistake := regexp.MustCompile("(?s)```text\n(app.Bus.*?)```").FindStringSubmatch(read(t, "../docs/tutorial.md"))[1]
	broken := regexp.MustCompile(`app.Bus.Subscribe.*\n`).ReplaceAllLiteralString(read(t, filepath.Join(w.dir, "services/billing/main.go")), mistake)
	w.write("services/billing/main.go", strings.Replace(broken, "import (", `import ("context"`, 1))
	story, err := w.try(crashtest)
	require.Error(t, err)
	assert.Contains(t, story, "runs INSERT INTO balances outside the message's transaction")
	assert.Contains(t, story, `balances.owed is "3060". The clean run has "1530".`)
}

func TestStarterPythonConsumerHasOneEffectAndItsDeadLetterIsKept(t *testing.T) {
	python := "/usr/bin/python3" // Debian's, which has python3-pika and python3-psycopg2
	s := newSystem(t, withoutHeal)
	watchOnly(s, "order")
	s.Up("order", "ops")
	s.DB("counter")
	consumer := &stack.Process{
		Path: python, Args: []string{filepath.Join(checkoutRoot(t), "examples/python/consumer.py")}, LogFile: filepath.Join(t.TempDir(), "log"),
		Env: []string{"AMQP_URL=" + s.AMQPURL(), "DATABASE_URL=" + s.DatabaseURL("counter")},
	}
	require.NoError(t, consumer.Launch())
	t.Cleanup(consumer.Kill)
	const queue = "order-counter-queue"
	testkit.Await(t, "the consumer", true, func() bool {
		require.True(t, consumer.Running(), consumer.Log())
		var consumers int
		_ = s.OnChannel(func(ch *amqp.Channel) error {
			q, err := ch.QueueDeclarePassive(queue, true, false, false, false, nil)
			consumers = q.Consumers
			return err
		})
		return consumers == 1
	})

	ordertest.Place(s, 1)
	s.AwaitInt(1, "counter", "SELECT orders FROM totals")
	copyOf := amqp.Publishing{MessageId: s.Text("counter", "SELECT message_id FROM inbox"), Body: []byte(ordertest.Body)}
	s.Publish("", queue, copyOf, amqp.Publishing{MessageId: "poison", Body: []byte("{")})
	s.AwaitInt(1, "ops", "SELECT count(*) FROM dead_letters WHERE queue = $1 AND message_id = 'poison'", queue)
	assert.Equal(t, 1, s.Int("counter", "SELECT orders FROM totals"))
}

package tests

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"example.com/orderflow/dev/ordertest"
	"example.com/orderflow/dev/testkit"
	"example.com/orderflow/pkg/events"
)

func TestEachMishapMovesItsMetric(t *testing.T) {
	s := newSystem(t, "RETRY_DELAYS=0s", withoutHeal)
	broker := testkit.Proxy(t, s.AMQPURL())
	s.Prepare("order", 0, "AMQP_URL="+broker.URL)
	s.Prepare("summary", 0, "AMQP_URL="+broker.URL)
	s.Up("order", "summary", "ops")
	order := ordertest.Place(s, 1)
	s.AwaitInt(1, "summary", "SELECT count(*) FROM history")
	// moves checks that each "service series" is at zero, and is above it after the mishap.
	moves := func(mishap func(), series ...string) {
		t.Helper()
		read := func(named string) float64 {
			service, name, _ := strings.Cut(named, " ")
			return testkit.Metric(t, s.Service(service), strings.Replace(name, "QUEUE", `queue="order-summary-queue"`, 1))
		}
		for _, named := range series {
			testkit.Await(t, named+" at rest", 0, func() float64 { return read(named) })
		}
		mishap()
		for _, named := range series {
			testkit.Await(t, named, true, func() bool { return read(named) > 0 })
		}
	}

	moves(func() { ctl(s, "resend", "--queue", events.SummaryQueue, "--order", order.ID) }, `summary messaging_consumed_total{outcome="duplicate",QUEUE}`)
	moves(func() { s.Exec("summary", breakIt); ordertest.Place(s, 1) },
		`summary messaging_retries_total{QUEUE}`, `summary messaging_failed_transactions_total{QUEUE}`, `summary messaging_consumed_total{outcome="failure",QUEUE}`,
		`summary messaging_dead_letters_total{QUEUE,reason="failed"}`, `ops ops_parked_messages{reason="failed"}`)
	moves(func() {
		require.NoError(t, s.OnChannel(func(ch *amqp.Channel) error {
			return ch.ExchangeDeclare("dead-end", "topic", false, false, false, false, nil)
		}))
		s.Exec("order", "INSERT INTO messaging_outbox (message_id, exchange, type, aggregate_id, correlation_id, body) VALUES (gen_random_uuid(), 'dead-end', 't', 'a', 'c', '')")
	}, `order messaging_publish_failures_total{reason="returned"}`, "order messaging_publish_retries_total")
	s.Exec("order", "DELETE FROM messaging_outbox WHERE exchange = 'dead-end'")
	moves(func() { broker.Down(); ordertest.Place(s, 1) }, "order messaging_outbox_pending", "order messaging_outbox_oldest_pending_age_seconds",
		`order messaging_broker_errors_total{scope="connection"}`, `summary messaging_broker_errors_total{scope="connection"}`)

	testkit.Await(t, "readiness", 503, func() int { return ordertest.Do(t, "GET", s.Service("summary").AdminURL+"/readyz", "").Status })
	assert.Regexp(t, `^{"status":"not ready","broker":"not consuming`, ordertest.Do(t, "GET", s.Service("summary").AdminURL+"/readyz", "").Body)
	assert.Equal(t, 3.0, testkit.Metric(t, s.Service("order"), `http_requests_total{code="2xx",method="POST",route="/orders"}`))
}

// receiver takes OTLP over both HTTP and gRPC.
type receiver struct {
	collector.UnimplementedTraceServiceServer
	mu       sync.Mutex
	requests []*collector.ExportTraceServiceRequest
}

func (r *receiver) Export(_ context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.requests = append(r.requests, request)
	return &collector.ExportTraceServiceResponse{}, nil
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	export := &collector.ExportTraceServiceRequest{}
	if request.URL.Path != "/v1/traces" || proto.Unmarshal(body, export) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	_, _ = r.Export(request.Context(), export)
}

// paths spells out each span of a trace with its ancestors.
func (r *receiver) paths(traceID string) (paths []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	names, parents := map[string]string{}, map[string]string{}
	for _, request := range r.requests {
		for _, resource := range request.GetResourceSpans() {
			var spans []*tracepb.Span
			for _, scope := range resource.GetScopeSpans() {
				spans = append(spans, scope.GetSpans()...)
			}
			for _, span := range spans {
				if fmt.Sprintf("%x", span.GetTraceId()) == traceID {
					names[string(span.GetSpanId())], parents[string(span.GetSpanId())] = span.GetName(), string(span.GetParentSpanId())
				}
			}
		}
	}
	for id, path := range names {
		for parent := parents[id]; names[parent] != ""; parent = parents[parent] {
			path = names[parent] + " > " + path
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths
}

func TestOneOrderIsOneTraceWithNoPersonalData(t *testing.T) {
	spans := &receiver{}
	overHTTP := httptest.NewServer(spans)
	t.Cleanup(overHTTP.Close)
	overGRPC := grpc.NewServer()
	collector.RegisterTraceServiceServer(overGRPC, spans)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	go func() { _ = overGRPC.Serve(listener) }()
	t.Cleanup(overGRPC.Stop)

	mail := testkit.NewMailServer(t, func(try int) int { return map[int]int{1: 451}[try] })
	s := newSystem(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+overHTTP.URL, "OTEL_BSP_SCHEDULE_DELAY=50", "RETRY_DELAYS=0s", "LOG_LEVEL=debug", "SMTP_URL="+mail.URL)
	s.Prepare("summary", 0, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_EXPORTER_OTLP_ENDPOINT=http://"+listener.Addr().String())
	s.Up("order", "summary", "ops")
	s.Exec("summary", breakIt)
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	ordertest.Do(t, "POST", s.Service("order").URL+"/orders", ordertest.Body, "Traceparent: 00-"+traceID+"-b7ad6b7169203331-01", "X-Correlation-Id: request-1")
	ordertest.Do(t, "POST", s.Service("order").URL+"/orders?who=ada@example.com", strings.Replace(ordertest.Body, "@", "@@", 1))
	s.AwaitInt(1, "ops", parked)
	s.Exec("summary", fixIt)
	ctl(s, "dlq", "replay", "--all")
	s.Up("notification")

	const created = "POST /orders > create order"
	summary, notification := created+" > process order-summary-queue", created+" > process order-notification-queue"
	want := []string{"POST /orders", created, notification, notification + " > send email", notification + " > send email", summary, summary, summary, created + " > send order"}
	testkit.Await(t, "the trace", strings.Join(want, "\n"), func() string { return strings.Join(spans.paths(traceID), "\n") })

	s.Stop()
	spans.mu.Lock()
	defer spans.mu.Unlock()
	everything := fmt.Sprint(spans.requests)
	assert.Contains(t, everything, "messaging.message.id")
	assert.Regexp(t, `"error.type"\s+value:\s*{string_value:\s*"23514"`, everything)
	assert.Regexp(t, `"messaging.destination.name"\s+value:\s*{string_value:\s*"order:order.created:order-summary-queue"`, everything)
	for _, service := range []string{"order", "summary", "notification"} {
		assert.Contains(t, s.Service(service).Log(), `"trace_id":"`+traceID)
		assert.Regexp(t, `"service.name"\s+value:\s*{string_value:\s*"`+service, everything)
	}
	assert.Regexp(t, `"level":"INFO","msg":"request".*"correlation_id":"request-1"`, s.Service("order").Log())
	for _, replica := range s.Replicas() {
		everything += replica.Log()
	}
	assert.NotRegexp(t, `ada@|Lovelace|Mill Lane|local-admin-token|://[^/"]*:[^/"]*@`, everything)
}

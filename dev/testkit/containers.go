package testkit

import (
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver that wait.ForSQL opens
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"example.com/orderflow/dev/stack"
)

const containerTimeout = 3 * time.Minute

// startContainers uses the images of docker-compose.yml.
func startContainers(ctx context.Context, mail bool) (_ stack.Endpoints, stop func(), err error) {
	var started []testcontainers.Container
	stop = func() {
		for _, container := range started {
			_ = testcontainers.TerminateContainer(container, testcontainers.StopTimeout(0))
		}
	}
	// run returns the host and port at which each of ports is published.
	run := func(image string, ports, env []string, ready wait.Strategy, more ...testcontainers.ContainerCustomizer) (addrs [2]string) {
		if err != nil {
			return addrs
		}
		variables := map[string]string{}
		for _, pair := range env {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		var container *testcontainers.DockerContainer
		container, err = testcontainers.Run(ctx, image, append(more, testcontainers.WithExposedPorts(ports...),
			testcontainers.WithEnv(variables), testcontainers.WithWaitStrategyAndDeadline(containerTimeout, ready))...)
		started = append(started, container)
		for i := 0; err == nil && i < len(ports); i++ {
			addrs[i], err = container.PortEndpoint(ctx, ports[i], "")
		}
		if err != nil {
			err = fmt.Errorf("start %s: %w", image, err)
		}
		return addrs
	}

	// Each is ready when it answers from outside. A line in its log can come before its port is published.
	var e stack.Endpoints
	postgresURL := func(addr string) string { return "postgres://postgres:postgres@" + addr + "/postgres?sslmode=disable" }
	answersSQL := wait.ForSQL("5432/tcp", "pgx", func(host string, port network.Port) string { return postgresURL(net.JoinHostPort(host, port.Port())) })
	command := []string{"postgres"}
	for _, setting := range settingsForTests() {
		command = append(command, "-c", setting)
	}
	postgres := run("postgres:18", []string{"5432/tcp"}, []string{"POSTGRES_PASSWORD=postgres"},
		answersSQL.WithStartupTimeout(containerTimeout), testcontainers.WithCmd(command...))
	e.Postgres = postgresURL(postgres[0])

	takesClients := wait.ForHTTP("/api/health/checks/port-listener/5672").WithPort("15672/tcp").WithBasicAuth("orderflow", "orderflow")
	rabbit := run("rabbitmq:4.2-management", []string{"5672/tcp", "15672/tcp"},
		[]string{"RABBITMQ_DEFAULT_USER=orderflow", "RABBITMQ_DEFAULT_PASS=orderflow"}, takesClients.WithStartupTimeout(containerTimeout))
	e.AMQP, e.Management = []string{"amqp://orderflow:orderflow@" + rabbit[0]}, "http://orderflow:orderflow@"+rabbit[1]

	if mail {
		mailpit := run("axllent/mailpit:v1.30", []string{"1025/tcp", "8025/tcp"}, stack.MailpitEnv(), wait.ForHTTP("/readyz").WithPort("8025/tcp"))
		e.SMTP, e.Mailpit = "smtp://"+mailpit[0], "http://"+mailpit[1]
	}
	return e, stop, err
}

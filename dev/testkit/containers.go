package testkit

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"example.com/orderflow/dev/stack"
)

const containerTimeout = 3 * time.Minute

// startContainers uses the images of docker-compose.yml.
func startContainers(ctx context.Context) (_ stack.Endpoints, stop func(), err error) {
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

	// PostgreSQL says it is ready twice: its first start runs a temporary server.
	postgres := run("postgres:18", []string{"5432/tcp"}, []string{"POSTGRES_PASSWORD=postgres"},
		wait.ForLog("ready to accept connections").WithOccurrence(2), testcontainers.WithCmd("postgres", "-c", roomForTests))
	rabbit := run("rabbitmq:4.2-management", []string{"5672/tcp", "15672/tcp"},
		[]string{"RABBITMQ_DEFAULT_USER=orderflow", "RABBITMQ_DEFAULT_PASS=orderflow"}, wait.ForLog("Server startup complete"))
	mailpit := run("axllent/mailpit:v1.30", []string{"1025/tcp", "8025/tcp"}, stack.MailpitEnv(), wait.ForHTTP("/readyz").WithPort("8025/tcp"))
	return stack.Endpoints{
		Postgres: "postgres://postgres:postgres@" + postgres[0] + "/postgres?sslmode=disable",
		AMQP:     []string{"amqp://orderflow:orderflow@" + rabbit[0]}, Management: "http://orderflow:orderflow@" + rabbit[1],
		SMTP: "smtp://" + mailpit[0], Mailpit: "http://" + mailpit[1],
	}, stop, err
}

package service

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/caarlos0/env/v11"

	"example.com/orderflow/internal/program"
)

const usage = `Usage: %[1]s [migrate | check | definitions | healthcheck | --version | --help]

With no argument, %[1]s migrates its database, declares the topology and serves on %[2]s,
with health checks and metrics on %[3]s.

  migrate      only migrates
  check        tries the settings against their servers, changes nothing, and lists every problem
  definitions  prints the topology as RabbitMQ definitions, to import when DECLARE_TOPOLOGY=false
  healthcheck  exits 0 if the running service is ready

Settings are environment variables. Each of these can be given as NAME_FILE, the path of a file with its value.
`

// Main is a service's whole main function. It calls setup once, before anything is served or consumed,
// runs until SIGINT or SIGTERM, and exits the process if the service cannot run.
func Main(spec Spec, setup func(*App) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	switch argument := strings.Join(os.Args[1:], " "); argument {
	case "":
		err = run(ctx, spec, setup)
	case "migrate":
		err = migrateOnly(ctx, spec, setup)
	case "check":
		err = check(ctx, spec, setup)
	case "definitions":
		err = printDefinitions(ctx, spec, setup)
	case "healthcheck":
		err = healthcheck(cmp.Or(os.Getenv("ADMIN_ADDR"), spec.adminAddr()))
	case "--version":
		fmt.Println(spec.Name, program.Version())
	case "--help", "-h", "migrate --help", "check --help", "definitions --help", "healthcheck --help":
		printHelp(spec)
	default:
		err = fmt.Errorf("unknown argument %q; try --help", argument)
	}
	stop()
	if err != nil {
		for problem := range strings.SplitSeq(err.Error(), "\n") {
			fmt.Fprintf(os.Stderr, "%s: %s\n", spec.Name, problem)
		}
		os.Exit(1)
	}
}

func printHelp(spec Spec) {
	fmt.Printf(usage, spec.Name, spec.httpAddr(), spec.adminAddr())
	for _, group := range []any{&settings{}, spec.Settings} {
		fields, _ := env.GetFieldParams(group)
		for _, field := range fields {
			note := field.DefaultValue
			if field.NotEmpty || field.Key == "AMQP_URL" && spec.usesBroker() {
				note = "(required)"
			}
			fmt.Println(strings.TrimRight(fmt.Sprintf("  %-24s %s", field.Key, note), " "))
		}
	}
}

// printDefinitions runs setup, which may give a queue retry delays of its own.
func printDefinitions(ctx context.Context, spec Spec, setup func(*App) error) error {
	app, err := rehearse(ctx, spec, setup)
	if err != nil {
		return err
	}
	return app.Bus.WriteDefinitions(os.Stdout)
}

// rehearse runs setup to learn what the service uses. It connects to nothing, so it does without the servers' addresses.
func rehearse(ctx context.Context, spec Spec, setup func(*App) error) (*App, error) {
	for name, standIn := range map[string]string{"DATABASE_URL": noDatabase, "AMQP_URL": noBroker} {
		if os.Getenv(name)+os.Getenv(name+"_FILE") == "" {
			_ = os.Setenv(name, standIn)
		}
	}
	s, err := loadSettings(spec)
	if err != nil {
		return nil, err
	}
	app, err := newApp(ctx, spec, s, os.Stderr)
	if err != nil {
		return nil, err
	}
	return app, app.setUp(setup)
}

// healthcheck is for images that have no shell or curl.
func healthcheck(addr string) error {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{}} // with no HTTP_PROXY
	response, err := client.Get("http://" + addr + "/readyz")
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("not ready: %s", strings.TrimSpace(string(reason)))
	}
	return nil
}

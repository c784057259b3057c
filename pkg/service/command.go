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

	"example.com/orderflow/internal/version"
)

const usage = `Usage: %[1]s [healthcheck | --version | --help]

With no argument, %[1]s migrates its database, declares the topology and serves on %[2]s,
with health checks and metrics on %[3]s. "healthcheck" exits 0 if that service is ready.

Settings are environment variables:
`

// Main is a service's whole main function. It calls setup once, before anything is served or consumed,
// runs until SIGINT or SIGTERM, and exits the process if the service cannot run.
func Main(spec Spec, setup func(*App) error) {
	var err error
	switch argument := strings.Join(os.Args[1:], " "); argument {
	case "":
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx, spec, setup)
		stop()
	case "healthcheck":
		err = healthcheck(cmp.Or(os.Getenv("ADMIN_ADDR"), spec.adminAddr()))
	case "--version":
		fmt.Println(spec.Name, version.String())
	case "--help", "-h":
		printHelp(spec)
	default:
		err = fmt.Errorf("unknown argument %q; try --help", argument)
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", spec.Name, err)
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

// healthcheck is for images that have no shell or curl.
func healthcheck(addr string) error {
	client := http.Client{Timeout: 5 * time.Second}
	response, err := client.Get("http://" + addr + "/readyz")
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("not ready: %s", reason)
	}
	return nil
}

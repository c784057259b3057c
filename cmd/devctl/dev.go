package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/joho/godotenv"

	"example.com/orderflow/dev/stack"
	"example.com/orderflow/internal/manifest"
	"example.com/orderflow/pkg/loop"
)

const superviseEvery = time.Second

type devCommand struct {
	Data    string   `default:".orderflow" type:"path" help:"The folder for data and logs, kept between runs."`
	Example string   `placeholder:"checkout" help:"Also run an example's services."`
	Watch   []string `env:"OPS_MORE_SERVICES" placeholder:"NAME=URL" help:"Have ops trace and heal a service of your own too, by its admin port."`
}

func (devCommand) Help() string {
	return "Ports and service settings come from the environment and from .env in the current folder. " +
		"A server or service that exits is started again, unless the data folder has a file pids/NAME.hold. Its process id is in pids/NAME."
}

func (c devCommand) Run(ctx context.Context) error {
	if err := godotenv.Load(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read .env: %w", err)
	}
	m, err := stack.Manifest()
	if err != nil {
		return err
	}
	example, err := m.Example(c.Example)
	if err != nil {
		return err
	}
	system := &stack.System{Name: "orderflow", Logs: filepath.Join(c.Data, "logs"), Env: os.Environ(), Programs: append(m.Services, example...)}
	if system.Bin, err = system.FindBin(m.Root); err != nil {
		return err
	}
	if len(c.Watch) > 0 {
		system.Env = append(system.Env, "OPS_MORE_SERVICES="+strings.Join(c.Watch, ","))
	}
	if err := os.MkdirAll(c.Data, 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(c.Data, "lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, fmt.Errorf("another devctl dev is using %s; stop it, or pass --data and change the ports in .env", c.Data))
	}
	defer func() { _ = lock.Unlock() }()

	ports := portSettings{taken: map[int]string{}}
	options := stack.Options{
		PostgresPort: ports.get("POSTGRES_PORT", 15432),
		NoMail:       !m.Mail,
		Rabbit:       stack.RabbitPorts{AMQP: ports.get("AMQP_PORT", 5672), Management: ports.get("RABBITMQ_PORT", 15672)},
	}
	if m.Mail {
		options.SMTPPort, options.MailpitPort = ports.get("SMTP_PORT", 1025), ports.get("MAILPIT_PORT", 8025)
	}
	servicePorts := map[string][2]int{}
	for _, entry := range system.Programs {
		name := strings.ToUpper(strings.ReplaceAll(entry.Name, "-", "_"))
		servicePorts[entry.Name] = [2]int{ports.get(name+"_PORT", entry.Port), ports.get(name+"_ADMIN_PORT", entry.Port+manifest.AdminOffset)}
	}
	if ports.err != nil {
		return ports.err
	}

	fmt.Println("Starting the servers, with their data in", c.Data)
	servers, err := stack.NewServers(c.Data, options)
	if err != nil {
		return err
	}
	defer servers.Stop()
	system.Endpoints = servers.Endpoints
	system.PortsOf = func(e stack.Entry) (int, int) { return servicePorts[e.Name][0], servicePorts[e.Name][1] }
	defer system.Stop()
	if err := start(ctx, servers, system); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	announce(system, options, m.FlowOf(c.Example))
	c.supervise(ctx, servers, system)
	fmt.Println("Stopping. The data is kept.")
	return nil
}

func start(ctx context.Context, servers *stack.Servers, system *stack.System) error {
	if err := servers.Start(ctx); err != nil {
		return err
	}
	if err := system.Provision(ctx, system.Names()...); err != nil {
		return err
	}
	for _, name := range system.Names() {
		system.Service(name).Echo = os.Stdout
	}
	return system.Start(ctx, system.Names()...)
}

func announce(system *stack.System, options stack.Options, flow manifest.Flow) {
	fmt.Print("\nOrderflow is ready. Ctrl-C stops it.\n\n")
	for _, name := range system.Names() {
		fmt.Printf("  %-14s %s\n", name, system.Service(name).URL)
	}
	if !options.NoMail {
		fmt.Printf("  %-14s %s\n", "Mailpit", system.Endpoints.Mailpit)
	}
	fmt.Printf("  %-14s http://%s (orderflow / orderflow)\n", "RabbitMQ", stack.Addr(options.Rabbit.Management))
	fmt.Printf("\nThe ops login is %s / %s unless you set OPS_USERS.\n\n", stack.OpsUser, stack.OpsPassword)
	try := flow.Try
	if !slices.Contains(system.Names(), try.Service) || strings.Contains(try.Body, "$") { // such a body is for crashtest alone
		return
	}
	fmt.Printf("Try:\n\n  curl %s -d '%s'\n", system.Service(try.Service).URL+try.Path, try.Body)
	for _, next := range flow.Then {
		fmt.Printf("  curl -X %s %s\n", cmp.Or(next.Method, http.MethodPost), system.Service(next.Service).URL+next.Path)
	}
	fmt.Println()
}

// supervise does what a restart policy does under Compose.
func (c devCommand) supervise(ctx context.Context, servers *stack.Servers, system *stack.System) {
	processes := map[string]*stack.Process{"postgres": &servers.Postgres.Process, "rabbitmq": &servers.Rabbits[0].Process}
	if servers.Mailpit != nil {
		processes["mailpit"] = servers.Mailpit
	}
	for _, replica := range system.Replicas() {
		processes[replica.Name] = &replica.Process
	}
	pids, written := filepath.Join(c.Data, "pids"), map[string]int{}
	_, _ = os.RemoveAll(pids), os.Mkdir(pids, 0o755)
	defer func() { _ = os.RemoveAll(pids) }()
	for {
		for name, process := range processes {
			if _, err := os.Stat(filepath.Join(pids, name+".hold")); err != nil && !process.Running() {
				fmt.Println(name, "exited; starting it again. Its log is", process.LogFile)
				if err := process.Launch(); err != nil {
					fmt.Println(err)
					continue
				}
			}
			if pid := process.PID(); pid != written[name] && pid != 0 {
				written[name] = pid
				_ = os.WriteFile(filepath.Join(pids, name), fmt.Appendln(nil, pid), 0o644)
			}
		}
		if !loop.Sleep(ctx, superviseEvery) {
			return
		}
	}
}

// portSettings reads ports from the environment and collects what is wrong with them.
type portSettings struct {
	taken map[int]string
	err   error
}

func (p *portSettings) get(name string, fallback int) int {
	port, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	switch {
	case err != nil || port < 1 || port > 65535:
		p.err = errors.Join(p.err, fmt.Errorf("%s must be a port number", name))
	case p.taken[port] != "":
		p.err = errors.Join(p.err, fmt.Errorf("%s and %s are both %d; change one in .env", p.taken[port], name, port))
	case !stack.PortFree(port):
		p.err = errors.Join(p.err, fmt.Errorf("port %d is in use; choose another with a line in .env such as %s=%d", port, name, port%10000+30000))
	}
	p.taken[port] = name
	return port
}

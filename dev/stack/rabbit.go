package stack

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// RabbitPorts are a node's public ports. One left at 0 is picked.
type RabbitPorts struct{ AMQP, Management, Metrics int }

// Rabbit is a private RabbitMQ node.
type Rabbit struct {
	Process
	Ports RabbitPorts
	// Node is its Erlang name.
	Node string
	// Data is the data folder, and Config the configuration file.
	Data, Config string
}

// newEpmd returns Erlang's name server. Left to itself, RabbitMQ starts one as a daemon that outlives it.
func newEpmd(dir string, port int) (*Process, error) {
	server, err := Find("rabbitmq-server")
	if err != nil {
		return nil, err
	}
	// The Erlang that came with this RabbitMQ goes first.
	path := "PATH=" + filepath.Dir(server) + string(filepath.ListSeparator) + os.Getenv("PATH")
	return &Process{
		Name: "epmd", Path: "/bin/sh", Args: []string{"-c", "exec epmd"}, LogFile: filepath.Join(dir, "logs", "epmd.log"), ready: listening(port),
		Env: []string{path, "ERL_EPMD_ADDRESS=127.0.0.1", "ERL_EPMD_PORT=" + strconv.Itoa(port)},
	}, nil
}

func nodeName(i int) string { return fmt.Sprintf("rabbit%d@localhost", i+1) }

func newRabbit(dir string, epmd *Process, i int, options Options, free *Ports) (*Rabbit, error) {
	path, err := Find("rabbitmq-server")
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("rabbitmq%d", i+1)
	home := filepath.Join(dir, name)
	ports := options.Rabbit
	ports = RabbitPorts{cmp.Or(ports.AMQP, free.Next()), cmp.Or(ports.Management, free.Next()), cmp.Or(ports.Metrics, free.Next())}
	r := &Rabbit{Ports: ports, Node: nodeName(i), Data: filepath.Join(home, "data"), Config: filepath.Join(home, "rabbitmq.conf")}
	r.Process = Process{
		Name: name, Path: path, LogFile: filepath.Join(dir, "logs", name+".log"),
		ready: func(ctx context.Context) error {
			return errors.Join(listening(ports.AMQP)(ctx), answering(r.ManagementURL()+"/api/vhosts")(ctx))
		},
		Env: append([]string{
			"HOME=" + home, "LANG=C.UTF-8", "RABBITMQ_NODENAME=" + r.Node, "RABBITMQ_DIST_PORT=" + strconv.Itoa(free.Next()),
			"RABBITMQ_MNESIA_BASE=" + r.Data, "RABBITMQ_LOG_BASE=" + home, "RABBITMQ_LOGS=-", "RABBITMQ_CONFIG_FILE=" + r.Config,
			"RABBITMQ_ENABLED_PLUGINS_FILE=" + filepath.Join(home, "plugins"), "RABBITMQ_CONF_ENV_FILE=" + filepath.Join(home, "none"),
			"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-kernel inet_dist_use_interface {127,0,0,1}", "ERL_CRASH_DUMP_SECONDS=0",
			// By default each node pins its threads to cores, as if it had the machine to itself.
			"RABBITMQ_SCHEDULER_BIND_TYPE=u",
			// Makes the start script exec the server, so that signals reach it.
			"RUNNING_UNDER_SYSTEMD=true",
		}, epmd.Env...),
	}
	config := []string{
		"listeners.tcp.default = " + Addr(ports.AMQP),
		"management.tcp.ip = 127.0.0.1", fmt.Sprint("management.tcp.port = ", ports.Management),
		"prometheus.tcp.ip = 127.0.0.1", fmt.Sprint("prometheus.tcp.port = ", ports.Metrics),
		"default_user = orderflow", "default_pass = orderflow",
		"max_message_size = 16777216", // the default from RabbitMQ 4 on
	}
	if options.Frugal {
		config = append(config, "log.console.level = warning", "log.default.level = warning")
		r.Env = append(r.Env, "ERL_FLAGS=+S 1 +SDio 2")
	}
	if options.RabbitNodes > 1 {
		config = append(config, "cluster_formation.peer_discovery_backend = classic_config")
		for peer := range options.RabbitNodes {
			config = append(config, fmt.Sprintf("cluster_formation.classic_config.nodes.%d = %s", peer+1, nodeName(peer)))
		}
	}
	cookie, err := sharedCookie(dir)
	return r, errors.Join(err,
		os.MkdirAll(home, 0o755),
		os.WriteFile(r.Config, []byte(strings.Join(config, "\n")+"\n"), 0o644),
		os.WriteFile(filepath.Join(home, "plugins"), []byte("[rabbitmq_management,rabbitmq_prometheus].\n"), 0o644),
		os.WriteFile(filepath.Join(home, ".erlang.cookie"), cookie, 0o600),
	)
}

// sharedCookie returns the secret by which the nodes under dir know each other.
func sharedCookie(dir string) ([]byte, error) {
	path := filepath.Join(dir, "erlang-cookie")
	if cookie, err := os.ReadFile(path); err == nil {
		return cookie, nil
	}
	cookie := []byte(rand.Text())
	return cookie, os.WriteFile(path, cookie, 0o600)
}

// URL is the node's AMQP URL, without a virtual host.
func (r *Rabbit) URL() string { return "amqp://orderflow:orderflow@" + Addr(r.Ports.AMQP) }

// ManagementURL includes the login.
func (r *Rabbit) ManagementURL() string {
	return "http://orderflow:orderflow@" + Addr(r.Ports.Management)
}

// Alarm raises or clears a real memory alarm, by moving the node's limit.
func (r *Rabbit) Alarm(raised bool) error {
	limit := "0.6"
	if raised {
		limit = "0.000001"
	}
	return r.run(filepath.Join(filepath.Dir(r.Path), "rabbitmqctl"), "set_vm_memory_high_watermark", limit)
}

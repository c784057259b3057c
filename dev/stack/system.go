package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"
)

// Logins for a system that listens on loopback only.
const (
	AdminToken  = "local-admin-token"
	OpsUser     = "admin"
	OpsPassword = "admin"
)

// CheapPasswords has the passwords that its session sets hashed once, on servers that allow it. They are no secret,
// and hashing one 4,096 times for each connection would be much of a test's work.
const CheapPasswords = "SELECT set_config(name, '1', false) FROM pg_settings WHERE name = 'scram_iterations'"

// System is the services, wired to a set of servers.
type System struct {
	Endpoints Endpoints
	// Name starts the name of each database and role.
	Name string
	// Template, if set, names the database that a service's is a copy of. A role of the same name owns its tables.
	Template func(service string) string
	// Superuser, if set, is a pool on Endpoints.Postgres. It spares Provision and Drop a connection of their own.
	Superuser *pgxpool.Pool
	// VHost is created if it is set. Otherwise the default one is used.
	VHost string
	// Bin holds the binaries, and Logs receives their output.
	Bin, Logs string
	// Env is given to every service, and overrides the local logins.
	Env []string
	// Programs are those that ops is told of, and that Names lists.
	Programs []Entry
	// PortsOf, if set, chooses the ports of each service's first replica.
	PortsOf func(Entry) (public, admin int)

	replicas []*Service
	ports    Ports
	hasVHost bool
}

// Service is one replica.
type Service struct {
	Process
	URL, AdminURL string
	of            string
	index         int
}

// Provision creates the virtual host, and a database with its own role for each of the services.
func (s *System) Provision(ctx context.Context, services ...string) error {
	for _, service := range services {
		if s.Program(service).Standalone {
			continue
		}
		var inRole, template string
		if s.Template != nil {
			inRole, template = " IN ROLE "+s.Template(service), " STRATEGY FILE_COPY TEMPLATE "+s.Template(service)
		}
		if err := s.asSuperuser(ctx,
			CheapPasswords,
			fmt.Sprintf("CREATE ROLE %[1]s LOGIN PASSWORD '%[1]s'", s.Database(service))+inRole,
			fmt.Sprintf("CREATE DATABASE %[1]s OWNER %[1]s", s.Database(service))+template,
			fmt.Sprintf("REVOKE ALL ON DATABASE %s FROM PUBLIC", s.Database(service)),
		); err != nil {
			return err
		}
	}
	if s.VHost == "" || s.hasVHost {
		return nil
	}
	err := Call(ctx, http.MethodPut, s.Endpoints.Management+"/api/vhosts/"+s.VHost, nil)
	s.hasVHost = err == nil
	return err
}

func (s *System) asSuperuser(ctx context.Context, statements ...string) error {
	if s.Superuser == nil {
		return execSQL(ctx, s.Endpoints.Postgres, statements...)
	}
	return s.Superuser.AcquireFunc(ctx, func(conn *pgxpool.Conn) error { return execEach(ctx, conn.Conn(), statements) })
}

// Empty gives each of the services a new database.
func (s *System) Empty(ctx context.Context, services ...string) error {
	var statements []string
	for _, service := range services {
		statements = append(statements, "DROP DATABASE IF EXISTS "+s.Database(service)+" WITH (FORCE)")
	}
	return cmp.Or(s.asSuperuser(ctx, statements...), s.Provision(ctx, services...))
}

// Drop deletes what Provision created.
func (s *System) Drop(ctx context.Context, services ...string) error {
	var statements []string
	for _, service := range services {
		statements = append(statements, "DROP DATABASE IF EXISTS "+s.Database(service)+" WITH (FORCE)", "DROP DATABASE IF EXISTS "+s.Database(service)+"_backup",
			"DROP ROLE IF EXISTS "+s.Database(service))
	}
	err := s.asSuperuser(ctx, statements...)
	if s.VHost == "" {
		return err
	}
	return errors.Join(err, Call(ctx, http.MethodDelete, s.Endpoints.Management+"/api/vhosts/"+s.VHost, nil))
}

// Database names a service's database, and its role too.
func (s *System) Database(service string) string {
	return s.Name + "_" + strings.ReplaceAll(service, "-", "_")
}

// DatabaseURL logs in to a service's database as its own role.
func (s *System) DatabaseURL(service string) string {
	u, _ := url.Parse(s.Endpoints.Postgres)
	u.User, u.Path = url.UserPassword(s.Database(service), s.Database(service)), s.Database(service)
	return u.String()
}

// AMQPURL lists every node.
func (s *System) AMQPURL() string {
	var urls []string
	for _, node := range s.Endpoints.AMQP {
		urls = append(urls, strings.TrimSuffix(node, "/")+"/"+s.VHost)
	}
	return strings.Join(urls, ",")
}

// Service returns a service's first replica.
func (s *System) Service(name string) *Service { return s.Replica(name, 0) }

// Replica returns a replica, which is not started the first time it is asked for. Ops is pointed at the
// other services' replicas of the same index.
func (s *System) Replica(name string, index int) *Service {
	if i := slices.IndexFunc(s.replicas, func(r *Service) bool { return r.of == name && r.index == index }); i >= 0 {
		return s.replicas[i]
	}
	public, admin := s.ports.Next(), s.ports.Next()
	var watched []string
	for _, entry := range s.Programs {
		if entry.Name == name && s.PortsOf != nil && index == 0 {
			public, admin = s.PortsOf(entry)
		}
		if entry.Standalone {
			continue
		}
		if name == "ops" && entry.Name != name {
			watched = append(watched, entry.Name+"="+s.Replica(entry.Name, index).AdminURL)
		}
	}
	r := &Service{URL: "http://" + Addr(public), AdminURL: "http://" + Addr(admin), of: name, index: index}
	s.replicas = append(s.replicas, r) // before its callees, which may call it back
	label := name
	if index > 0 {
		label = fmt.Sprint(name, "-", index+1)
	}
	r.Process = Process{
		Name: label, Path: filepath.Join(s.Bin, name), LogFile: filepath.Join(s.Logs, label+".log"), ready: answering(r.AdminURL + "/readyz"),
		Env: slices.Concat(
			[]string{"ADMIN_TOKEN=" + AdminToken, "OPS_USERS=" + OpsUser + ":" + OpsPassword},
			[]string{"SMTP_URL=" + s.Endpoints.SMTP, "RABBITMQ_HTTP_URL=" + s.Endpoints.Management},
			s.settingsOf(name, index),
			s.Env,
			[]string{"DATABASE_URL=" + s.DatabaseURL(name), "MIGRATION_DATABASE_URL=", "AMQP_URL=" + s.AMQPURL()},
			[]string{"HTTP_ADDR=" + Addr(public), "ADMIN_ADDR=" + Addr(admin), "OPS_SERVICES=" + strings.Join(watched, ",")},
		),
	}
	if s.Program(name).Standalone {
		r.ready = listening(public)
	}
	return r
}

// settingsOf gives a replica the manifest's settings, and points it at the services that it calls.
// A standalone program has only one replica.
func (s *System) settingsOf(name string, index int) (env []string) {
	for setting, value := range s.Program(name).Env {
		env = append(env, setting+"="+value)
	}
	for setting, callee := range s.Program(name).Calls {
		replica := index
		if s.Program(callee).Standalone {
			replica = 0
		}
		env = append(env, setting+"="+s.Replica(callee, replica).URL)
	}
	return env
}

// Replicas lists those that have been asked for.
func (s *System) Replicas() []*Service { return s.replicas }

// Start starts the first replica of each named service, and waits until all are ready.
func (s *System) Start(ctx context.Context, services ...string) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, name := range services {
		replica := s.Service(name)
		group.Go(func() error { return replica.Start(ctx) })
	}
	return group.Wait()
}

// Stop stops every replica.
func (s *System) Stop() {
	var stopping sync.WaitGroup
	for _, replica := range s.replicas {
		stopping.Go(replica.Stop)
	}
	stopping.Wait()
	s.ports.Release()
}

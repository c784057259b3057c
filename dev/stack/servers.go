package stack

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// Endpoints say where the servers are, however they were started.
type Endpoints struct {
	// Postgres is the URL of a role that can create roles and databases.
	Postgres string
	// AMQP has one URL for each node, without a virtual host.
	AMQP []string
	// Management is RabbitMQ's HTTP API, with a login.
	Management string
	SMTP       string
	Mailpit    string
}

// Options shape the private servers. A port left at 0 is picked, and then kept for as long as their data is.
type Options struct {
	PostgresPort          int
	SMTPPort, MailpitPort int
	PostgresSettings      []string
	// Rabbit applies to the first node.
	Rabbit      RabbitPorts
	RabbitNodes int
	// NoMail leaves Mailpit out.
	NoMail bool
	// Frugal has RabbitMQ run on one core and log only warnings, which leaves more of a small machine to the tests.
	Frugal bool
}

// Servers are private copies of those that the services need, listening on loopback only.
type Servers struct {
	Endpoints Endpoints
	Postgres  *Postgres
	Rabbits   []*Rabbit
	Mailpit   *Process
	epmd      *Process
	ports     Ports
}

// NewServers prepares servers that keep their data and logs under dir, an absolute path.
func NewServers(dir string, options Options) (s *Servers, err error) {
	s = &Servers{}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	s.ports.Remember(filepath.Join(dir, "ports"))
	if s.Postgres, err = NewPostgres(dir, cmp.Or(options.PostgresPort, s.ports.Next()), options.PostgresSettings...); err != nil {
		return nil, err
	}
	if s.epmd, err = newEpmd(dir, s.ports.Next()); err != nil {
		return nil, err
	}
	for i := range max(options.RabbitNodes, 1) {
		node, err := newRabbit(dir, s.epmd, i, options, &s.ports)
		if err != nil {
			return nil, err
		}
		s.Rabbits, s.Endpoints.AMQP = append(s.Rabbits, node), append(s.Endpoints.AMQP, node.URL())
		options.Rabbit = RabbitPorts{}
	}
	if !options.NoMail {
		if err := s.addMailpit(dir, options); err != nil {
			return nil, err
		}
	}
	s.Endpoints.Postgres, s.Endpoints.Management = s.Postgres.URL, s.Rabbits[0].ManagementURL()
	return s, s.ports.Save()
}

// Start starts whichever servers are not running, and waits for all. Call Stop even if it fails.
func (s *Servers) Start(ctx context.Context) error {
	if err := s.epmd.Start(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Postgres.Start(ctx) })
	if s.Mailpit != nil {
		group.Go(func() error { return s.Mailpit.Start(ctx) })
	}
	for _, node := range s.Rabbits {
		group.Go(func() error { return node.Start(ctx) })
	}
	return group.Wait()
}

// Stop shuts the servers down cleanly.
func (s *Servers) Stop() {
	var stopping sync.WaitGroup
	stopping.Go(s.Postgres.Stop)
	if s.Mailpit != nil {
		stopping.Go(s.Mailpit.Stop)
	}
	for _, node := range s.Rabbits {
		stopping.Go(node.Stop)
	}
	stopping.Wait()
	s.epmd.Stop()
	s.ports.Release()
}

// Discard stops the servers quickly and deletes their data. It leaves their logs.
func (s *Servers) Discard() {
	for _, node := range s.Rabbits {
		node.Kill()
		_ = os.RemoveAll(node.Data)
	}
	s.Stop()
	_ = os.RemoveAll(filepath.Dir(s.Postgres.Data))
}

// TempDir makes a folder for throwaway servers, which the account that PostgreSQL runs under can enter.
func TempDir(purpose string) (string, error) {
	return tempDirIn("", purpose)
}

// MemoryDir is like TempDir, but in memory if the machine has room there. Files are then made and deleted much faster.
func MemoryDir(purpose string) (string, error) {
	const memory, enough = "/dev/shm", 3 << 30
	var room syscall.Statfs_t
	if syscall.Statfs(memory, &room) != nil || room.Bavail*uint64(room.Bsize) < enough {
		return TempDir(purpose)
	}
	return tempDirIn(memory, purpose)
}

func tempDirIn(parent, purpose string) (string, error) {
	dir, err := os.MkdirTemp(parent, "orderflow-"+purpose+"-")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o755)
}

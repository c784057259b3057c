package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/postgres"
	"example.com/orderflow/pkg/loop"
)

const restartTries = 20

// Postgres is a private PostgreSQL server.
type Postgres struct {
	Process
	// URL is the superuser's.
	URL string
	// Data is the data folder.
	Data string
}

// NewPostgres prepares a server whose data is under dir. Settings are name=value pairs.
func NewPostgres(dir string, port int, settings ...string) (*Postgres, error) {
	path, err := Find("postgres")
	if err != nil {
		return nil, err
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil, err
	}
	p := &Postgres{URL: "postgres://postgres:postgres@" + Addr(port) + "/postgres?sslmode=disable"}
	p.Process = Process{
		Name: "postgres", Path: path, LogFile: filepath.Join(dir, "logs", "postgres.log"),
		Env:        []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C"}, // on macOS the server exits if it is given no locale
		stopSignal: syscall.SIGINT, ready: func(ctx context.Context) error { return execSQL(ctx, p.URL, "SELECT 1") },
	}
	home, err := p.Home(filepath.Join(dir, "postgres"))
	if err != nil {
		return nil, err
	}
	p.Data = filepath.Join(home, "data")
	p.Args = []string{"-D", p.Data, "-p", strconv.Itoa(port), "-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories="}
	for _, setting := range settings {
		p.Args = append(p.Args, "-c", setting)
	}
	if _, err := os.Stat(p.Data); err == nil {
		return p, nil
	}
	// Made under another name first, so that an interrupted start leaves nothing that looks like a database.
	password, fresh := filepath.Join(home, "password"), p.Data+".new"
	if err := errors.Join(os.RemoveAll(fresh), os.WriteFile(password, []byte("postgres"), 0o644)); err != nil {
		return nil, err
	}
	if err := p.run(filepath.Join(filepath.Dir(path), "initdb"), "-D", fresh, "-U", "postgres", "--pwfile", password,
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-sync"); err != nil {
		return nil, err
	}
	return p, os.Rename(fresh, p.Data)
}

// Home makes a folder for a program that refuses to run as root, and returns its real path. Under root the
// program runs as nobody; if nobody cannot reach dir, the folder goes to /var/tmp and dir links to it.
func (p *Process) Home(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil || os.Geteuid() != 0 {
		return dir, err
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return "", err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	p.user = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return "", err
	}
	if p.run("/bin/sh", "-c", `cd "$0"`, dir) != nil {
		link := dir
		if dir, err = os.MkdirTemp("/var/tmp", "orderflow-"+p.Name+"-"); err != nil {
			return "", err
		}
		if err := errors.Join(os.Remove(link), os.Symlink(dir, link)); err != nil {
			return "", err
		}
	}
	return dir, os.Chown(dir, uid, gid)
}

// Start tries a few times, because a killed server's backends hold its memory for a moment.
func (p *Postgres) Start(ctx context.Context) (err error) {
	for range restartTries {
		if err = p.Process.Start(ctx); err == nil || p.Running() || !loop.Sleep(ctx, 200*time.Millisecond) {
			break
		}
	}
	return err
}

func execSQL(ctx context.Context, url string, statements ...string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	return execEach(ctx, conn, statements)
}

func execEach(ctx context.Context, conn *pgx.Conn, statements []string) error {
	for _, statement := range statements {
		// A role or database that already exists is the normal case on every run but the first.
		if _, err := conn.Exec(ctx, statement); err != nil && !postgres.HasCode(err, pgerrcode.DuplicateObject, pgerrcode.DuplicateDatabase) {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

// Package stack runs the system without Docker: private copies of the servers, and the real service binaries.
package stack

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"example.com/orderflow/pkg/loop"
)

const (
	startTimeout = 3 * time.Minute
	stopTimeout  = 20 * time.Second
	probeEvery   = 100 * time.Millisecond
	logTail      = 2000
)

// Process is a program that can be started, stopped and started again.
type Process struct {
	Name string
	Path string
	Args []string
	// Env is the whole environment. A later entry overrides an earlier one.
	Env []string
	// LogFile receives the output, as does Echo if it is set.
	LogFile string
	Echo    io.Writer

	ready      func(context.Context) error
	user       *syscall.Credential
	stopSignal syscall.Signal

	mu     sync.Mutex
	pid    int
	exited chan struct{}
}

// Launch starts the program, unless it is running, and does not wait for it.
func (p *Process) Launch() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pid != 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(p.LogFile), 0o755); err != nil {
		return err
	}
	log, err := os.OpenFile(p.LogFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	cmd := p.command(p.Path, p.Args...)
	cmd.Stdout = log
	if p.Echo != nil {
		cmd.Stdout = io.MultiWriter(log, p.Echo)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		_ = log.Close()
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	exited := make(chan struct{})
	p.pid, p.exited = cmd.Process.Pid, exited
	go func() {
		_ = cmd.Wait()
		_ = log.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.pid = 0
		close(exited)
	}()
	return nil
}

// command gets a process group of its own, so that Ctrl-C reaches only us and we choose the order of stopping.
func (p *Process) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Env, cmd.Dir = p.Env, "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: p.user}
	dieWithParent(cmd.SysProcAttr)
	return cmd
}

// run runs a helper program to its end, with this process's user and environment.
func (p *Process) run(path string, args ...string) error {
	if output, err := p.command(path, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", filepath.Base(path), err, output)
	}
	return nil
}

// Start launches the program and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	if err := p.Launch(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := p.ready(ctx)
		if !p.Running() {
			return fmt.Errorf("%s exited. Its log, %s, ends:\n%s", p.Name, p.LogFile, p.LogTail())
		}
		if err == nil {
			return nil
		}
		if !loop.Sleep(ctx, probeEvery) {
			return fmt.Errorf("%s is not ready (%w): %w. Its log, %s, ends:\n%s", p.Name, ctx.Err(), err, p.LogFile, p.LogTail())
		}
	}
}

// PID is 0 unless the program is running.
func (p *Process) PID() int {
	pid, _ := p.current()
	return pid
}

// Running is also true while the program is paused.
func (p *Process) Running() bool { return p.PID() != 0 }

// Signal signals the program's process group, if it is running.
func (p *Process) Signal(signal syscall.Signal) {
	if pid := p.PID(); pid != 0 {
		_ = syscall.Kill(-pid, signal)
	}
}

// Stop asks the program to exit, and kills it if it takes too long.
func (p *Process) Stop() {
	if pid, exited := p.current(); pid != 0 {
		defer time.AfterFunc(stopTimeout, func() { _ = syscall.Kill(-pid, syscall.SIGKILL) }).Stop()
		_ = syscall.Kill(-pid, syscall.SIGCONT)
		_ = syscall.Kill(pid, cmp.Or(p.stopSignal, syscall.SIGTERM))
		<-exited
	}
}

// Kill sends SIGKILL and waits for the exit.
func (p *Process) Kill() {
	if pid, exited := p.current(); pid != 0 {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		<-exited
	}
}

// current returns both together, because another goroutine may start the program again as soon as it has exited.
func (p *Process) current() (pid int, exited <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pid, p.exited
}

// Log returns all the output so far.
func (p *Process) Log() string {
	log, _ := os.ReadFile(p.LogFile)
	return string(log)
}

// LogTail returns the last of the output.
func (p *Process) LogTail() string {
	log := p.Log()
	return log[max(0, len(log)-logTail):]
}

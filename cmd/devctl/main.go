// Command devctl is for developers: it runs the system without Docker, tests it under faults, and adds services.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"example.com/orderflow/dev/chaos/drill"
	"example.com/orderflow/dev/stack"
	"example.com/orderflow/internal/program"
)

type cli struct {
	Dev       devCommand       `cmd:"" help:"Run the system without Docker, until Ctrl-C."`
	New       newCommand       `cmd:"" help:"Add a service to the repository: new NAME --on EVENT, or new workflow NAME."`
	Init      initCommand      `cmd:"" help:"Make a repository of your own, which imports the libraries and has one service."`
	Upgrade   upgradeCommand   `cmd:"" help:"Replace this repository's copy of Orderflow with a newer checkout's."`
	Crashtest crashtestCommand `cmd:"" help:"Fail one flow at every boundary that it crosses, and check that it always ends the same."`
	Chaos     chaosCommand     `cmd:"" help:"Run load and faults on a private stack, and check that nothing was lost or doubled."`
	Install   installCommand   `cmd:"" help:"Install the servers and tools that are missing."`
	Which     whichCommand     `cmd:"" help:"Print the path of an installed server or tool."`

	Version kong.VersionFlag `help:"Print the version."`
}

func main() {
	if os.Getenv(drill.Switch) != "" {
		drill.Main()
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	command := kong.Parse(&cli{}, kong.Name("devctl"), kong.Description("Develop services with Orderflow."),
		kong.Vars{"version": "devctl " + program.Version()}, kong.BindTo(ctx, (*context.Context)(nil)))
	err := command.Run()
	stop()
	command.FatalIfErrorf(err)
}

type installCommand struct {
	Programs []string `arg:"" optional:"" help:"By default the servers that the system needs. A name that it does not know lists those that it does."`
	Pinned   bool     `help:"Take the project's own versions from conda-forge even if others are installed."`
}

func (c installCommand) Run(ctx context.Context) error {
	if len(c.Programs) == 0 {
		c.Programs = []string{"postgres", "rabbitmq-server"}
		m, err := stack.Manifest()
		if err != nil {
			return err
		}
		if m.Mail {
			c.Programs = append(c.Programs, "mailpit")
		}
	}
	return stack.Install(ctx, os.Stderr, c.Pinned, c.Programs...)
}

type whichCommand struct {
	Program string `arg:""`
}

func (c whichCommand) Run() error {
	path, err := stack.Find(c.Program)
	if err == nil {
		fmt.Println(path)
	}
	return err
}

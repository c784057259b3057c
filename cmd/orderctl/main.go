// Command orderctl is for operators. It speaks HTTP only: to the ops service, and to the Order API for imports.
package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"reflect"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"example.com/orderflow/internal/program"
	"example.com/orderflow/internal/text"
	"example.com/orderflow/pkg/web"
)

type cli struct {
	OpsURL   string           `name:"ops-url" env:"OPS_URL" default:"http://127.0.0.1:8083" help:"Where ops is."`
	User     string           `env:"OPS_USER" help:"Your name in OPS_USERS."`
	Password string           `env:"OPS_PASSWORD" help:"Your password. Prefer the variable: other users can see flags."`
	JSON     bool             `name:"json" help:"Print JSON."`
	Version  kong.VersionFlag `help:"Print the version."`

	Attention  attentionCommand  `cmd:"" help:"List all that needs a person, worst first."`
	Status     statusCommand     `cmd:"" help:"Show backlogs, queue depths and dead letters."`
	Trace      traceCommand      `cmd:"" help:"Show the journey of a message, or of all messages of an aggregate or a correlation id."`
	DLQ        dlqCommand        `cmd:"" name:"dlq" help:"Work with dead letters."`
	Stuck      stuckCommand      `cmd:"" help:"Work with parked outbox rows and jobs."`
	Jobs       jobsCommand       `cmd:"" help:"List the jobs that have not ended, and pause, run, cancel or abort them."`
	Schedules  schedulesCommand  `cmd:"" help:"List the schedules."`
	Workflows  workflowsCommand  `cmd:"" help:"List workflows, tell one's story, or settle its review."`
	Held       heldCommand       `cmd:"" help:"Work with the events that ordered subscribers are holding."`
	Unclaimed  unclaimedCommand  `cmd:"" help:"Work with the queues and bindings that no running service claims."`
	Reconcile  reconcileCommand  `cmd:"" help:"Find events that a subscriber is missing, and send them again."`
	Restores   restoresCommand   `cmd:"" help:"Work with the databases that have gone back in time."`
	Resend     resendCommand     `cmd:"" help:"Send past events to one queue."`
	Erase      eraseCommand      `cmd:"" help:"Remove one person's data from every service. Safe to run again."`
	Operations operationsCommand `cmd:"" help:"List the latest actions, or follow one to its end."`
	Audit      auditCommand      `cmd:"" help:"Show who replayed, discarded, re-sent or revealed what."`
	Tail       tailCommand       `cmd:"" help:"Watch events live. It may miss some, and affects no subscriber."`
	Import     importCommand     `cmd:"" help:"Post a JSON Lines file of orders. Safe to run again."`
}

// session is what every command is run with.
type session struct {
	ctx context.Context
	ops web.Client
	printer
}

func main() {
	if err := program.LoadSettingFiles("OPS_URL", "OPS_USER", "OPS_PASSWORD", "API_TOKEN"); err != nil {
		fail(err)
	}
	var flags cli
	command := kong.Parse(&flags, kong.Name("orderctl"), kong.Description("Operate Orderflow."),
		kong.Vars{"version": "orderctl " + program.Version()}, kong.TypeMapper(reflect.TypeFor[time.Time](), kong.MapperFunc(readMoment)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := command.Run(&session{ctx, web.Client{BaseURL: flags.OpsURL, Header: web.BasicAuth(flags.User, flags.Password)}, printer{flags.JSON}})
	stop()
	if err == nil {
		return
	}
	if command.Selected().Name == "import" { // which does not talk to ops
		fail(err)
	}
	if web.HasStatus(err, http.StatusUnauthorized) {
		err = errors.New("ops refused the login: set OPS_USER and OPS_PASSWORD to an entry of its OPS_USERS")
	} else if errors.As(err, new(*url.Error)) {
		err = fmt.Errorf("%w; is ops running, and is OPS_URL right?", err)
	}
	fail(err)
}

func fail(err error) {
	fmt.Fprintln(os.Stderr, "orderctl:", text.Inert(err.Error()))
	os.Exit(1)
}

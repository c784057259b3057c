// Command billing invoices tenants every month, chases those whose cards are declined, and tells each by webhook.
package main

import (
	"context"
	"embed"
	"io/fs"
	"net/netip"
	"net/url"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/orderflow/examples/billing/billing/internal/store"
	"example.com/orderflow/examples/checkout/cards"
	"example.com/orderflow/pkg/jobs"
	"example.com/orderflow/pkg/messaging"
	"example.com/orderflow/pkg/service"
	"example.com/orderflow/pkg/web/webhook"
	"example.com/orderflow/pkg/workflow"
)

//go:embed migrations
var files embed.FS

const exchange, queue = "invoice", "invoice-billing-queue"

type settings struct {
	ProviderURL     url.URL          `env:"PROVIDER_URL,notEmpty"`
	ProviderTimeout time.Duration    `env:"PROVIDER_TIMEOUT" envDefault:"10s"`
	ProviderSecrets []webhook.Secret `env:"PROVIDER_WEBHOOK_SECRETS,notEmpty"`
	Schedule        string           `env:"BILLING_SCHEDULE" envDefault:"@monthly"`
	DunningWaits    []time.Duration  `env:"DUNNING_WAITS" envDefault:"24h,72h,168h"`
	WebhookRate     int              `env:"WEBHOOK_RATE" envDefault:"10"`
	WebhookAllow    []netip.Prefix   `env:"WEBHOOK_ALLOW"`
}

// billing is what the routes and the jobs share.
type billing struct {
	queries  *store.Queries
	dunnings *workflow.Workflows[debt]
}

func main() {
	var s settings
	migrations, _ := fs.Sub(files, "migrations")
	service.Main(service.Spec{
		Name: "billing", Port: 8088, Migrations: migrations, Settings: &s,
		Exchange: exchange, Subscriptions: []messaging.Subscription{{Queue: queue, Exchange: exchange, Pattern: "invoice.#"}},
	}, func(app *service.App) error {
		b, err := newBilling(s, app.Pool, app.Jobs, app.Workflows)
		if err != nil {
			return err
		}
		app.Bus.Subscribe(queue, handlers()...)
		b.mount(app.Router, app.Keys)
		app.OpenRouter.Post("/webhooks/provider", webhook.Receive(app.Keys, s.ProviderSecrets, b.hearProvider))
		return nil
	})
}

func newBilling(s settings, pool *pgxpool.Pool, runner *jobs.Runner, host *workflow.Host) (b billing, err error) {
	b.queries = store.New(pool)
	provider := cards.Provider{URL: s.ProviderURL.String(), Timeout: s.ProviderTimeout}
	if b.dunnings, err = workflow.Serve(host, dunning(s.DunningWaits), chargeWith(provider)); err != nil {
		return b, err
	}
	paced := jobs.Options{AtOnce: 3, Rate: jobs.Rate{Count: s.WebhookRate, Per: time.Second}}
	runner.Handle(jobs.Do(b.raiseInvoices), webhook.Sender{Lookup: b.endpoint, Allow: s.WebhookAllow, Options: paced}.Kind())
	return b, runner.Schedule("invoices", s.Schedule, func(due time.Time) jobs.Job { return invoiceRun{Period: due} }, jobs.EachMissed())
}

func chargeWith(provider cards.Provider) workflow.Caller {
	return workflow.Do(func(ctx context.Context, a jobs.Attempt[charge]) (workflow.Message, error) {
		verdict, err := cards.Take(ctx, provider, a, a.Job.Charge, a.Job.Asked)
		if verdict.ID == "" {
			return declined{Why: verdict.Refusal}, err
		}
		return collected{ChargeID: verdict.ID}, err
	}, provider.Options())
}

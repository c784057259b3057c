package service

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"net"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/caarlos0/env/v11"
	"github.com/jackc/pgx/v5"

	"example.com/orderflow/internal/program"
	"example.com/orderflow/pkg/messaging"
)

// settings are those of every service. docs/settings.md explains them.
type settings struct {
	DatabaseURL          string        `env:"DATABASE_URL,notEmpty"`
	MigrationDatabaseURL string        `env:"MIGRATION_DATABASE_URL"`
	DurableStorage       bool          `env:"DATABASE_STORAGE_IS_DURABLE" envDefault:"false"`
	AutoMigrate          bool          `env:"AUTO_MIGRATE" envDefault:"true"`
	AMQPURL              string        `env:"AMQP_URL"`
	HTTPAddr             string        `env:"HTTP_ADDR"`
	AdminAddr            string        `env:"ADMIN_ADDR"`
	AdminToken           string        `env:"ADMIN_TOKEN"`
	APIToken             string        `env:"API_TOKEN"`
	APICallers           callers       `env:"API_CALLERS"`
	IdempotencyTTL       time.Duration `env:"IDEMPOTENCY_TTL" envDefault:"24h"`
	Topology             string        `env:"TOPOLOGY" envDefault:"classic"`
	DeclareTopology      bool          `env:"DECLARE_TOPOLOGY" envDefault:"true"`
	QueueMaxLength       int           `env:"QUEUE_MAX_LENGTH" envDefault:"0"`
	QueueTTL             time.Duration `env:"QUEUE_TTL" envDefault:"0s"`
	RetryDelays          retryDelays   `env:"RETRY_DELAYS" envDefault:"0s,10s,1m"`
	Prefetch             *int          `env:"PREFETCH"`
	PrefetchBytes        int           `env:"PREFETCH_BYTES" envDefault:"8388608"`
	HandlerTimeout       time.Duration `env:"HANDLER_TIMEOUT" envDefault:"15s"`
	OutboxRetention      retention     `env:"OUTBOX_RETENTION" envDefault:"168h"`
	InboxRetention       retention     `env:"INBOX_RETENTION" envDefault:"720h"`
	ShutdownDelay        time.Duration `env:"SHUTDOWN_DELAY" envDefault:"0s"`
	JobGrace             time.Duration `env:"JOB_GRACE" envDefault:"5s"`
	LogLevel             slog.Level    `env:"LOG_LEVEL" envDefault:"info"`
}

// parseEnv fills the struct that into points to, and names the variable behind each mistake.
func parseEnv(into any) error {
	err := env.ParseWithOptions(into, env.Options{FuncMap: map[reflect.Type]env.ParserFunc{
		reflect.TypeFor[time.Duration](): func(s string) (any, error) { return parseDuration(s) },
	}})
	var all env.AggregateError
	if !errors.As(err, &all) {
		return err
	}
	for i, err := range all.Errors {
		var bad env.ParseError
		if errors.As(err, &bad) {
			field, _ := reflect.TypeOf(into).Elem().FieldByName(bad.Name)
			name, _, _ := strings.Cut(field.Tag.Get("env"), ",")
			all.Errors[i] = fmt.Errorf("%s: %w", name, bad.Err)
		}
	}
	return errors.Join(all.Errors...)
}

func parseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.TrimSpace(s))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 0s, 500ms, 1m or 168h", s)
	}
	return d, nil
}

// retention is a duration, or "forever".
type retention time.Duration

func (r *retention) UnmarshalText(written []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(written)), "forever") {
		*r = retention(messaging.Forever)
		return nil
	}
	d, err := parseDuration(string(written))
	if err != nil {
		return fmt.Errorf(`%w, nor "forever"`, err)
	}
	*r = retention(d)
	return nil
}

// retryDelays is written as durations with commas, or as "none".
type retryDelays []time.Duration

func (r *retryDelays) UnmarshalText(written []byte) error {
	*r = nil
	if strings.EqualFold(strings.TrimSpace(string(written)), "none") {
		return nil
	}
	for part := range strings.SplitSeq(string(written), ",") {
		delay, err := parseDuration(part)
		if err != nil {
			return fmt.Errorf(`%w; for no retries, write "none" alone`, err)
		}
		*r = append(*r, delay)
	}
	return nil
}

// callers has each token's name. It is written as name:token with commas. A name may have two tokens while one is rotated.
type callers map[string]string

func (c *callers) UnmarshalText(written []byte) error {
	*c = callers{}
	for pair := range strings.SplitSeq(string(written), ",") {
		name, token, _ := strings.Cut(pair, ":")
		name, token = strings.TrimSpace(name), strings.TrimSpace(token)
		if name == "" || token == "" || (*c)[token] != "" {
			return errors.New("write name:token for each caller, with commas between them and no token twice")
		}
		(*c)[token] = name
	}
	return nil
}

// tokens has the name of each caller that may use the public API. If it is empty, anyone may.
func (s settings) tokens() map[string]string {
	all := map[string]string{}
	maps.Copy(all, s.APICallers)
	if s.APIToken != "" {
		all[s.APIToken] = ""
	}
	return all
}

// loadSettings names every setting that is missing or wrong.
func loadSettings(spec Spec) (settings, error) {
	s := settings{HTTPAddr: spec.httpAddr(), AdminAddr: spec.adminAddr()}
	err := errors.Join(loadFiles(spec), parseEnv(&s))
	if spec.Settings != nil {
		err = errors.Join(err, parseEnv(spec.Settings))
	}
	return s, errors.Join(err, s.validate(spec, fmt.Sprint(err)))
}

func loadFiles(spec Spec) error {
	names := []string{"OTEL_EXPORTER_OTLP_HEADERS"}
	for _, group := range []any{&settings{}, spec.Settings} {
		fields, _ := env.GetFieldParams(group)
		for _, field := range fields {
			names = append(names, field.Key)
		}
	}
	return program.LoadSettingFiles(names...)
}

// validate leaves out the settings that reported already names, since those have no value.
func (s settings) validate(spec Spec, reported string) error {
	var problems []error
	require := func(ok bool, problem string) {
		if name, _, _ := strings.Cut(problem, " "); !ok && !strings.Contains(reported, name) {
			problems = append(problems, errors.New(problem))
		}
	}
	_, _, err := net.SplitHostPort(s.HTTPAddr)
	require(err == nil, "HTTP_ADDR must be host:port")
	_, _, err = net.SplitHostPort(s.AdminAddr)
	require(err == nil, "ADMIN_ADDR must be host:port")
	_, err = pgx.ParseConfig(s.MigrationDatabaseURL)
	require(err == nil, "MIGRATION_DATABASE_URL must be a URL such as postgres://user:password@host:5432/database")
	require(s.AMQPURL != "" || !spec.usesBroker(), "AMQP_URL is required")
	require(slices.Contains([]string{"classic", "quorum"}, s.Topology), "TOPOLOGY must be classic or quorum")
	require(s.QueueMaxLength >= 0, "QUEUE_MAX_LENGTH must not be negative")
	require(s.QueueTTL == 0 || s.QueueTTL >= time.Millisecond, "QUEUE_TTL must be at least 1ms")
	require(s.Prefetch == nil || *s.Prefetch > 0 && *s.Prefetch <= math.MaxUint16, "PREFETCH must be from 1 to 65535")
	require(s.PrefetchBytes > 0, "PREFETCH_BYTES must be at least 1")
	require(s.HandlerTimeout > 0, "HANDLER_TIMEOUT must be above 0")
	require(s.IdempotencyTTL > 0, "IDEMPOTENCY_TTL must be above 0")
	require(s.APICallers[s.APIToken] == "", "API_CALLERS must not hold the token of API_TOKEN")
	require(s.JobGrace > 0, "JOB_GRACE must be above 0")
	require(s.OutboxRetention > 0, "OUTBOX_RETENTION must be above 0")
	keepsHistory := s.OutboxRetention == retention(messaging.Forever)
	require(s.InboxRetention > s.OutboxRetention || keepsHistory && s.InboxRetention > 0,
		"INBOX_RETENTION must be longer than OUTBOX_RETENTION, or a re-sent event could take effect twice")
	return errors.Join(problems...)
}

func (s settings) migrationURL() (setting, url string) {
	if s.MigrationDatabaseURL != "" {
		return "MIGRATION_DATABASE_URL", s.MigrationDatabaseURL
	}
	return "DATABASE_URL", s.DatabaseURL
}

func (s settings) messaging(spec Spec) messaging.Config {
	prefetch := 0 // each queue's own default
	if s.Prefetch != nil {
		prefetch = *s.Prefetch
	}
	return messaging.Config{
		Name: spec.Name, URL: s.AMQPURL, Exchange: spec.Exchange, Subscriptions: spec.Subscriptions,
		SendsTo: spec.SendsTo, OptionalEvents: spec.OptionalEvents, PublicFields: spec.PublicFields,
		Topology: messaging.Topology{
			Quorum: s.Topology == "quorum", MaxLength: s.QueueMaxLength, TTL: s.QueueTTL, Provisioned: !s.DeclareTopology,
		},
		RetryDelays: s.RetryDelays, NoRetries: len(s.RetryDelays) == 0,
		Prefetch: prefetch, PrefetchBytes: s.PrefetchBytes, HandlerTimeout: s.HandlerTimeout,
		OutboxRetention: time.Duration(s.OutboxRetention), InboxRetention: time.Duration(s.InboxRetention),
	}
}

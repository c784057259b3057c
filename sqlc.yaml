version: "2"
overrides:
  go:
    overrides:
      - {db_type: uuid, go_type: github.com/google/uuid.UUID}
      - {db_type: timestamptz, go_type: time.Time}
      - {db_type: timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
      - {db_type: pg_catalog.interval, go_type: time.Duration}
      - {column: orders.status, go_type: example.com/orderflow/pkg/events.Status}
sql:
  - engine: postgresql
    schema: db/migrations/messaging
    queries: db/queries/messaging
    gen:
      go:
        <<: &go
          package: store
          sql_package: pgx/v5
          omit_unused_structs: true
          emit_pointers_for_null_types: true
        out: pkg/messaging/internal/store
  - engine: postgresql
    schema: db/migrations/messaging
    queries: db/queries/idempotent
    gen:
      go: {<<: *go, out: pkg/web/idempotent/internal/store}
  - engine: postgresql
    schema: db/migrations/jobs
    queries: db/queries/jobs
    gen:
      go: {<<: *go, out: pkg/jobs/internal/store}
  - engine: postgresql
    schema: db/migrations/workflow
    queries: db/queries/workflow
    gen:
      go: {<<: *go, out: pkg/workflow/internal/store}
  - engine: postgresql
    schema: db/queries/server
    queries: db/queries/server
    gen:
      go: {<<: *go, out: internal/postgres/internal/store}
  - engine: postgresql
    schema: tests/outside/schema.sql
    queries: tests/outside/queries.sql
    gen:
      go: {<<: *go, out: tests/outside/store}
  - engine: postgresql
    schema: examples/checkout/inventory/migrations
    queries: examples/checkout/inventory/queries.sql
    gen:
      go: {<<: *go, out: examples/checkout/inventory/internal/store, emit_json_tags: true}
  - engine: postgresql
    schema: examples/checkout/payment/migrations
    queries: examples/checkout/payment/queries.sql
    gen:
      go: {<<: *go, out: examples/checkout/payment/internal/store, emit_json_tags: true}
  - engine: postgresql
    schema: examples/billing/billing/migrations
    queries: examples/billing/billing/queries.sql
    gen:
      go: {<<: *go, out: examples/billing/billing/internal/store, emit_json_tags: true, emit_empty_slices: true}
  - engine: postgresql
    schema: [db/migrations/messaging, db/migrations/order]
    queries: db/queries/order
    gen:
      go: {<<: *go, out: services/order/internal/store}
  - engine: postgresql
    schema: db/migrations/summary
    queries: db/queries/summary
    gen:
      go: {<<: *go, out: services/summary/internal/store}
  - engine: postgresql
    schema: db/migrations/notification
    queries: db/queries/notification
    gen:
      go: {<<: *go, out: services/notification/internal/store}
  - engine: postgresql
    schema: db/migrations/ops
    queries: db/queries/ops
    gen:
      go: {<<: *go, out: services/ops/internal/store}

groups:
  - name: orderflow
    rules:
      - alert: OutboxStuck
        expr: max by (service) (messaging_outbox_oldest_pending_age_seconds) > 60 or max by (service) (messaging_outbox_parked) > 0
        for: 2m
        annotations:
          summary: "{{ $labels.service }} has events that it cannot publish."
          runbook: docs/operations.md#outbox-stuck
      - alert: NoConsumer
        expr: max by (queue) (ops_queue_consumers) == 0
        for: 2m
        annotations:
          summary: "Nothing is consuming {{ $labels.queue }}."
          runbook: docs/operations.md#no-consumer
      - alert: ConsumerStalled
        expr: max by (queue) (messaging_consumer_stalled) > 0 or max by (queue) (messaging_consumer_oldest_unacked_age_seconds) > 600
        for: 1m
        annotations:
          summary: "The consumer of {{ $labels.queue }} holds messages that it does not finish."
          runbook: docs/operations.md#consumer-stalled
      - alert: DeadLettersWaiting
        expr: max by (reason) (ops_parked_messages) > 0
        for: 10m
        annotations:
          summary: "Dead letters are waiting: {{ $labels.reason }}."
          runbook: docs/operations.md#dead-letters-waiting
      - alert: RetryStorm
        expr: sum by (queue) (rate(messaging_retries_total[5m])) > 1
        for: 5m
        annotations:
          summary: "{{ $labels.queue }} is retrying more than one message a second."
          runbook: docs/operations.md#retry-storm
      - alert: GapFound
        expr: sum(increase(ops_gaps_found_total[30m])) > 0 or sum(increase(ops_gaps_abandoned_total[30m])) > 0
        annotations:
          summary: "Published events were missing from a subscriber."
          runbook: docs/operations.md#gap-found
      - alert: EmailsFailing
        expr: sum(increase(notification_emails_total{outcome="failed"}[30m])) > 0 or sum(rate(notification_emails_total{outcome="retry"}[5m])) > sum(rate(notification_emails_total{outcome="sent"}[5m]))
        for: 5m
        annotations:
          summary: "Emails are being refused, or cannot be sent."
          runbook: docs/operations.md#emails-failing
      - alert: ServiceDown
        # A service with no pods has no series at all, so this also looks for those that had one in the last week.
        expr: >-
          max by (service) (up{job="orderflow"}) == 0
          or max by (service) (last_over_time(up{job="orderflow"}[7d])) unless max by (service) (up{job="orderflow"})
        for: 2m
        annotations:
          summary: "No replica of {{ $labels.service }} answers."
          runbook: docs/operations.md#service-down
      - alert: DatabaseDown
        expr: max by (service) (service_database_up) == 0
        for: 1m
        annotations:
          summary: "{{ $labels.service }} cannot write to its database."
          runbook: docs/operations.md#database-or-broker-down
      - alert: BrokerDown
        expr: max(ops_broker_up) == 0
        for: 2m
        annotations:
          summary: "The broker does not answer, so nothing is known of the queues."
          runbook: docs/operations.md#database-or-broker-down
      - alert: JobsParked
        expr: max by (service, kind) (jobs_unfinished{standing="parked"}) > 0
        for: 5m
        annotations:
          summary: "{{ $labels.service }} has parked {{ $labels.kind }} jobs."
          runbook: docs/operations.md#jobs-parked
      - alert: WorkflowsInReview
        expr: max by (service, kind) (workflow_in_review) > 0
        for: 5m
        annotations:
          summary: "{{ $labels.service }} has {{ $labels.kind }} workflows that wait for a person."
          runbook: docs/operations.md#workflows-in-review
      - alert: JobsPaused
        expr: max by (service) (jobs_paused_destinations) > 0
        for: 30s
        annotations:
          summary: "{{ $labels.service }} has paused a destination that is down or refuses its login or sender. orderctl status has its answer."
          runbook: docs/operations.md#jobs-paused
      - alert: JobsLate
        expr: max by (service, kind) (jobs_oldest_due_age_seconds) > 300
        for: 2m
        annotations:
          summary: "{{ $labels.kind }} jobs of {{ $labels.service }} are due and not running."
          runbook: docs/operations.md#jobs-late
      - alert: JobsRetrying
        expr: max by (service, kind) (jobs_unfinished{standing="retrying"}) > 100
        for: 10m
        annotations:
          summary: "Many {{ $labels.kind }} jobs of {{ $labels.service }} are failing."
          runbook: docs/operations.md#jobs-retrying
      - alert: JobOutcomeUnknown
        expr: max by (service, kind) (jobs_unknown_outcomes) > 0
        for: 10m
        annotations:
          summary: "A {{ $labels.kind }} job of {{ $labels.service }} may have had an effect that nothing records."
          runbook: docs/operations.md#unknown-outcomes
      - alert: EventsHeld
        expr: max by (queue) (messaging_held_oldest_age_seconds) > 300
        for: 2m
        annotations:
          summary: "Events of {{ $labels.queue }} wait for an earlier one."
          runbook: docs/operations.md#events-held
      - alert: ReconciliationBehind
        expr: max(ops_reconcile_lag_seconds) > 600 or max(ops_open_events_oldest_age_seconds) > 900
        for: 2m
        annotations:
          summary: "Published events are not known to have arrived."
          runbook: docs/operations.md#reconciliation-behind
      - alert: DatabaseRestored
        expr: max(ops_restore_open) > 0 or sum(increase(ops_restores_noticed_total[30m])) > 0
        annotations:
          summary: "A service's database has gone back in time. orderctl restores says what it has forgotten."
          runbook: docs/operations.md#database-restored

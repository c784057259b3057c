groups:
  # These are the items of orderctl attention, once they have lasted. The label "of" is the service.
  - name: attention
    rules:
      - alert: RequestsFailing
        expr: max by (of) (ops_attention{kind="failing_requests"}) > 0
        for: 1m
        annotations:
          summary: "{{ $labels.of }} is failing its requests. orderctl attention says why."
          runbook: docs/operations.md#requests-failing
      - alert: OldSnapshot
        expr: max by (of) (ops_attention{kind="old_snapshot"}) > 0
        for: 10m
        annotations:
          summary: "An old snapshot keeps the database of {{ $labels.of }} from removing dead rows."
          runbook: docs/operations.md#old-snapshot
      - alert: OutboxStuck
        expr: max by (of) (ops_attention{kind="outbox_stuck"}) > 0
        for: 2m
        annotations:
          summary: "{{ $labels.of }} has events that it cannot publish."
          runbook: docs/operations.md#outbox-stuck
      - alert: NoConsumer
        expr: max by (of) (ops_attention{kind="no_consumer"}) > 0
        for: 2m
        annotations:
          summary: "Nothing is consuming a queue of {{ $labels.of }}."
          runbook: docs/operations.md#no-consumer
      - alert: QueueNearLimit
        expr: max by (of) (ops_attention{kind="queue_near_limit"}) > 0
        for: 2m
        annotations:
          summary: "A queue of {{ $labels.of }} is nearly full."
          runbook: docs/operations.md#queue-near-its-limit
      - alert: ConsumerStalled
        expr: max by (of) (ops_attention{kind="backlog"}) > 0
        for: 1m
        annotations:
          summary: "A backlog of {{ $labels.of }} is not draining."
          runbook: docs/operations.md#consumer-stalled
      - alert: DeadLettersWaiting
        expr: max by (of) (ops_attention{kind="dead_letters"}) > 0
        for: 10m
        annotations:
          summary: "Dead letters are waiting."
          runbook: docs/operations.md#dead-letters-waiting
      - alert: ServiceUnreachable
        expr: max by (of) (ops_attention{kind=~"service_down|database_down"}) > 0
        for: 2m
        annotations:
          summary: "Ops cannot see {{ $labels.of }}."
          runbook: docs/operations.md#service-down
      - alert: BrokerDown
        expr: max by (of) (ops_attention{kind="broker_down"}) > 0
        for: 2m
        annotations:
          summary: "The broker does not answer, so nothing is known of the queues."
          runbook: docs/operations.md#database-or-broker-down
      - alert: JobsParked
        expr: max by (of) (ops_attention{kind="parked_jobs"}) > 0
        for: 5m
        annotations:
          summary: "{{ $labels.of }} has parked jobs."
          runbook: docs/operations.md#jobs-parked
      - alert: WorkflowsInReview
        expr: max by (of) (ops_attention{kind="review"}) > 0
        for: 5m
        annotations:
          summary: "{{ $labels.of }} has workflows that wait for a person."
          runbook: docs/operations.md#workflows-in-review
      - alert: JobsPaused
        expr: max by (of) (ops_attention{kind="paused"}) > 0
        for: 30s
        annotations:
          summary: "Jobs of {{ $labels.of }} are paused. orderctl attention says why."
          runbook: docs/operations.md#jobs-paused
      - alert: JobsLate
        expr: max by (of) (ops_attention{kind="late_jobs"}) > 0
        for: 2m
        annotations:
          summary: "Jobs of {{ $labels.of }} are due and not running."
          runbook: docs/operations.md#jobs-late
      - alert: JobsRetrying
        expr: max by (of) (ops_attention{kind="failing_jobs"}) > 0
        for: 5m
        annotations:
          summary: "Jobs of {{ $labels.of }} keep failing."
          runbook: docs/operations.md#jobs-retrying
      - alert: ScheduleOverdue
        expr: max by (of) (ops_attention{kind="schedule_overdue"}) > 0
        for: 2m
        annotations:
          summary: "A schedule of {{ $labels.of }} is overdue."
          runbook: docs/operations.md#schedule-overdue
      - alert: EventsHeld
        expr: max by (of) (ops_attention{kind="gap"}) > 0
        for: 5m
        annotations:
          summary: "Events for {{ $labels.of }} wait for an earlier one."
          runbook: docs/operations.md#events-held
      - alert: DatabaseRestored
        expr: max by (of) (ops_attention{kind="restored"}) > 0
        for: 0s
        annotations:
          summary: "The database of {{ $labels.of }} has gone back in time. orderctl restores says what it has forgotten."
          runbook: docs/operations.md#database-restored
      - alert: QueueUnclaimed
        expr: max by (of) (ops_attention{kind="unclaimed"}) > 0
        for: 10m
        annotations:
          summary: "The broker has a queue or a binding that no running service claims."
          runbook: docs/operations.md#removing-a-subscription
  # Ops cannot report that it is down itself, so these come from the services.
  - name: outages
    rules:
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
  # These are signs over time, which no single look can show.
  - name: trends
    rules:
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
      - alert: JobOutcomeUnknown
        expr: max by (service, kind) (jobs_unknown_outcomes) > 0
        for: 10m
        annotations:
          summary: "A {{ $labels.kind }} job of {{ $labels.service }} may have had an effect that nothing records."
          runbook: docs/operations.md#unknown-outcomes
      - alert: ReconciliationBehind
        expr: max(ops_reconcile_lag_seconds) > 600 or max(ops_open_events_oldest_age_seconds) > 900
        for: 2m
        annotations:
          summary: "Published events are not known to have arrived."
          runbook: docs/operations.md#reconciliation-behind

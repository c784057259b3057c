# Each series is healthy for 20 minutes and then is not. Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series: [{series: 'messaging_retries_total{queue="q"}', values: 0+10x20 200+600x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: RetryStorm}
      - eval_time: 35m
        alertname: RetryStorm
        exp_alerts:
          - exp_labels: {queue: q}
            exp_annotations: {summary: "q is retrying more than one message a second.", runbook: "docs/operations.md#retry-storm"}
  - interval: 1m
    input_series: [{series: 'ops_gaps_found_total', values: 0x20 3x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: GapFound}
      - eval_time: 35m
        alertname: GapFound
        exp_alerts:
          - exp_labels: {}
            exp_annotations: {summary: "Published events were missing from a subscriber.", runbook: "docs/operations.md#gap-found"}
  - interval: 1m
    input_series: [{series: 'notification_emails_total{outcome="failed"}', values: 0x20 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: EmailsFailing}
      - eval_time: 35m
        alertname: EmailsFailing
        exp_alerts:
          - exp_labels: {}
            exp_annotations: {summary: "Emails are being refused, or cannot be sent.", runbook: "docs/operations.md#emails-failing"}
  - interval: 1m
    input_series: [{series: 'up{job="orderflow",service="ops"}', values: 1x20 stale}]
    alert_rule_test:
      - {eval_time: 20m, alertname: ServiceDown}
      - eval_time: 35m
        alertname: ServiceDown
        exp_alerts:
          - exp_labels: {service: ops}
            exp_annotations: {summary: "No replica of ops answers.", runbook: "docs/operations.md#service-down"}
  - interval: 1m
    input_series: [{series: 'up{job="orderflow",service="ops"}', values: 1x20 0x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: ServiceDown}
      - eval_time: 35m
        alertname: ServiceDown
        exp_alerts:
          - exp_labels: {service: ops}
            exp_annotations: {summary: "No replica of ops answers.", runbook: "docs/operations.md#service-down"}
  - interval: 1m
    input_series: [{series: 'jobs_unknown_outcomes{service="s",kind="k"}', values: 0x20 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: JobOutcomeUnknown}
      - eval_time: 35m
        alertname: JobOutcomeUnknown
        exp_alerts:
          - exp_labels: {service: s, kind: k}
            exp_annotations: {summary: "A k job of s may have had an effect that nothing records.", runbook: "docs/operations.md#unknown-outcomes"}
  - interval: 1m
    input_series: [{series: 'ops_open_events_oldest_age_seconds{queue="q"}', values: 70x20 1000x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: ReconciliationBehind}
      - eval_time: 35m
        alertname: ReconciliationBehind
        exp_alerts:
          - exp_labels: {}
            exp_annotations: {summary: "Published events are not known to have arrived.", runbook: "docs/operations.md#reconciliation-behind"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="outbox_stuck",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: OutboxStuck}
      - eval_time: 35m
        alertname: OutboxStuck
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "s has events that it cannot publish.", runbook: "docs/operations.md#outbox-stuck"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="no_consumer",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: NoConsumer}
      - eval_time: 35m
        alertname: NoConsumer
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "Nothing is consuming a queue of s.", runbook: "docs/operations.md#no-consumer"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="queue_near_limit",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: QueueNearLimit}
      - eval_time: 35m
        alertname: QueueNearLimit
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "A queue of s is nearly full.", runbook: "docs/operations.md#queue-near-its-limit"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="backlog",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: ConsumerStalled}
      - eval_time: 35m
        alertname: ConsumerStalled
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "A backlog of s is not draining.", runbook: "docs/operations.md#consumer-stalled"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="dead_letters",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: DeadLettersWaiting}
      - eval_time: 35m
        alertname: DeadLettersWaiting
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "Dead letters are waiting.", runbook: "docs/operations.md#dead-letters-waiting"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="service_down",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: ServiceUnreachable}
      - eval_time: 35m
        alertname: ServiceUnreachable
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "Ops cannot see s.", runbook: "docs/operations.md#service-down"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="broker_down",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: BrokerDown}
      - eval_time: 35m
        alertname: BrokerDown
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "The broker does not answer, so nothing is known of the queues.", runbook: "docs/operations.md#database-or-broker-down"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="parked_jobs",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: JobsParked}
      - eval_time: 35m
        alertname: JobsParked
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "s has parked jobs.", runbook: "docs/operations.md#jobs-parked"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="review",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: WorkflowsInReview}
      - eval_time: 35m
        alertname: WorkflowsInReview
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "s has workflows that wait for a person.", runbook: "docs/operations.md#workflows-in-review"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="paused",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: JobsPaused}
      - eval_time: 35m
        alertname: JobsPaused
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "Jobs of s are paused. orderctl attention says why.", runbook: "docs/operations.md#jobs-paused"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="failing_requests",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: RequestsFailing}
      - eval_time: 35m
        alertname: RequestsFailing
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "s is failing its requests. orderctl attention says why.", runbook: "docs/operations.md#requests-failing"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="old_snapshot",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: OldSnapshot}
      - eval_time: 35m
        alertname: OldSnapshot
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "An old snapshot keeps the database of s from removing dead rows.", runbook: "docs/operations.md#old-snapshot"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="late_jobs",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: JobsLate}
      - eval_time: 35m
        alertname: JobsLate
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "Jobs of s are due and not running.", runbook: "docs/operations.md#jobs-late"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="failing_jobs",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: JobsRetrying}
      - eval_time: 35m
        alertname: JobsRetrying
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "Jobs of s keep failing.", runbook: "docs/operations.md#jobs-retrying"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="schedule_overdue",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: ScheduleOverdue}
      - eval_time: 35m
        alertname: ScheduleOverdue
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "A schedule of s is overdue.", runbook: "docs/operations.md#schedule-overdue"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="gap",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: EventsHeld}
      - eval_time: 35m
        alertname: EventsHeld
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "Events for s wait for an earlier one.", runbook: "docs/operations.md#events-held"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="restored",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: DatabaseRestored}
      - eval_time: 35m
        alertname: DatabaseRestored
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "The database of s has gone back in time. orderctl restores says what it has forgotten.", runbook: "docs/operations.md#database-restored"}
  - interval: 1m
    input_series: [{series: 'ops_attention{kind="unclaimed",of="s"}', values: _x21 1x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: QueueUnclaimed}
      - eval_time: 35m
        alertname: QueueUnclaimed
        exp_alerts:
          - exp_labels: {of: s}
            exp_annotations: {summary: "The broker has a queue or a binding that no running service claims.", runbook: "docs/operations.md#removing-a-subscription"}

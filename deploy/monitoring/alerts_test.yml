# Each series is healthy for 20 minutes and then is not. Run with: promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series: [{series: 'messaging_outbox_oldest_pending_age_seconds{service="order"}', values: 5x20 90x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: OutboxStuck}
      - eval_time: 35m
        alertname: OutboxStuck
        exp_alerts:
          - exp_labels: {service: order}
            exp_annotations: {summary: "order has events that it cannot publish.", runbook: "docs/operations.md#outbox-stuck"}
  - interval: 1m
    input_series: [{series: 'ops_queue_consumers{queue="q"}', values: 1x20 0x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: NoConsumer}
      - eval_time: 35m
        alertname: NoConsumer
        exp_alerts:
          - exp_labels: {queue: q}
            exp_annotations: {summary: "Nothing is consuming q.", runbook: "docs/operations.md#no-consumer"}
  - interval: 1m
    input_series: [{series: 'ops_parked_messages{reason="failed"}', values: 0x20 2x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: DeadLettersWaiting}
      - eval_time: 35m
        alertname: DeadLettersWaiting
        exp_alerts:
          - exp_labels: {reason: failed}
            exp_annotations: {summary: "Dead letters are waiting: failed.", runbook: "docs/operations.md#dead-letters-waiting"}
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
    input_series: [{series: 'up{job="orderflow",service="ops"}', values: 1x20 0x20}]
    alert_rule_test:
      - {eval_time: 20m, alertname: ServiceDown}
      - eval_time: 35m
        alertname: ServiceDown
        exp_alerts:
          - exp_labels: {service: ops}
            exp_annotations: {summary: "No replica of ops answers.", runbook: "docs/operations.md#service-down"}
  - interval: 1m
    input_series:
      - {series: 'messaging_consumer_stalled{queue="q"}', values: 0x20 1x20}
      - {series: 'messaging_consumer_oldest_unacked_age_seconds{queue="r"}', values: 5x20 60+60x20}
    alert_rule_test:
      - {eval_time: 20m, alertname: ConsumerStalled}
      - eval_time: 35m
        alertname: ConsumerStalled
        exp_alerts:
          - exp_labels: {queue: q}
            exp_annotations: {summary: "The consumer of q holds messages that it does not finish.", runbook: "docs/operations.md#consumer-stalled"}
          - exp_labels: {queue: r}
            exp_annotations: {summary: "The consumer of r holds messages that it does not finish.", runbook: "docs/operations.md#consumer-stalled"}

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Ready and unacked counts for each queue, and the broker's own rates.
  - job_name: rabbitmq
    metrics_path: /metrics/per-object
    static_configs:
      - {targets: ["rabbitmq:15692"]}

  - job_name: orderflow
    static_configs:
      - {targets: ["order:9080"], labels: {service: order}}
      - {targets: ["notification:9080"], labels: {service: notification}}
      - {targets: ["summary:9080"], labels: {service: summary}}
      - {targets: ["ops:9080"], labels: {service: ops}}

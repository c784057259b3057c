global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [/etc/prometheus/alerts.yml]

scrape_configs:
  # Each node reports only the queues that it leads.
  - job_name: rabbitmq
    metrics_path: /metrics/per-object
    static_configs:
      - {targets: ["rabbitmq:15692", "rabbitmq2:15692", "rabbitmq3:15692"]}

  - job_name: replicas
    relabel_configs:
      - {source_labels: [__meta_dns_name], target_label: service}
    dns_sd_configs:
      - type: A
        port: 9080
        names:
          - order
          - notification
          - summary
          - ops

  # A replica that stops leaves the DNS. This asks any one of each service, only so that "up" says when none is left.
  - job_name: orderflow
    metric_relabel_configs:
      - {source_labels: [__name__], regex: ".*", action: drop}
    static_configs:
      - {targets: ["order:9080"], labels: {service: order}}
      - {targets: ["notification:9080"], labels: {service: notification}}
      - {targets: ["summary:9080"], labels: {service: summary}}
      - {targets: ["ops:9080"], labels: {service: ops}}

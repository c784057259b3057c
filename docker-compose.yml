# The whole system on one machine. Ports and settings can be changed in .env: see .env.example.
# The passwords are for local use, which is why every port is published on 127.0.0.1 only.
name: orderflow

x-service: &service
  restart: unless-stopped
  # Keep this 5 seconds above JOB_GRACE.
  stop_grace_period: ${STOP_GRACE_PERIOD:-10s}
  depends_on:
    databases: {condition: service_completed_successfully}
    rabbitmq: {condition: service_healthy}

x-settings: &settings
  AMQP_URL: amqp://orderflow:orderflow@rabbitmq:5672/
  ADMIN_TOKEN: ${ADMIN_TOKEN:-local-admin-token}
  API_TOKEN:
  API_CALLERS:
  IDEMPOTENCY_TTL:
  AUTO_MIGRATE:
  TOPOLOGY:
  DECLARE_TOPOLOGY:
  QUEUE_MAX_LENGTH:
  QUEUE_TTL:
  RETRY_DELAYS:
  PREFETCH:
  PREFETCH_BYTES:
  HANDLER_TIMEOUT:
  OUTBOX_RETENTION:
  INBOX_RETENTION:
  JOB_GRACE:
  LOG_LEVEL:
  OTEL_EXPORTER_OTLP_ENDPOINT:
  OTEL_EXPORTER_OTLP_PROTOCOL:
  OTEL_EXPORTER_OTLP_HEADERS:
  OTEL_PROPAGATORS:
  OTEL_TRACES_SAMPLER:
  OTEL_TRACES_SAMPLER_ARG:

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    environment: {POSTGRES_PASSWORD: postgres}
    ports: ["127.0.0.1:${POSTGRES_PORT:-15432}:5432"]
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, because the first start runs a temporary server on the Unix socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 60

  # Gives each service a database and a role. It runs on every start, so a new service works on old data.
  databases:
    image: postgres:18
    depends_on:
      postgres: {condition: service_healthy}
    environment: {PGHOST: postgres, PGUSER: postgres, PGPASSWORD: postgres}
    volumes: ["./deploy/create-databases.sh:/create-databases.sh:ro"]
    entrypoint: [sh, /create-databases.sh]
    command: [order, notification, summary, ops]

  rabbitmq:
    image: rabbitmq:4.2-management
    restart: unless-stopped
    # RabbitMQ files its data under the host name. With a new one it would start empty.
    hostname: rabbitmq
    environment: {RABBITMQ_DEFAULT_USER: orderflow, RABBITMQ_DEFAULT_PASS: orderflow}
    ports: ["127.0.0.1:${AMQP_PORT:-5672}:5672", "127.0.0.1:${RABBITMQ_PORT:-15672}:15672"]
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      # Not rabbitmq-diagnostics: run as root, it can create the Erlang cookie first and lock the server out.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/5672"]
      interval: 3s
      retries: 60

  mailpit:
    image: axllent/mailpit:v1.30
    restart: unless-stopped
    environment: {MP_DATABASE: /data/mailpit.db, MP_MAX_MESSAGES: "0", MP_SMTP_DISABLE_RDNS: "true"}
    ports: ["127.0.0.1:${SMTP_PORT:-1025}:1025", "127.0.0.1:${MAILPIT_PORT:-8025}:8025"]
    volumes: ["mailpit:/data"]

  # Monitoring starts only with --profile monitoring: see docs/monitoring.md.
  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes: ["./deploy/monitoring:/etc/prometheus:ro"]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9900}:9090"]

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment: {GF_AUTH_ANONYMOUS_ENABLED: "true"}
    volumes:
      - ./deploy/monitoring/grafana/datasource.yml:/etc/grafana/provisioning/datasources/orderflow.yml:ro
      - ./deploy/monitoring/grafana/provider.yml:/etc/grafana/provisioning/dashboards/orderflow.yml:ro
      - ./deploy/monitoring/grafana/orderflow.json:/dashboards/orderflow.json:ro
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]

  jaeger:
    profiles: [monitoring]
    image: jaegertracing/jaeger:2.21.0
    ports: ["127.0.0.1:${JAEGER_PORT:-16686}:16686"]

  order:
    <<: *service
    build: {context: ., args: {SERVICE: order}}
    environment:
      <<: *settings
      DATABASE_URL: postgres://orderflow_order:orderflow_order@postgres/orderflow_order?sslmode=disable
    ports: ["127.0.0.1:${ORDER_PORT:-8080}:8080", "127.0.0.1:${ORDER_ADMIN_PORT:-9080}:9080"]

  notification:
    <<: *service
    build: {context: ., args: {SERVICE: notification}}
    environment:
      <<: *settings
      DATABASE_URL: postgres://orderflow_notification:orderflow_notification@postgres/orderflow_notification?sslmode=disable
      SMTP_URL: ${SMTP_URL:-smtp://mailpit:1025}
      MAIL_FROM:
      SMTP_CONNECTIONS:
      SMTP_HELLO:
    ports: ["127.0.0.1:${NOTIFICATION_PORT:-8081}:8080", "127.0.0.1:${NOTIFICATION_ADMIN_PORT:-9081}:9080"]

  summary:
    <<: *service
    build: {context: ., args: {SERVICE: summary}}
    environment:
      <<: *settings
      DATABASE_URL: postgres://orderflow_summary:orderflow_summary@postgres/orderflow_summary?sslmode=disable
    ports: ["127.0.0.1:${SUMMARY_PORT:-8082}:8080", "127.0.0.1:${SUMMARY_ADMIN_PORT:-9082}:9080"]

  ops:
    <<: *service
    build: {context: ., args: {SERVICE: ops}}
    environment:
      <<: *settings
      DATABASE_URL: postgres://orderflow_ops:orderflow_ops@postgres/orderflow_ops?sslmode=disable
      OPS_MANIFEST: /orderflow.yaml
      OPS_MORE_SERVICES:
      OPS_USERS: ${OPS_USERS:-admin:admin}
      OPS_VIEWERS:
      RABBITMQ_HTTP_URL: http://rabbitmq:15672
      RECONCILE_INTERVAL:
      RECONCILE_GRACE:
      PARKING_RETENTION:
      AUDIT_RETENTION:
    volumes: ["./orderflow.yaml:/orderflow.yaml:ro"]
    ports: ["127.0.0.1:${OPS_PORT:-8083}:8080", "127.0.0.1:${OPS_ADMIN_PORT:-9083}:9080"]

volumes:
  postgres:
  rabbitmq:
  mailpit:

# Adds the billing example to the system. make run EXAMPLE=billing does this:
#   docker compose -f docker-compose.yml -f examples/billing/compose.yml up --build
x-secret: &secret ${PROVIDER_WEBHOOK_SECRETS:-whsec_Zm9yIGxvY2FsIHVzZSBvbmx5IDAxMjM0NTY3}

services:
  billing-databases:
    image: postgres:18
    depends_on:
      databases: {condition: service_completed_successfully}
    environment: {PGHOST: postgres, PGUSER: postgres, PGPASSWORD: postgres}
    volumes: ["./deploy/create-databases.sh:/create-databases.sh:ro"]
    entrypoint: [sh, /create-databases.sh]
    command: [billing]

  ops:
    environment:
      OPS_MORE_SERVICES: billing=http://billing:9080,${OPS_MORE_SERVICES:-}

  billing:
    restart: unless-stopped
    stop_grace_period: ${STOP_GRACE_PERIOD:-10s}
    depends_on:
      billing-databases: {condition: service_completed_successfully}
      rabbitmq: {condition: service_healthy}
    build: {context: ., args: {SERVICE: billing, PACKAGES: ./examples/...}}
    environment:
      DATABASE_URL: postgres://orderflow_billing:orderflow_billing@postgres/orderflow_billing?sslmode=disable
      AMQP_URL: amqp://orderflow:orderflow@rabbitmq:5672/
      ADMIN_TOKEN: ${ADMIN_TOKEN:-local-admin-token}
      API_TOKEN:
      TOPOLOGY:
      QUEUE_MAX_LENGTH:
      QUEUE_TTL:
      JOB_GRACE:
      LOG_LEVEL:
      NO_PROXY: provider
      PROVIDER_URL: ${PROVIDER_URL:-http://provider:8080}
      PROVIDER_WEBHOOK_SECRETS: *secret
      BILLING_SCHEDULE:
      DUNNING_WAITS: ${DUNNING_WAITS:-5s,10s,20s}
      WEBHOOK_RATE:
      # Compose's own networks, where the tenant program is.
      WEBHOOK_ALLOW: ${WEBHOOK_ALLOW:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
    ports: ["127.0.0.1:${BILLING_PORT:-8088}:8080", "127.0.0.1:${BILLING_ADMIN_PORT:-9088}:9080"]

  provider:
    restart: unless-stopped
    build: {context: ., args: {SERVICE: provider, PACKAGES: ./examples/...}}
    environment: {MERCHANT_URL: "http://billing:8080", PROVIDER_WEBHOOK_SECRETS: *secret}
    ports: ["127.0.0.1:${PROVIDER_PORT:-8087}:8080"]

  tenant:
    restart: unless-stopped
    depends_on:
      billing: {condition: service_healthy}
    build: {context: ., args: {SERVICE: tenant, PACKAGES: ./examples/...}}
    environment:
      API_TOKEN:
      BILLING_URL: http://billing:8080
      PROVIDER_URL: http://provider:8080
      TENANT_URL: http://tenant:8080
    ports: ["127.0.0.1:${TENANT_PORT:-8089}:8080"]

# Adds the checkout example to the system. make run EXAMPLE=checkout does this:
#   docker compose -f docker-compose.yml -f examples/checkout/compose.yml up --build
x-service: &service
  restart: unless-stopped
  # Keep this 5 seconds above JOB_GRACE.
  stop_grace_period: ${STOP_GRACE_PERIOD:-10s}
  depends_on:
    checkout-databases: {condition: service_completed_successfully}
    rabbitmq: {condition: service_healthy}

x-settings: &settings
  AMQP_URL: amqp://orderflow:orderflow@rabbitmq:5672/
  ADMIN_TOKEN: ${ADMIN_TOKEN:-local-admin-token}
  API_TOKEN:
  API_CALLERS:
  IDEMPOTENCY_TTL:
  TOPOLOGY:
  QUEUE_MAX_LENGTH:
  QUEUE_TTL:
  RETRY_DELAYS:
  JOB_GRACE:
  LOG_LEVEL:
  NO_PROXY: provider
  OTEL_EXPORTER_OTLP_ENDPOINT:

services:
  checkout-databases:
    image: postgres:18
    depends_on:
      databases: {condition: service_completed_successfully}
    environment: {PGHOST: postgres, PGUSER: postgres, PGPASSWORD: postgres}
    volumes: ["./deploy/create-databases.sh:/create-databases.sh:ro"]
    entrypoint: [sh, /create-databases.sh]
    command: [checkout, inventory, payment]

  ops:
    environment:
      OPS_MORE_SERVICES: checkout=http://checkout:9080,inventory=http://inventory:9080,payment=http://payment:9080,${OPS_MORE_SERVICES:-}

  checkout:
    <<: *service
    build: {context: ., args: {SERVICE: checkout, PACKAGES: ./examples/checkout/...}}
    environment:
      <<: *settings
      DATABASE_URL: postgres://orderflow_checkout:orderflow_checkout@postgres/orderflow_checkout?sslmode=disable
      ORDER_URL: http://order:8080
      CHECKOUT_TIMEOUT:
    ports: ["127.0.0.1:${CHECKOUT_PORT:-8084}:8080", "127.0.0.1:${CHECKOUT_ADMIN_PORT:-9084}:9080"]

  inventory:
    <<: *service
    build: {context: ., args: {SERVICE: inventory, PACKAGES: ./examples/checkout/...}}
    environment:
      <<: *settings
      DATABASE_URL: postgres://orderflow_inventory:orderflow_inventory@postgres/orderflow_inventory?sslmode=disable
    ports: ["127.0.0.1:${INVENTORY_PORT:-8085}:8080", "127.0.0.1:${INVENTORY_ADMIN_PORT:-9085}:9080"]

  payment:
    <<: *service
    build: {context: ., args: {SERVICE: payment, PACKAGES: ./examples/checkout/...}}
    environment:
      <<: *settings
      DATABASE_URL: postgres://orderflow_payment:orderflow_payment@postgres/orderflow_payment?sslmode=disable
      PROVIDER_URL: ${PROVIDER_URL:-http://provider:8080}
      PROVIDER_TIMEOUT:
    ports: ["127.0.0.1:${PAYMENT_PORT:-8086}:8080", "127.0.0.1:${PAYMENT_ADMIN_PORT:-9086}:9080"]

  provider:
    restart: unless-stopped
    build: {context: ., args: {SERVICE: provider, PACKAGES: ./examples/checkout/...}}
    ports: ["127.0.0.1:${PROVIDER_PORT:-8087}:8080"]

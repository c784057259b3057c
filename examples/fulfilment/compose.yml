# Adds the fulfilment example to the system. make run EXAMPLE=fulfilment does this:
#   docker compose -f docker-compose.yml -f examples/fulfilment/compose.yml up --build
x-secret: &secret ${CARRIER_WEBHOOK_SECRET:-whsec_Zm9yIGxvY2FsIHVzZSBvbmx5IDAxMjM0NTY3}

services:
  fulfilment-databases:
    image: postgres:18
    depends_on:
      databases: {condition: service_completed_successfully}
    environment: {PGHOST: postgres, PGUSER: postgres, PGPASSWORD: postgres}
    volumes: ["./deploy/create-databases.sh:/create-databases.sh:ro"]
    entrypoint: [sh, /create-databases.sh]
    command: [fulfilment]

  ops:
    environment:
      OPS_MORE_SERVICES: fulfilment=http://fulfilment:9080,${OPS_MORE_SERVICES:-}

  fulfilment:
    restart: unless-stopped
    stop_grace_period: ${STOP_GRACE_PERIOD:-10s}
    depends_on:
      fulfilment-databases: {condition: service_completed_successfully}
      rabbitmq: {condition: service_healthy}
    build: {context: ., args: {SERVICE: fulfilment, PACKAGES: ./examples/fulfilment/...}}
    environment:
      DATABASE_URL: postgres://orderflow_fulfilment:orderflow_fulfilment@postgres/orderflow_fulfilment?sslmode=disable
      AMQP_URL: amqp://orderflow:orderflow@rabbitmq:5672/
      ADMIN_TOKEN: ${ADMIN_TOKEN:-local-admin-token}
      API_TOKEN:
      TOPOLOGY:
      QUEUE_MAX_LENGTH:
      QUEUE_TTL:
      JOB_GRACE:
      LOG_LEVEL:
      NO_PROXY: carrier
      ORDER_URL: http://order:8080
      CARRIER_URL: http://carrier:8080
      CARRIER_WEBHOOK_SECRET: *secret
      COLLECT_WITHIN:
    ports: ["127.0.0.1:${FULFILMENT_PORT:-8090}:8080", "127.0.0.1:${FULFILMENT_ADMIN_PORT:-9090}:9080"]

  carrier:
    restart: unless-stopped
    build: {context: ., args: {SERVICE: carrier, PACKAGES: ./examples/fulfilment/...}}
    environment: {MERCHANT_URL: "http://fulfilment:8080", CARRIER_WEBHOOK_SECRET: *secret}
    ports: ["127.0.0.1:${CARRIER_PORT:-8091}:8080"]

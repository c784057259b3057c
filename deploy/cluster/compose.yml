# Three RabbitMQ nodes, the quorum topology and two replicas of each service. From the top of the repository:
#
#   docker compose -f docker-compose.yml -f deploy/cluster/compose.yml up --build
#
# Replicas cannot share a published port, so Docker picks them: `docker compose -p orderflow-cluster port order 8080`.
name: orderflow-cluster

x-node: &node
  image: rabbitmq:4.2-management
  restart: unless-stopped
  environment:
    RABBITMQ_DEFAULT_USER: orderflow
    RABBITMQ_DEFAULT_PASS: orderflow
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: -setcookie local-cluster-cookie
    RABBITMQ_CTL_ERL_ARGS: -setcookie local-cluster-cookie
  healthcheck:
    test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/5672"]
    interval: 3s
    retries: 60

x-config: &config ./deploy/cluster/rabbitmq.conf:/etc/rabbitmq/conf.d/20-cluster.conf:ro

x-replicated: &replicated
  deploy: {replicas: 2}
  # A queue gets its replicas on the nodes that are there when it is first declared.
  depends_on:
    rabbitmq2: {condition: service_healthy}
    rabbitmq3: {condition: service_healthy}
  environment: &clustered
    TOPOLOGY: quorum
    AMQP_URL: amqp://orderflow:orderflow@rabbitmq/,amqp://orderflow:orderflow@rabbitmq2/,amqp://orderflow:orderflow@rabbitmq3/

volumes:
  rabbitmq2:
  rabbitmq3:

services:
  rabbitmq: {<<: *node, volumes: [*config]}
  rabbitmq2: {<<: *node, hostname: rabbitmq2, volumes: [*config, "rabbitmq2:/var/lib/rabbitmq"]}
  rabbitmq3: {<<: *node, hostname: rabbitmq3, volumes: [*config, "rabbitmq3:/var/lib/rabbitmq"]}
  prometheus:
    command: [--config.file=/cluster.yml]
    volumes: ["./deploy/cluster/prometheus.yml:/cluster.yml:ro"]
  ops:
    <<: *replicated
    ports: !override ["127.0.0.1::8080"]
    environment:
      <<: *clustered
      OPS_SERVICES: order=dns+http://order:9080,notification=dns+http://notification:9080,summary=dns+http://summary:9080
  order: {<<: *replicated, ports: !override ["127.0.0.1::8080"]}
  notification: {<<: *replicated, ports: !override ["127.0.0.1::8080"]}
  summary: {<<: *replicated, ports: !override ["127.0.0.1::8080"]}

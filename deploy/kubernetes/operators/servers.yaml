apiVersion: v1
kind: Namespace
metadata:
  name: orderflow-servers
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata:
  name: postgres
spec:
  imageName: ghcr.io/cloudnative-pg/postgresql:18-standard-trixie
  instances: 3
  storage: {size: 20Gi}
  postgresql:
    # A rolling restart runs three replicas of a service, with 8 connections each, and a few more for jobs.
    parameters: {max_connections: "200"}
    # Without this, a failover can lose commits whose events are already out.
    synchronous: {method: any, number: 1}
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata:
  name: rabbitmq
spec:
  # Without this, upgrading the operator upgrades the broker.
  image: rabbitmq:4.2.5-management
  replicas: 3
  persistence: {storage: 20Gi}

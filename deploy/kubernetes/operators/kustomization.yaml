# An example of the two servers, for clusters that run CloudNativePG and the RabbitMQ Cluster Operator.
# They answer at postgres-rw.orderflow-servers:5432 and rabbitmq.orderflow-servers:5672. Create the databases, roles
# and broker users there as docs/production.md says, and add backups.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: orderflow-servers
resources:
  - servers.yaml

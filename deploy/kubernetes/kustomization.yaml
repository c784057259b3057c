# The services, without their servers or their secrets. docs/production.md says what an overlay adds.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: orderflow
labels:
  - pairs: {app.kubernetes.io/part-of: orderflow}
    includeTemplates: true
configMapGenerator:
  - name: settings
    literals:
      - TOPOLOGY=quorum
      - AUTO_MIGRATE=false
      # terminationGracePeriodSeconds, in service/deployment.yaml, must cover these two and 4 seconds more.
      - SHUTDOWN_DELAY=10s
      - JOB_GRACE=5s
      - GOMEMLIMIT=192MiB
resources:
  - namespace.yaml
  - network.yaml
  - ops
  - order
  - notification
  - summary

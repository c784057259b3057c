apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
namePrefix: ops-
labels:
  - pairs: {app.kubernetes.io/name: "ops"}
    includeSelectors: true
images:
  - {name: service, newName: orderflow/ops, newTag: local}
patches:
  - target: {kind: Job}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "ops-migration"}
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "ops"}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: OPS_USERS_FILE, value: /secrets/own/OPS_USERS}}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: OPS_SERVICES
          value: order=dns+http://order-admin:9080,notification=dns+http://notification-admin:9080,summary=dns+http://summary-admin:9080
      # Once it has started, the console stays in reach while its database is down, which is when it is wanted.
      - {op: replace, path: /spec/template/spec/containers/0/readinessProbe/httpGet/path, value: /healthz}
      - op: add
        path: /spec/template/spec/containers/0/startupProbe
        value: {httpGet: {path: /servingz, port: admin}, periodSeconds: 3, timeoutSeconds: 3, failureThreshold: 1200}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
namePrefix: summary-
labels:
  - pairs: {app.kubernetes.io/name: "summary"}
    includeSelectors: true
images:
  - {name: service, newName: orderflow/summary, newTag: local}
patches:
  - target: {kind: Job}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "summary-migration"}
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "summary"}

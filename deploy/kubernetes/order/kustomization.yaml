apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
namePrefix: order-
labels:
  - pairs: {app.kubernetes.io/name: "order"}
    includeSelectors: true
images:
  - {name: service, newName: orderflow/order, newTag: local}
patches:
  - target: {kind: Job}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "order-migration"}
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "order"}

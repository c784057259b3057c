apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../service]
namePrefix: notification-
labels:
  - pairs: {app.kubernetes.io/name: "notification"}
    includeSelectors: true
images:
  - {name: service, newName: orderflow/notification, newTag: local}
patches:
  - target: {kind: Job}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "notification-migration"}
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: "notification"}
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: SMTP_URL_FILE, value: /secrets/own/SMTP_URL}}

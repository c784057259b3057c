# What every service has. Each one's own folder gives these their names, image and secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
  - migration.yaml
  - services.yaml

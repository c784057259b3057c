# Nothing that is not listed here reaches these pods.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: orderflow}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8080}]
    - ports: [{port: 9080}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: ops, app.kubernetes.io/component: api}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}

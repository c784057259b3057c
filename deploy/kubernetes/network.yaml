# Nothing that is not listed here reaches these pods. What they call, a sign-on provider included, is not limited.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: orderflow}
  policyTypes: [Ingress]
  ingress:
    # 4180 is that of a sign-on proxy, for when one is added to ops as a sidecar.
    - ports: [{port: 8080}, {port: 4180}]
    - ports: [{port: 9080}]
      from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: ops, app.kubernetes.io/component: api}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}

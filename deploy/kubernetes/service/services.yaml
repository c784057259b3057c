apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: {app.kubernetes.io/component: api}
  ports: [{name: http, port: 8080, targetPort: http}]
---
# An address for each replica, ready or not: ops has most to ask of one that is in trouble.
apiVersion: v1
kind: Service
metadata:
  name: admin
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/component: api}
  ports: [{name: admin, port: 9080, targetPort: admin}]

apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/component: api}
  template:
    metadata:
      labels: {app.kubernetes.io/component: api}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # SHUTDOWN_DELAY, JOB_GRACE, and the 4 seconds more that stopping may take.
      terminationGracePeriodSeconds: 25
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/component: api}
      containers:
        - name: service
          image: service
          ports:
            - {name: http, containerPort: 8080}
            - {name: admin, containerPort: 9080}
          envFrom:
            - configMapRef: {name: settings}
          env:
            - {name: DATABASE_URL_FILE, value: /secrets/own/DATABASE_URL}
            - {name: AMQP_URL_FILE, value: /secrets/own/AMQP_URL}
            - {name: ADMIN_TOKEN_FILE, value: /secrets/shared/ADMIN_TOKEN}
            - {name: API_TOKEN_FILE, value: /secrets/shared/API_TOKEN}
          # Not /readyz: the routes work while the broker is down, and it would take every pod out of service.
          readinessProbe:
            httpGet: {path: /servingz, port: admin}
            periodSeconds: 3
            timeoutSeconds: 3
          # Not /readyz: a restart cures no outage of the database or the broker.
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 10
            timeoutSeconds: 3
          # The benchmark's peaks: under 64 MiB with ordinary messages, and under 256 MiB with those of 1 MiB.
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 320Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: own, mountPath: /secrets/own, readOnly: true}
            - {name: shared, mountPath: /secrets/shared, readOnly: true}
      volumes:
        - name: own
          secret: {secretName: service, defaultMode: 0440}
        - name: shared
          secret: {secretName: orderflow, defaultMode: 0440}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/component: api}

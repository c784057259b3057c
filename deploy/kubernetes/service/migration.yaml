# New replicas are not ready until this has run, and the old ones serve meanwhile.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 4
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/component: migration}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: service
          args: [migrate]
          env:
            - {name: DATABASE_URL_FILE, value: /secrets/own/DATABASE_URL}
          resources:
            requests: {cpu: 50m, memory: 32Mi}
            limits: {memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: own, mountPath: /secrets/own, readOnly: true}
      volumes:
        - name: own
          secret: {secretName: service-migration, defaultMode: 0440}

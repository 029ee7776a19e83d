apiVersion: apps/v1
kind: Deployment
metadata:
  name: svc
spec:
  # Cluster DNS may cache for 30 s, and callers must find a new pod before an old one goes.
  minReadySeconds: 35
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {}
      containers:
        - name: remit
          image: remit
          args: [serve, $(PROGRAM)]
          env:
            - name: PROGRAM
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/name']"}
            - {name: REMIT_LISTEN, value: "0.0.0.0:50051"}
          envFrom:
            - configMapRef: {name: remit}
          ports:
            - {name: main, containerPort: 50051}
            - {name: metrics, containerPort: 9100}
          # The port opens once migrations are done.
          startupProbe:
            tcpSocket: {port: main}
            periodSeconds: 2
            failureThreshold: 300
          # Health includes the database, whose outage is no reason to restart a pod.
          livenessProbe:
            tcpSocket: {port: main}
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 3
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 20Gi}

# One server with its database on a volume. The image is that of deploy/Containerfile.
apiVersion: v1
kind: Service
metadata:
  name: tune-server
spec:
  selector: { app: tune-server }
  ports:
    - { name: grpc, port: 7070 }
    - { name: https, port: 7071 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tune-server
spec:
  serviceName: tune-server
  replicas: 1 # SQLite has one writer.
  selector:
    matchLabels: { app: tune-server }
  template:
    metadata:
      labels: { app: tune-server }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 7070
        runAsGroup: 7070
        fsGroup: 7070
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        # Add a --host for each name by which users reach the server from outside.
        - name: setup
          image: tunectl:latest
          imagePullPolicy: IfNotPresent
          command: [tune-server, --setup, "--listen=0.0.0.0:7070", --db=/data/tune.db, --host=tune-server]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
      containers:
        - name: server
          image: tunectl:latest
          imagePullPolicy: IfNotPresent
          command:
            [tune-server, "--listen=0.0.0.0:7070", "--http=0.0.0.0:7071", --db=/data/tune.db, --host=tune-server]
          ports:
            - { name: grpc, containerPort: 7070 }
            - { name: https, containerPort: 7071 }
          readinessProbe:
            tcpSocket: { port: grpc } # The kubelet's gRPC probe speaks no TLS.
          resources:
            requests: { cpu: "1", memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }

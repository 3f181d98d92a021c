# A worker on each node that has the label tunectl/worker=true. Keep other pods off those nodes, as
# with the taint below, since they would disturb the timing. Once the server runs:
#   for f in worker.token server.crt; do kubectl exec tune-server-0 -- cat /data/$f >$f; done
#   kubectl create secret generic tune-worker --from-file=worker.token --from-file=server.crt
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tune-worker
spec:
  selector:
    matchLabels: { app: tune-worker }
  template:
    metadata:
      labels: { app: tune-worker }
    spec:
      nodeSelector: { tunectl/worker: "true" }
      tolerations:
        - { key: tunectl/worker, operator: Exists, effect: NoSchedule }
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 7070
        runAsGroup: 7070
        fsGroup: 7070
        seccompProfile: { type: RuntimeDefault }
      containers:
        # It has no CPU limit, since throttling would be measured as the kernel's time.
        - name: worker
          image: tunectl:latest
          imagePullPolicy: IfNotPresent
          command:
            - tune-worker
            - --server=tune-server:7070
            - --node=$(NODE)
            - --token-file=/access/worker.token
            - --ca=/access/server.crt
          env:
            - name: NODE
              valueFrom:
                fieldRef: { fieldPath: spec.nodeName }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: access, mountPath: /access, readOnly: true }
            - { name: scratch, mountPath: /tmp }
      volumes:
        - name: access
          secret: { secretName: tune-worker, defaultMode: 288 } # 0440
        - name: scratch
          emptyDir: {}

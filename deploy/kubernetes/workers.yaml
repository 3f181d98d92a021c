# A worker on each node that has the label tunectl/worker=true. Keep other pods off those nodes, as
# with the taint below, since they would disturb the timing. Once the server runs:
#   for f in worker.token server.crt; do kubectl exec tune-server-0 -- cat /data/$f >$f; done
#   kubectl create secret generic tune-worker --from-file=worker.token --from-file=server.crt
# For stalls, each node needs `sysctl kernel.perf_event_paranoid=2` or less. The namespace must admit
# hostPath volumes, as at the Pod Security level `privileged`.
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
      initContainers:
        # Lets the worker's group read the node's energy counters, which are otherwise root's alone.
        - name: open-rapl
          image: tunectl:latest
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -ec
            - |
              for counter in /host/sys/class/powercap/intel-rapl:*/energy_uj; do
                [ -e "$counter" ] || continue
                chgrp 7070 "$counter"
                chmod g+r "$counter"
              done
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] } # Root owns the files, and is in the pod's group.
          volumeMounts:
            - { name: sys, mountPath: /host/sys }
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
            # The runtime hides the energy counters in the container's own /sys.
            - { name: TUNECTL_SYSFS, value: /host/sys }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # With it, containerd's seccomp profile lets perf events be opened. The worker is not root,
            # so it does not hold the capability, and counts only its own threads.
            capabilities: { drop: [ALL], add: [PERFMON] }
          volumeMounts:
            - { name: access, mountPath: /access, readOnly: true }
            - { name: scratch, mountPath: /tmp }
            - { name: sys, subPath: bus, mountPath: /host/sys/bus, readOnly: true }
            - { name: sys, subPath: class, mountPath: /host/sys/class, readOnly: true }
            - { name: sys, subPath: devices, mountPath: /host/sys/devices, readOnly: true }
      volumes:
        - name: access
          secret: { secretName: tune-worker, defaultMode: 288 } # 0440
        - name: scratch
          emptyDir: {}
        - name: sys
          hostPath: { path: /sys, type: Directory }

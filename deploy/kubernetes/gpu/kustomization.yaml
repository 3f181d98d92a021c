# The workers of ../workers.yaml, each with one GPU, on the nodes that have the label tunectl/worker=gpu:
#   kubectl kustomize --load-restrictor LoadRestrictionsNone deploy/kubernetes/gpu | kubectl apply -f -
# NVIDIA's device plugin brings the driver. NVRTC comes from the node's CUDA.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../workers.yaml]
nameSuffix: -gpu
labels:
  - { pairs: { app: tune-worker-gpu }, includeSelectors: true }
patches:
  - patch: |
      apiVersion: apps/v1
      kind: DaemonSet
      metadata:
        name: tune-worker
      spec:
        template:
          spec:
            nodeSelector: { tunectl/worker: gpu }
            tolerations:
              - { key: tunectl/worker, operator: Exists, effect: NoSchedule }
              - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
            containers:
              - name: worker
                resources:
                  limits: { nvidia.com/gpu: 1 }
                env:
                  - { name: NVIDIA_DRIVER_CAPABILITIES, value: "compute,utility" }
                volumeMounts:
                  - { name: cuda, mountPath: /usr/local/cuda, readOnly: true }
            volumes:
              - name: cuda
                hostPath: { path: /usr/local/cuda, type: Directory }

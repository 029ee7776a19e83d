# What all five programs share, in the form that the four gRPC services take.
# Each program's own folder names it, and patches what differs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, service.yaml, scaling.yaml]
labels:
  - pairs: {app.kubernetes.io/part-of: remit}
    includeSelectors: true

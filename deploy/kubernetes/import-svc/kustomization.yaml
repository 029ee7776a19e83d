apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../program]
namePrefix: import-
labels:
  - pairs: {app.kubernetes.io/name: import-svc}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: {secretRef: {name: import-svc}}
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 4Gi}}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../program]
namePrefix: payment-
labels:
  - pairs: {app.kubernetes.io/name: payment-svc}
    includeSelectors: true
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/envFrom/-
        value: {secretRef: {name: payment-svc}}

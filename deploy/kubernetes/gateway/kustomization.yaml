apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../program]
namePrefix: gateway-
labels:
  - pairs: {app.kubernetes.io/name: gateway}
    includeSelectors: true
patches:
  # Not /readyz: one service's outage would then take every route away.
  - target: {kind: Deployment}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/readinessProbe
        value: {httpGet: {path: /healthz, port: main}, periodSeconds: 3}
      - op: replace
        path: /spec/template/spec/containers/0/env/1
        value: {name: REMIT_LISTEN, value: "0.0.0.0:9000"}
      - op: replace
        path: /spec/template/spec/containers/0/ports/0/containerPort
        value: 9000
  - target: {kind: Service}
    patch: |
      - op: remove
        path: /spec/clusterIP
      - op: replace
        path: /spec/ports/0
        value: {name: http, port: 9000, targetPort: main}

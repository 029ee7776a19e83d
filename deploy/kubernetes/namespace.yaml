apiVersion: v1
kind: Namespace
metadata:
  name: remit
  labels:
    pod-security.kubernetes.io/enforce: restricted

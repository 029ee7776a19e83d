# No traffic reaches or leaves Remit's pods but what is allowed here.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: every-program
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: remit}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector: &monitoring
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: 9100}]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # Which program may call which is decided on the receiving side, below.
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/part-of: remit}
      ports: [{port: 50051}]
    - to:
        - namespaceSelector: *monitoring
      ports: [{port: 4318}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gateway}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 9000}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [auth-svc, payment-svc, disbursement-svc, import-svc]
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: gateway}
      ports: [{port: 50051}]
  # Postgres, wherever it is. Add your webhook receiver, mail server, rate feed and sign-in provider here.
  egress:
    - ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: import-to-disbursement
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: disbursement-svc}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: import-svc}
      ports: [{port: 50051}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: disbursement-to-payment
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: payment-svc}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: disbursement-svc}
      ports: [{port: 50051}]
---
# disbursement-svc collects the other services' events for the webhook endpoints.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: disbursement-to-auth-and-import
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [auth-svc, import-svc]
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: disbursement-svc}
      ports: [{port: 50051}]

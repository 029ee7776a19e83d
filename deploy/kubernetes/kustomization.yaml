# Remit without its databases. docs/deployment.md has the secrets to create first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: remit
resources:
  - namespace.yaml
  - network-policies.yaml
  - gateway
  - auth-svc
  - payment-svc
  - disbursement-svc
  - import-svc
images:
  - name: remit
    newName: registry.example.com/remit
    newTag: 0.1.0
# Settings for every program. Changing one rolls the pods.
configMapGenerator:
  - name: remit
    literals:
      - REMIT_LOG=info
      # What needs a second person, such as bank_files,bank_details. See docs/approvals.md.
      - REMIT_APPROVALS=
      - REMIT_METRICS_LISTEN=0.0.0.0:9100
      - REMIT_AUTH_ADDRESS=auth-svc:50051
      - REMIT_PAYMENT_ADDRESS=payment-svc:50051
      - REMIT_DISBURSEMENT_ADDRESS=disbursement-svc:50051
      - REMIT_IMPORT_ADDRESS=import-svc:50051

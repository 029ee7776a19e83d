global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # Each name resolves to all of that program's replicas.
  - job_name: remit
    dns_sd_configs:
      - names: [gateway, auth-svc, payment-svc, disbursement-svc, import-svc]
        type: A
        port: 9100
        refresh_interval: 15s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service

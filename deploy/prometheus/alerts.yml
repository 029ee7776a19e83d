# These expect the job `remit`, with each program's name in the label `service`.
groups:
  - name: remit-service
    rules:
      # A stopped container leaves DNS, and its `up` series goes with it.
      - record: remit:replicas:up
        expr: count by (service) (up{job="remit"} == 1)

      - alert: RemitServiceDown
        expr: |
          absent(remit:replicas:up{service="gateway"})
          or absent(remit:replicas:up{service="auth-svc"})
          or absent(remit:replicas:up{service="payment-svc"})
          or absent(remit:replicas:up{service="disbursement-svc"})
          or absent(remit:replicas:up{service="import-svc"})
        for: 2m
        labels: {severity: page}
        annotations: {summary: "No replica of {{ $labels.service }} answers"}

      - alert: RemitRequestsFailing
        expr: |
          sum by (service) (rate(remit_request_errors_total[5m]))
          / sum by (service) (rate(remit_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: page}
        annotations: {summary: "Over 1% of requests to {{ $labels.service }} fail"}

      - alert: RemitTransfersSlow
        expr: |
          histogram_quantile(0.99, sum by (le) (
            rate(remit_request_seconds_bucket{operation="/remit.payment.v1.Ledger/Transfer"}[5m])
          )) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: Over 1% of transfers take more than half a second}

  - name: remit-money
    rules:
      - alert: RemitRunOverdue
        expr: max(remit_run_overdue) == 1
        labels: {severity: page}
        annotations: {summary: The scheduled run was not done within its hour}

      # Zero means that there has been no run yet.
      - alert: RemitNoRecentRun
        expr: time() - (max(remit_last_successful_run_timestamp_seconds) > 0) > 26 * 3600
        labels: {severity: ticket}
        annotations: {summary: No run has succeeded for 26 hours}

      - alert: RemitPostingsStuck
        expr: max(remit_outbox_lag_seconds) > 300
        for: 5m
        labels: {severity: page}
        annotations: {summary: Disbursements are not reaching the ledger}

      - alert: RemitRateFeedFailing
        expr: max(remit_rate_feed_failing) == 1
        for: 6h
        labels: {severity: ticket}
        annotations: {summary: The rate feed has failed for six hours}

      - alert: RemitWebhooksStuck
        expr: max by (service) (remit_pending_events > 0 or remit_late_webhook_deliveries > 0)
        for: 1h
        labels: {severity: ticket}
        annotations: {summary: "Events from {{ $labels.service }} are not being acknowledged"}

      - alert: RemitSealingLags
        expr: min by (service) (remit_seal_lag_seconds) > 60
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "What {{ $labels.service }} writes is not being sealed"}

  # A counter first shows with its first count, which `increase` misses: hence each `unless`.
  - name: remit-imports
    rules:
      - alert: RemitImportFailed
        expr: |
          sum(
            remit_imports_failed_total unless remit_imports_failed_total offset 15m
            or increase(remit_imports_failed_total[15m])
          ) > 0
        labels: {severity: ticket}
        annotations: {summary: A file was refused as a whole}

      - record: remit:import_rows:increase15m
        expr: |
          sum by (kind, outcome) (
            remit_import_rows_total unless remit_import_rows_total offset 15m
            or increase(remit_import_rows_total[15m])
          )

      - alert: RemitRowsRejected
        expr: |
          sum by (kind) (remit:import_rows:increase15m{outcome="rejected"})
          / sum by (kind) (remit:import_rows:increase15m) > 0.05
        labels: {severity: ticket}
        annotations: {summary: "Over 5% of the rows of {{ $labels.kind }} were rejected"}

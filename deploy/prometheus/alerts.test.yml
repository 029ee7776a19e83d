# promtool test rules alerts.test.yml. Each alert is seen both quiet and firing.
rule_files: [alerts.yml]

tests:
  - name: a service is down when its last replica fails or disappears
    interval: 1m
    input_series:
      - {series: 'up{job="remit", service="gateway"}', values: 1x10}
      - {series: 'up{job="remit", service="auth-svc", instance="a"}', values: 0x10}
      - {series: 'up{job="remit", service="auth-svc", instance="b"}', values: 1x10}
      - {series: 'up{job="remit", service="payment-svc"}', values: 1x4 0x5}
      - {series: 'up{job="remit", service="disbursement-svc"}', values: 1x10}
      - {series: 'up{job="remit", service="import-svc"}', values: 1x4 stale}
    alert_rule_test:
      - {alertname: RemitServiceDown, eval_time: 6m}
      - alertname: RemitServiceDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: page, service: payment-svc}
            exp_annotations: {summary: No replica of payment-svc answers}
          - exp_labels: {severity: page, service: import-svc}
            exp_annotations: {summary: No replica of import-svc answers}

  - name: only the service above one percent of errors is named
    interval: 1m
    input_series:
      - {series: 'remit_requests_total{service="gateway"}', values: 0+1000x10}
      - {series: 'remit_request_errors_total{service="gateway"}', values: 0+5x10}
      - {series: 'remit_requests_total{service="payment-svc"}', values: 0+100x10}
      - {series: 'remit_request_errors_total{service="payment-svc"}', values: 0+5x10}
    alert_rule_test:
      - {alertname: RemitRequestsFailing, eval_time: 4m}
      - alertname: RemitRequestsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: page, service: payment-svc}
            exp_annotations: {summary: Over 1% of requests to payment-svc fail}

  - name: transfers become slow after twenty minutes
    interval: 1m
    input_series:
      - series: 'remit_request_seconds_bucket{operation="/remit.payment.v1.Ledger/Transfer", le="0.5"}'
        values: 0+100x20 2090+90x20
      - series: 'remit_request_seconds_bucket{operation="/remit.payment.v1.Ledger/Transfer", le="1"}'
        values: 0+100x41
      - series: 'remit_request_seconds_bucket{operation="/remit.payment.v1.Ledger/Transfer", le="+Inf"}'
        values: 0+100x41
    alert_rule_test:
      - {alertname: RemitTransfersSlow, eval_time: 20m}
      - alertname: RemitTransfersSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: Over 1% of transfers take more than half a second}

  - name: two replicas give one alert for an overdue run or a stuck outbox
    interval: 1m
    input_series:
      - {series: 'remit_run_overdue{instance="a"}', values: 0x4 1x10}
      - {series: 'remit_run_overdue{instance="b"}', values: 0x4 1x10}
      - {series: 'remit_outbox_lag_seconds{instance="a"}', values: 0+60x15}
      - {series: 'remit_outbox_lag_seconds{instance="b"}', values: 0+60x15}
    alert_rule_test:
      - {alertname: RemitRunOverdue, eval_time: 4m}
      - alertname: RemitRunOverdue
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: The scheduled run was not done within its hour}
      - {alertname: RemitPostingsStuck, eval_time: 10m}
      - alertname: RemitPostingsStuck
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: Disbursements are not reaching the ledger}

  - name: a stack that never ran is quiet, and one that stopped running is not
    interval: 1h
    input_series:
      - {series: remit_last_successful_run_timestamp_seconds, values: 0x29 108000x30}
    alert_rule_test:
      - {alertname: RemitNoRecentRun, eval_time: 29h}
      - {alertname: RemitNoRecentRun, eval_time: 55h}
      - alertname: RemitNoRecentRun
        eval_time: 57h
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: No run has succeeded for 26 hours}

  - name: the feed and webhooks get time to recover
    interval: 1m
    input_series:
      - {series: remit_rate_feed_failing, values: 1x400}
      - {series: 'remit_pending_events{service="import-svc"}', values: 3x70}
      - {series: 'remit_pending_events{service="payment-svc"}', values: 3x30 0 3x38}
    alert_rule_test:
      - {alertname: RemitRateFeedFailing, eval_time: 5h}
      - alertname: RemitRateFeedFailing
        eval_time: 6h10m
        exp_alerts:
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: The rate feed has failed for six hours}
      - {alertname: RemitWebhooksStuck, eval_time: 50m}
      - alertname: RemitWebhooksStuck
        eval_time: 65m
        exp_alerts:
          - exp_labels: {severity: ticket, service: import-svc}
            exp_annotations: {summary: Events from import-svc are not being acknowledged}

  - name: sealing lags once no replica of a service keeps up
    interval: 1m
    input_series:
      - {series: 'remit_seal_lag_seconds{service="payment-svc"}', values: 1x4 61+60x10}
      - {series: 'remit_seal_lag_seconds{service="auth-svc", instance="a"}', values: 61+60x15}
      - {series: 'remit_seal_lag_seconds{service="auth-svc", instance="b"}', values: 1x15}
    alert_rule_test:
      - {alertname: RemitSealingLags, eval_time: 8m}
      - alertname: RemitSealingLags
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: ticket, service: payment-svc}
            exp_annotations: {summary: What payment-svc writes is not being sealed}

  - name: the first bad file counts, and so does a later one
    interval: 1m
    input_series:
      - {series: remit_imports_failed_total, values: _x5 1x30 2x10}
      - {series: 'remit_import_rows_total{kind="orders", outcome="accepted"}', values: _x5 90x40}
      - {series: 'remit_import_rows_total{kind="orders", outcome="rejected"}', values: _x5 10x30 60x10}
      - {series: 'remit_import_rows_total{kind="refunds", outcome="accepted"}', values: _x5 99x40}
      - {series: 'remit_import_rows_total{kind="refunds", outcome="rejected"}', values: _x5 1x40}
    alert_rule_test:
      - alertname: RemitImportFailed
        eval_time: 6m
        exp_alerts: &failed
          - exp_labels: {severity: ticket}
            exp_annotations: {summary: A file was refused as a whole}
      - {alertname: RemitImportFailed, eval_time: 30m}
      - {alertname: RemitImportFailed, eval_time: 40m, exp_alerts: *failed}
      - alertname: RemitRowsRejected
        eval_time: 6m
        exp_alerts: &rejected
          - exp_labels: {severity: ticket, kind: orders}
            exp_annotations: {summary: Over 5% of the rows of orders were rejected}
      - {alertname: RemitRowsRejected, eval_time: 30m}
      - {alertname: RemitRowsRejected, eval_time: 40m, exp_alerts: *rejected}

# The nodes must be scraped as the job "tiffin".
groups:
  - name: tiffin
    rules:
      - alert: TiffinAbsent
        expr: absent(up{job="tiffin"} == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node answers. Nothing is tracked."

      - alert: TiffinNodeDown
        expr: up{job="tiffin"} == 0
        for: 3m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Check that the others have room for its clients."

      - alert: TiffinMetricsWithheld
        expr: tiffin_metrics_withheld == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is scraped at its public port, so no other alert can fire. Scrape its --metrics port."

      - alert: TiffinStoreAway
        expr: min by (store) (tiffin_store_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A node cannot reach the {{ $labels.store }} store. Its log has the error."

      - alert: TiffinJournalFull
        expr: sum(rate(tiffin_journal_dropped_fixes_total[5m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Fixes are turned away unacknowledged, as the journal does not keep up. Phones must send them again."

      - alert: TiffinJournalSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(tiffin_journal_commit_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Acknowledgements take over a second. Check the disk, or Kafka."

      - alert: TiffinArchiverAbsent
        expr: absent(tiffin_lease_held{lease="archive"} == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "No node archives. One needs the archive role, and the database."

      - alert: TiffinArchiveBehind
        expr: max(tiffin_archive_lag_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The archive is {{ $value | humanizeDuration }} behind. History gets slower until it catches up."

      - alert: TiffinArchiveStalled
        expr: max(tiffin_archive_lag_seconds) > 3600
        labels: {severity: critical}
        annotations:
          summary: "The archive is {{ $value | humanizeDuration }} behind. The journal keeps every fix meanwhile, until its disk is full."

      - alert: TiffinArchiveFailing
        expr: sum(rate(tiffin_archive_failures_total[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Archiving, trimming or tidying keeps failing. The archiver's log has the error."

      - alert: TiffinRelayAbsent
        expr: absent(tiffin_lease_held{lease="outbox"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No node relays order changes. One needs the orders role, and the database."

      - alert: TiffinOutboxBehind
        expr: max(tiffin_outbox_changes) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} order changes are waiting for Kafka."

      - alert: TiffinNodeFull
        expr: rate(tiffin_mqtt_disconnects_total{reason="server_full"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses connections. Add gateways, or raise --max-connections and the limit on open files."

      - alert: TiffinCallsFailing
        expr: sum(rate(tiffin_http_request_seconds_count{status=~"5.."}[5m])) / sum(rate(tiffin_http_request_seconds_count[5m])) > 0.02
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of API calls fail."

      - alert: TiffinOrdersShed
        expr: rate(tiffin_shed_calls_total{priority="orders"}[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses calls on the order path. Add nodes, or see whether a store is away."

      - alert: TiffinRefundOwed
        expr: max(tiffin_refund_oldest_seconds) > 86400
        labels: {severity: warning}
        annotations:
          summary: "A refund has been owed for over a day. The live map lists it."

      - alert: TiffinWebhooksGivenUp
        expr: max(tiffin_webhooks_queued{state="given_up"}) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} events have not reached your backend. Mend it, and have them sent again."

# For promtool test rules. Each alert is quiet one minute, and fires the next.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a healthy cluster raises nothing, not even while a lease changes hands
    interval: 1m
    input_series:
      - {series: 'up{job="tiffin",instance="a"}', values: 1x60}
      - {series: 'tiffin_store_up{store="live"}', values: 1x60}
      - {series: 'tiffin_lease_held{lease="archive",instance="a"}', values: 1x58 0 0}
      - {series: 'tiffin_lease_held{lease="archive",instance="b"}', values: 0x60}
      - {series: 'tiffin_lease_held{lease="outbox"}', values: 1x60}
      - {series: 'tiffin_archive_lag_seconds', values: 70x60}
      - {series: 'tiffin_archive_failures_total', values: 0x9 1x50}
      - {series: 'tiffin_outbox_changes', values: 20x60}
      - {series: 'tiffin_journal_dropped_fixes_total', values: 5x60}
      - {series: 'tiffin_journal_commit_seconds_bucket{le="0.016"}', values: 0+100x60}
      - {series: 'tiffin_journal_commit_seconds_bucket{le="+Inf"}', values: 0+100x60}
      - {series: 'tiffin_http_request_seconds_count{status="409"}', values: 0+100x60}
      - {series: 'tiffin_http_request_seconds_count{status="503"}', values: 0+1x60}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', exp_samples: []}

  - name: the last node stops at 10m
    interval: 1m
    input_series:
      - {series: 'up{job="tiffin",instance="a"}', values: 1x9 0x9}
    promql_expr_test:
      - {eval_time: 10m, expr: 'count(ALERTS{alertname="TiffinAbsent",alertstate="firing"})', exp_samples: []}
      - {eval_time: 11m, expr: 'count(ALERTS{alertname="TiffinAbsent",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: one node of two stops at 10m
    interval: 1m
    input_series:
      - {series: 'up{job="tiffin",instance="a"}', values: 1x9 0x9}
      - {series: 'up{job="tiffin",instance="b"}', values: 1x19}
    promql_expr_test:
      - {eval_time: 12m, expr: 'count(ALERTS{alertname="TiffinNodeDown",alertstate="firing"})', exp_samples: []}
      - {eval_time: 13m, expr: 'count(ALERTS{alertname="TiffinNodeDown",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: a node is scraped at its public port from 10m
    interval: 1m
    input_series:
      - {series: 'tiffin_metrics_withheld{instance="a"}', values: _x10 1x9}
    promql_expr_test:
      - {eval_time: 9m, expr: 'count(ALERTS{alertname="TiffinMetricsWithheld",alertstate="firing"})', exp_samples: []}
      - {eval_time: 10m, expr: 'count(ALERTS{alertname="TiffinMetricsWithheld",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: one node of two loses the journal at 10m
    interval: 1m
    input_series:
      - {series: 'tiffin_store_up{store="journal",instance="a"}', values: 1x9 0x9}
      - {series: 'tiffin_store_up{store="journal",instance="b"}', values: 1x19}
    promql_expr_test:
      - {eval_time: 10m, expr: 'count(ALERTS{alertname="TiffinStoreAway",alertstate="firing"})', exp_samples: []}
      - {eval_time: 11m, expr: 'count(ALERTS{alertname="TiffinStoreAway",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: fixes are first turned away at 10m
    interval: 1m
    input_series:
      - {series: 'tiffin_journal_dropped_fixes_total', values: 0x9 5x9}
    promql_expr_test:
      - {eval_time: 9m, expr: 'count(ALERTS{alertname="TiffinJournalFull",alertstate="firing"})', exp_samples: []}
      - {eval_time: 10m, expr: 'count(ALERTS{alertname="TiffinJournalFull",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: a tenth of the writes take over a second
    interval: 1m
    input_series:
      - {series: 'tiffin_journal_commit_seconds_bucket{le="1.024"}', values: 0+90x20}
      - {series: 'tiffin_journal_commit_seconds_bucket{le="2.048"}', values: 0+100x20}
      - {series: 'tiffin_journal_commit_seconds_bucket{le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - {eval_time: 10m, expr: 'count(ALERTS{alertname="TiffinJournalSlow",alertstate="firing"})', exp_samples: []}
      - {eval_time: 11m, expr: 'count(ALERTS{alertname="TiffinJournalSlow",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: the only archiver vanishes at 10m
    interval: 1m
    input_series:
      - {series: 'tiffin_lease_held{lease="archive"}', values: 1x9 stale}
      - {series: 'tiffin_lease_held{lease="outbox"}', values: 1x19}
    promql_expr_test:
      - {eval_time: 14m, expr: 'count(ALERTS{alertname="TiffinArchiverAbsent",alertstate="firing"})', exp_samples: []}
      - {eval_time: 15m, expr: 'count(ALERTS{alertname="TiffinArchiverAbsent",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: the archiver stands still from the start
    interval: 1m
    input_series:
      - {series: 'tiffin_archive_lag_seconds', values: 0+60x20}
    promql_expr_test:
      - {eval_time: 15m, expr: 'count(ALERTS{alertname="TiffinArchiveBehind",alertstate="firing"})', exp_samples: []}
      - {eval_time: 16m, expr: 'count(ALERTS{alertname="TiffinArchiveBehind",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: the archiver stands still for an hour
    interval: 1m
    input_series:
      - {series: 'tiffin_archive_lag_seconds', values: 0+60x70}
    promql_expr_test:
      - {eval_time: 60m, expr: 'count(ALERTS{alertname="TiffinArchiveStalled",alertstate="firing"})', exp_samples: []}
      - {eval_time: 61m, expr: 'count(ALERTS{alertname="TiffinArchiveStalled",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: trimming fails every minute, which the lag does not show
    interval: 1m
    input_series:
      - {series: 'tiffin_archive_failures_total', values: 0+1x40}
    promql_expr_test:
      - {eval_time: 30m, expr: 'count(ALERTS{alertname="TiffinArchiveFailing",alertstate="firing"})', exp_samples: []}
      - {eval_time: 31m, expr: 'count(ALERTS{alertname="TiffinArchiveFailing",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: the lease is lost at 10m, and nobody takes it
    interval: 1m
    input_series:
      - {series: 'tiffin_lease_held{lease="outbox"}', values: 1x9 0x9}
      - {series: 'tiffin_lease_held{lease="archive"}', values: 1x19}
    promql_expr_test:
      - {eval_time: 11m, expr: 'count(ALERTS{alertname="TiffinRelayAbsent",alertstate="firing"})', exp_samples: []}
      - {eval_time: 12m, expr: 'count(ALERTS{alertname="TiffinRelayAbsent",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: changes pile up
    interval: 1m
    input_series:
      - {series: 'tiffin_outbox_changes', values: 0+500x20}
    promql_expr_test:
      - {eval_time: 7m, expr: 'count(ALERTS{alertname="TiffinOutboxBehind",alertstate="firing"})', exp_samples: []}
      - {eval_time: 8m, expr: 'count(ALERTS{alertname="TiffinOutboxBehind",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: a node fills up at 10m
    interval: 1m
    input_series:
      - {series: 'tiffin_mqtt_disconnects_total{reason="server_full"}', values: 1x9 9x9}
      - {series: 'tiffin_mqtt_disconnects_total{reason="keep_alive"}', values: 0+9x19}
    promql_expr_test:
      - {eval_time: 9m, expr: 'count(ALERTS{alertname="TiffinNodeFull",alertstate="firing"})', exp_samples: []}
      - {eval_time: 10m, expr: 'count(ALERTS{alertname="TiffinNodeFull",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: a tenth of the calls fail
    interval: 1m
    input_series:
      - {series: 'tiffin_http_request_seconds_count{status="200"}', values: 0+90x20}
      - {series: 'tiffin_http_request_seconds_count{status="503"}', values: 0+10x20}
    promql_expr_test:
      - {eval_time: 5m, expr: 'count(ALERTS{alertname="TiffinCallsFailing",alertstate="firing"})', exp_samples: []}
      - {eval_time: 6m, expr: 'count(ALERTS{alertname="TiffinCallsFailing",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: browsing is shed all along, and orders from 10m
    interval: 1m
    input_series:
      - {series: 'tiffin_shed_calls_total{priority="orders"}', values: 0x9 9x9}
      - {series: 'tiffin_shed_calls_total{priority="browsing"}', values: 0+900x19}
    promql_expr_test:
      - {eval_time: 9m, expr: 'count(ALERTS{alertname="TiffinOrdersShed",alertstate="firing"})', exp_samples: []}
      - {eval_time: 10m, expr: 'count(ALERTS{alertname="TiffinOrdersShed",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: a refund turns a day old
    interval: 1m
    input_series:
      - {series: 'tiffin_refund_oldest_seconds', values: 86100+60x9}
    promql_expr_test:
      - {eval_time: 5m, expr: 'count(ALERTS{alertname="TiffinRefundOwed",alertstate="firing"})', exp_samples: []}
      - {eval_time: 6m, expr: 'count(ALERTS{alertname="TiffinRefundOwed",alertstate="firing"})', exp_samples: [{value: 1}]}

  - name: webhooks are given up at 5m
    interval: 1m
    input_series:
      - {series: 'tiffin_webhooks_queued{state="given_up"}', values: 0x4 3x4}
    promql_expr_test:
      - {eval_time: 4m, expr: 'count(ALERTS{alertname="TiffinWebhooksGivenUp",alertstate="firing"})', exp_samples: []}
      - {eval_time: 5m, expr: 'count(ALERTS{alertname="TiffinWebhooksGivenUp",alertstate="firing"})', exp_samples: [{value: 1}]}

# Unit tests of the alert rules: promtool test rules test/production/alerts.yaml
rule_files: [../../charts/tidewheel/files/alerts.yaml]

tests:
  - name: a new process makes a late change before its first scrape
    interval: 1m
    input_series:
      - series: process_start_time_seconds{namespace="tidewheel", job="tidewheel", instance="a"}
        values: 0x60
      - series: tidewheel_change_lateness_seconds_bucket{namespace="tidewheel", job="tidewheel", instance="a", le="30"}
        values: 0x60
      - series: tidewheel_change_lateness_seconds_bucket{namespace="tidewheel", job="tidewheel", instance="a", le="60"}
        values: 1x60
      - series: tidewheel_change_lateness_seconds_bucket{namespace="tidewheel", job="tidewheel", instance="a", le="+Inf"}
        values: 1x60
    alert_rule_test:
      - &late
        alertname: TidewheelChangesLate
        eval_time: 5m
        exp_alerts:
          - exp_labels: { namespace: tidewheel, severity: warning }
            exp_annotations:
              summary: One change in ten came more than 30 seconds late
              description: Look for restarts of the operator, and for a slow or throttling API server.
      - { alertname: TidewheelChangesLate, eval_time: 35m, exp_alerts: [] }

  - name: an old process makes a late change
    interval: 1m
    input_series:
      - series: process_start_time_seconds{namespace="tidewheel", job="tidewheel", instance="a"}
        values: -7200x60
      - series: tidewheel_change_lateness_seconds_bucket{namespace="tidewheel", job="tidewheel", instance="a", le="30"}
        values: 500x60
      - series: tidewheel_change_lateness_seconds_bucket{namespace="tidewheel", job="tidewheel", instance="a", le="60"}
        values: 500x2 501x57
      - series: tidewheel_change_lateness_seconds_bucket{namespace="tidewheel", job="tidewheel", instance="a", le="+Inf"}
        values: 500x2 501x57
    alert_rule_test:
      - { alertname: TidewheelChangesLate, eval_time: 2m, exp_alerts: [] }
      - *late

  - name: a failover is quiet, and an outage is not
    interval: 1m
    input_series:
      - series: leader_election_master_status{namespace="tidewheel", name="tidewheel", instance="a"}
        values: 1x4 stale
      - series: leader_election_master_status{namespace="tidewheel", name="tidewheel", instance="b"}
        values: 0x5 1x4 stale
    alert_rule_test:
      - { alertname: TidewheelHasNoLeader, eval_time: 8m, exp_alerts: [] }
      - alertname: TidewheelHasNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: { namespace: tidewheel, severity: critical }
            exp_annotations:
              summary: No replica of Tidewheel leads, so nothing is scaled
              description: Sleeping workloads will not wake. Check the operator's pods and their logs.

  - name: pods that start within ten minutes raise no alert, and pods that never start do
    interval: 1m
    input_series:
      - series: tidewheel_short_targets{namespace="tidewheel", instance="a"}
        values: 3x8 0x10 2x20
    alert_rule_test:
      - { alertname: TidewheelCapacityNotReady, eval_time: 15m, exp_alerts: [] }
      - alertname: TidewheelCapacityNotReady
        eval_time: 35m
        exp_alerts:
          - exp_labels: { namespace: tidewheel, severity: warning }
            exp_annotations:
              summary: 2 targets have fewer ready pods than their schedule asks for
              description: The schedule's CapacityReady condition names each target and its cause.

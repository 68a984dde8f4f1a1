groups:
  - name: tidewheel
    rules:
      - alert: TidewheelHasNoLeader
        expr: absent(leader_election_master_status{namespace="tidewheel", name="tidewheel"} == 1)
        for: 2m
        # absent() of a comparison returns no labels, and an AlertmanagerConfig matches only its own namespace's alerts.
        labels: { severity: critical, namespace: "tidewheel" }
        annotations:
          summary: No replica of Tidewheel leads, so nothing is scaled
          description: Sleeping workloads will not wake. Check the operator's pods and their logs.
      - alert: TidewheelTargetsOverdue
        expr: max by (namespace) (tidewheel_overdue_targets{namespace="tidewheel"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} targets are not at the size that the clock asks for"
          description: Their writes keep failing. "kubectl get tidewheel -A -o wide" shows the cause.
      - alert: TidewheelCannotWatch
        expr: max by (namespace) (tidewheel_watch_problems{namespace="tidewheel"}) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Tidewheel cannot read all of its schedules or workloads
          description: What it cannot see is not scaled or restored. Its /readyz names the cause.
      - alert: TidewheelChangesLate
        # A new process catches up before its first scrape, where increase() cannot see it, so all its changes count.
        expr: >-
          histogram_quantile(0.9, sum by (namespace, le) (
          (tidewheel_change_lateness_seconds_bucket{namespace="tidewheel"}
          and on (job, instance) time() - process_start_time_seconds{namespace="tidewheel"} < 1800)
          or increase(tidewheel_change_lateness_seconds_bucket{namespace="tidewheel"}[30m]))) > 30
        labels: { severity: warning }
        annotations:
          summary: One change in ten came more than 30 seconds late
          description: Look for restarts of the operator, and for a slow or throttling API server.
      - alert: TidewheelKeepsFailing
        expr: sum by (namespace, reason) (increase(tidewheel_failures_total{namespace="tidewheel"}[10m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations:
          summary: "Tidewheel keeps failing with {{ $labels.reason }}"
          description: The Warning events of the schedules name the targets.
      - alert: TidewheelTargetsContended
        expr: max by (namespace) (tidewheel_contended_targets{namespace="tidewheel"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Another writer keeps undoing the size of {{ $value }} targets"
          description: The schedule's Ready condition names it. Have it leave the size alone.
      - alert: TidewheelCapacityNotReady
        expr: max by (namespace) (tidewheel_short_targets{namespace="tidewheel"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} targets have fewer ready pods than their schedule asks for"
          description: The schedule's CapacityReady condition names each target and its cause.
      - alert: TidewheelSchedulesNotReady
        expr: max by (namespace, kind) (tidewheel_sources{namespace="tidewheel", ready="false"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} {{ $labels.kind }} objects are not ready"
          description: An invalid one opens no window, and wakes what it had put to sleep. "kubectl get tidewheel -A -o wide" shows the cause.

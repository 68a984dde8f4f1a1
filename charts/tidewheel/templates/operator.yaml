{{- /* With no timeZone, the operator repeats the check in time-zone.yaml, because an install with kubectl skips it. */}}
{{- $zone := .Values.timeZone | default (.Values.dryRun | ternary "UTC" "") }}
{{- $args := compact (list "run" (.Values.dryRun | ternary "--dry-run" "") (empty $zone | ternary "--assume-utc" "")) }}
{{- include "tidewheel.service" (dict "root" . "name" "tidewheel" "component" "operator" "lease" "tidewheel" "args" $args "timeZone" $zone "settings" .Values.operator) }}

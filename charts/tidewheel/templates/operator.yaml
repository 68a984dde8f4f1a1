{{- /* With no timeZone, the operator repeats the check in time-zone.yaml, because an install with kubectl skips it. */}}
{{- $zone := .Values.timeZone | default (.Values.dryRun | ternary "UTC" "") }}
{{- $args := compact (list "run" (.Values.dryRun | ternary "--dry-run" "") (empty $zone | ternary "--assume-utc" "")) }}
{{- $savingsLabels := dig "labels" (list "team") (.Values.savings | default dict) | join "," }}
{{- $args = append $args (empty (include "tidewheel.recordsSavings" .) | ternary "--no-savings" (print "--savings-labels=" $savingsLabels)) }}
{{- include "tidewheel.service" (dict "root" . "name" "tidewheel" "component" "operator" "lease" "tidewheel" "args" $args "timeZone" $zone "settings" .Values.operator) }}

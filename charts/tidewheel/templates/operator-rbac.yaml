{{- /* RBAC cannot limit this right to the waker's slices. So it is given only where it is needed, or where a policy does. */}}
{{- define "tidewheel.removesSlices" -}}
{{- $isConfined := and (include "tidewheel.admissionPolicyApiVersion" .) (has "Deny" .Values.fence.actions) }}
{{- if or (.Values.waker | default dict).enabled $isConfined }}true{{ end }}
{{- end }}

{{- define "tidewheel.namespacedRules" -}}
{{- range include "tidewheel.targetKinds" . | fromYamlArray }}
- apiGroups: [{{ quote .group }}]
  resources: [{{ quote .resource }}]
  verbs: [get, list, watch, patch]
{{- if ne .useScale "never" }}
- apiGroups: [{{ quote .group }}]
  resources: [{{ .resource }}/scale]
  verbs: [{{ if eq .useScale "always" }}get, {{ end }}patch]
{{- end }}
{{- end }}
- apiGroups: [tidewheel.dev]
  resources: [scalingschedules]
  verbs: [get, list, watch, patch]
- apiGroups: [tidewheel.dev]
  resources: [scalingschedules/status]
  verbs: [patch]
- apiGroups: [tidewheel.dev]
  resources: [scalingreports]
  verbs: [list, watch, create, update, delete]
- apiGroups: [tidewheel.dev]
  resources: [wakerecords]
  verbs: [list, watch, create, update, delete]
- apiGroups: [tidewheel.dev]
  resources: [wakerecords/status]
  verbs: [patch]
# It removes the slices of a waker that has died.
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch{{ if include "tidewheel.removesSlices" . }}, delete{{ end }}]
- apiGroups: [api.scaler.com]
  resources: [scalers]
  verbs: [get, list, watch, patch]
- apiGroups: [api.scaler.com]
  resources: [scalers/status]
  verbs: [patch]
- apiGroups: [cce.baidubce.com]
  resources: [cronhpas]
  verbs: [get, list, watch]
- apiGroups: [cce.baidubce.com]
  resources: [cronhpas/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
# These tell why a target's pods are not ready, and whether its last pod has shut down. Neither is watched.
- apiGroups: [""]
  resources: [pods, events]
  verbs: [list]
{{- end }}

{{- define "tidewheel.clusterRules" -}}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [tidewheel.dev]
  resources: [calendars, targetkinds]
  verbs: [list, watch]
{{- include "tidewheel.crdRules" . }}
{{- end }}

{{- define "tidewheel.crdRules" -}}
{{- range include "tidewheel.targetKinds" . | fromYamlArray }}
{{- if and (eq .useScale "always") (contains "." .group) }}
# The operator reads a custom kind's CRD to learn which field holds the size.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [{{ .resource }}.{{ .group }}]
  verbs: [get]
{{- end }}
{{- end }}
{{- end }}

{{- define "tidewheel.readsAmongNamespacedRules" -}}
{{- range include "tidewheel.namespacedRules" . | fromYamlArray }}
{{- if has "list" .verbs }}
- {{ set . "verbs" (without .verbs "patch" "create" "update" "delete") | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{- $name := include "tidewheel.qualified" . }}
{{- $rules := include (.Values.dryRun | ternary "tidewheel.readsAmongNamespacedRules" "tidewheel.namespacedRules") . }}
{{- include "tidewheel.grant" (dict "root" . "name" $name "account" "tidewheel" "namespaces" .Values.namespaces "rules" $rules) }}
{{- if include "tidewheel.readsCluster" . }}
{{- include "tidewheel.grant" (dict "root" . "name" (print $name "-read") "account" "tidewheel" "rules" (include "tidewheel.clusterRules" .)) }}
{{- end }}

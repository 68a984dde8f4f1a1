{{/* Cluster-scoped names carry the namespace, so that releases for different namespaces can stand side by side. */}}
{{- define "tidewheel.qualified" -}}
{{ eq .Release.Namespace "tidewheel" | ternary "tidewheel" (print "tidewheel-in-" .Release.Namespace) }}
{{- end }}

{{- define "tidewheel.labels" -}}
app.kubernetes.io/name: tidewheel
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* Takes a component's name. */}}
{{- define "tidewheel.selector" -}}
app.kubernetes.io/name: tidewheel
app.kubernetes.io/component: {{ . }}
{{- end }}

{{/*
Rules, bound to an account. Takes root, name, account, rules (as YAML) and namespaces: a Role in each of those, or
with none a ClusterRole. Optional annotations (as YAML) go on both the role and its binding.
*/}}
{{- define "tidewheel.grant" -}}
{{- range $namespace := .namespaces | default (list "") }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $.name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "tidewheel.labels" $.root | nindent 4 }}
  {{- with $.annotations }}
  annotations: {{- . | nindent 4 }}
  {{- end }}
rules: {{- $.rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $.name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "tidewheel.labels" $.root | nindent 4 }}
  {{- with $.annotations }}
  annotations: {{- . | nindent 4 }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.account }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- end }}
{{- end }}

{{/* Takes the Lease's name. RBAC cannot limit a create to one name. */}}
{{- define "tidewheel.leaseRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ quote . }}]
  verbs: [get, list, watch, update]
{{- end }}

{{/* Empty under a plain `helm template`, which knows of no kinds at all, not even Deployment. */}}
{{- define "tidewheel.seesCluster" -}}
{{- if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}true{{ end }}
{{- end }}

{{/* Empty if the release is to have no rights outside its listed namespaces. */}}
{{- define "tidewheel.readsCluster" -}}
{{- if or .Values.rbac.clusterRead (empty .Values.namespaces) }}true{{ end }}
{{- end }}

{{/*
Empty if there is to be no uninstall hook. A dry run has nothing to restore: any hold labels are another release's.
The output of a plain `helm template` goes to kubectl, which would run the hook at once.

`helm upgrade --reuse-values` leaves out the defaults of values that the installed chart did not have. So here and
elsewhere, `dig` repeats the default.
*/}}
{{- define "tidewheel.hasUninstallHook" -}}
{{- if and (dig "enabled" true (.Values.uninstallHook | default dict)) (not .Values.dryRun) }}
{{- include "tidewheel.seesCluster" . }}
{{- end }}
{{- end }}

{{/* Empty if the operator is to write no SavingsRecords. They are cluster-scoped, so no Role can grant them. */}}
{{- define "tidewheel.recordsSavings" -}}
{{- if and (dig "record" true (.Values.savings | default dict)) (not .Values.dryRun) }}
{{- include "tidewheel.readsCluster" . }}
{{- end }}
{{- end }}

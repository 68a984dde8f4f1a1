{{- if .Values.rbac.aggregate }}
{{- range $role, $verbs := dict "view" "[get, list, watch]" "edit" "[create, update, patch, delete, deletecollection]" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "tidewheel.qualified" $ }}-{{ $role }}
  labels:
    {{- include "tidewheel.labels" $ | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-{{ $role }}: "true"
rules:
  - apiGroups: [tidewheel.dev]
    resources: [scalingschedules{{ if eq $role "view" }}, scalingreports, wakerecords, calendars, targetkinds{{ end }}]
    verbs: {{ $verbs }}
  - apiGroups: [api.scaler.com]
    resources: [scalers]
    verbs: {{ $verbs }}
  - apiGroups: [cce.baidubce.com]
    resources: [cronhpas]
    verbs: {{ $verbs }}
{{- end }}
{{- end }}
{{- /* Calendars and TargetKinds are cluster-scoped, so the view role gives nothing to a team that has it in one namespace. */}}
{{- $readers := dig "calendarReaders" (list "system:authenticated") .Values.rbac }}
{{- if and $readers (include "tidewheel.readsCluster" .) }}
{{- $name := print (include "tidewheel.qualified" .) "-calendars" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "tidewheel.labels" . | nindent 4 }}
rules:
  - apiGroups: [tidewheel.dev]
    resources: [calendars, targetkinds]
    verbs: [get, list, watch]
  # `tidewheel restore` must see whether an operator leads, and a team does not know in which namespace it runs.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [tidewheel]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "tidewheel.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  {{- range $readers }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
{{- end }}

{{- $name := print (include "tidewheel.qualified" .) "-savings" }}
{{- if include "tidewheel.recordsSavings" . }}
{{- $rules := "- {apiGroups: [tidewheel.dev], resources: [savingsrecords], verbs: [get, list, create, update, delete]}" }}
{{- include "tidewheel.grant" (dict "root" . "name" $name "account" "tidewheel" "rules" $rules) }}
{{- end }}
{{- /* The records name every namespace, so no built-in role gets them. */}}
{{- with dig "readers" list (.Values.savings | default dict) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-readers
  labels: {{- include "tidewheel.labels" $ | nindent 4 }}
rules:
  - apiGroups: [tidewheel.dev]
    resources: [savingsrecords]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-readers
  labels: {{- include "tidewheel.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-readers}
subjects:
  {{- range . }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
{{- end }}

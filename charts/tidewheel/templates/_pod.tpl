{{/* What the specs of all our pods share. Takes root and account. */}}
{{- define "tidewheel.podSettings" -}}
{{- $values := .root.Values -}}
serviceAccountName: {{ .account }}
enableServiceLinks: false
{{- $securityContext := $values.podSecurityContext }}
{{- if and $securityContext (semverCompare "<1.19-0" .root.Capabilities.KubeVersion.Version) }}
{{- $securityContext = omit $securityContext "seccompProfile" }}
{{- end }}
securityContext: {{- toYaml $securityContext | nindent 2 }}
{{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- with get $values $field }}
{{ dict $field . | toYaml }}
{{- end }}
{{- end }}
{{- end }}

{{/* What all our containers share. Takes root and resources. */}}
{{- define "tidewheel.containerSettings" -}}
{{- with .root.Values.image -}}
image: {{ print .repository (empty .digest | ternary (print ":" (.tag | default $.root.Chart.AppVersion)) (print "@" .digest)) | quote }}
imagePullPolicy: {{ .pullPolicy }}
{{- end }}
resources: {{- toYaml .resources | nindent 2 }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

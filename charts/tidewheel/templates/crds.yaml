{{- /* Removes the CEL rules from a part of a CRD, in place. */}}
{{- define "tidewheel.dropValidationRules" -}}
{{- if kindIs "map" . }}{{ $_ := unset . "x-kubernetes-validations" }}{{ end }}
{{- if or (kindIs "map" .) (kindIs "slice" .) }}
{{- range . }}{{ include "tidewheel.dropValidationRules" . }}{{ end }}
{{- end }}
{{- end }}

{{- /* Helm never upgrades what is in crds/, so they are templates. Each is annotated to outlive the release. */}}
{{- if not .Values.crds.install }}
{{- else if semverCompare ">=1.23-0" .Capabilities.KubeVersion.Version }}
{{ .Files.Get "files/crds.yaml" }}
{{- else }}
{{- /* An older server has no field for CEL rules, so Helm would refuse the CRDs. */}}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
{{- $crd := fromYaml . }}
{{- include "tidewheel.dropValidationRules" $crd }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}

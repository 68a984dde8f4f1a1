{{/*
The kinds that this release may scale, as a YAML list of entries like those in files/targets.yaml. They are the kinds
that the operator always watches, those that `kinds` names, and scalableKinds. A kind in scalableKinds that has neither
a path nor a driver of its own is scaled through /scale.
*/}}
{{- define "tidewheel.targetKinds" -}}
{{- $known := dict }}
{{- $kinds := list }}
{{- $asked := .Values.kinds | default list }}
{{- $offered := list }}
{{- range (.Files.Get "files/targets.yaml" | fromYaml).kinds }}
{{- $_ := set $known (print .group "/" .resource) . }}
{{- with .grantedBy }}{{ $offered = append $offered . | uniq }}{{ end }}
{{- if or .alwaysWatched (and .grantedBy (has .grantedBy $asked)) }}{{ $kinds = append $kinds . }}{{ end }}
{{- end }}
{{- range $asked }}
{{- if not (has . $offered) }}
{{- fail (printf "kinds: there is no %q. Write one of %s, or add the kind to scalableKinds." . (sortAlpha $offered | join ", ")) }}
{{- end }}
{{- end }}
{{- range .Values.scalableKinds }}
{{- $entry := get $known (print .group "/" .resource) }}
{{- if .path }}
{{- $steps := list }}
{{- range splitList "/" .path | rest }}{{ $steps = append $steps (. | replace "~1" "/" | replace "~0" "~") }}{{ end }}
{{- $kinds = append $kinds (dict "group" .group "resource" .resource "useScale" "never" "savesFields" true "paths" (list $steps)) }}
{{- else }}
{{- with $entry }}{{ $kinds = append $kinds . }}{{ end }}
{{- /* A custom kind with a driver of its own needs /scale too, for objects that are held through it. */}}
{{- if or (not $entry) (contains "." .group) }}
{{- $path := .specReplicasPath | default ".spec.replicas" | splitList "." | rest }}
{{- $kinds = append $kinds (dict "group" .group "resource" .resource "useScale" "always" "paths" (list $path)) }}
{{- end }}
{{- end }}
{{- end }}
{{- uniq $kinds | toYaml }}
{{- end }}

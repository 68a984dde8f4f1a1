{{- /*
A CEL condition that is true if `key`, in the map at the path `parent`, is a size field or lies on the way to one.
Takes kinds, parent, and versions, which is the name of the variable that holds that map as it will be and as it was.

A custom kind's size changes through /scale, which can neither add the field nor remove it. So the field may be added
where it is absent, and removed where the hold label says that it was absent.
*/}}
{{- define "tidewheel.leadsToSize" -}}
{{- $depth := len .parent }}
{{- $tests := list }}
{{- range $kind := .kinds }}
{{- range $path := $kind.paths }}
{{- if and (gt (len $path) $depth) (eq (toJson (slice $path 0 $depth)) (toJson $.parent)) }}
{{- $test := printf "variables.resource == '%s/%s' && key == '%s'" $kind.group $kind.resource (index $path $depth) }}
{{- if and (eq $kind.useScale "always") (eq (len $path) (add1 $depth | int)) }}
{{- $wasUnset := "variables.labelsVersions[1][?'tidewheel.dev/original'].orValue('') == 'unset'" }}
{{- $test = printf "%s && (!(key in variables.%s[1]) || (!(key in variables.%s[0]) && %s))" $test $.versions $.versions $wasUnset }}
{{- end }}
{{- $tests = append $tests (printf "(%s)" $test) }}
{{- end }}
{{- end }}
{{- end }}
{{- uniq $tests | join " || " | default "false" }}
{{- end }}

{{- /*
Every map on the way to a size field is compared key by key, so that nothing beside the field can change. Each policy
compares the top level, spec and metadata. $nested has the other maps, each with the resources whose size is inside it.
*/}}
{{- $kinds := include "tidewheel.targetKinds" . | fromYamlArray }}
{{- $resources := list }}
{{- $nested := dict }}
{{- range $kind := $kinds }}
{{- $resources = append $resources (dict "apiGroups" (list $kind.group) "resources" (list $kind.resource)) | uniq }}
{{- range $path := $kind.paths }}
{{- range $depth := untilStep 1 (len $path) 1 }}
{{- $parent := slice $path 0 $depth }}
{{- if not (has (join "." $parent) (list "spec" "metadata" "metadata.labels" "metadata.annotations")) }}
{{- $part := get $nested (toJson $parent) | default (dict "name" (print "nested" (len $nested)) "path" $parent "resources" list) }}
{{- $_ := set $part "resources" (append $part.resources (print $kind.group "/" $kind.resource) | uniq) }}
{{- $_ := set $part "allowed" (include "tidewheel.leadsToSize" (dict "kinds" $kinds "parent" $parent "versions" (print $part.name "Versions"))) }}
{{- if eq (print $kind.resource " " (last $parent)) "daemonsets nodeSelector" }}
{{- /* A DaemonSet that a downscaler has put to sleep wakes by losing that tool's node selector. */}}
{{- $removesSelector := printf "(key in ['kube-downscaler-non-existent', 'downscaler/match-none'] && !(key in variables.%sVersions[0]))" $part.name }}
{{- $_ := set $part "allowed" (print $part.allowed " || " $removesSelector) }}
{{- end }}
{{- $_ := set $nested (toJson $parent) $part }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- $sizes := dict }}
{{- range $part, $parent := dict "top" list "spec" (list "spec") "labels" (list "metadata" "labels") "annotations" (list "metadata" "annotations") }}
{{- $_ := set $sizes $part (include "tidewheel.leadsToSize" (dict "kinds" $kinds "parent" $parent "versions" (print $part "Versions"))) }}
{{- end }}

{{- $name := include "tidewheel.qualified" . }}
{{- $accounts := list "tidewheel" }}
{{- $isOurLabel := printf "key in ['%s']" ((.Files.Get "files/targets.yaml" | fromYaml).holdLabels | join "', '") }}
{{- $isOurAnnotation := printf "key == '%s'" (.Files.Get "files/targets.yaml" | fromYaml).holdAnnotation }}
{{- /* The API server itself counts the changes of a DaemonSet's template in this annotation. */}}
{{- $isOurAnnotation = print $isOurAnnotation " || (variables.resource == 'apps/daemonsets' && key == 'deprecated.daemonset.template.generation')" }}
{{- /* An original that another tool saved leaves its annotation when it enters the hold labels. */}}
{{- $isOurAnnotation = print $isOurAnnotation " || (key in ['downscaler/original-replicas', 'tidewheel.dev/imported-original'] && !(key in variables.annotationsVersions[0]))" }}
{{- if include "tidewheel.hasUninstallHook" . }}
{{- $accounts = append $accounts "tidewheel-uninstall" }}
{{- $removesOverride := "key == 'tidewheel.dev/override' && !(key in variables.labelsVersions[0])" }}
{{- $isOurLabel = printf "%s || (request.userInfo.username.endsWith(':tidewheel-uninstall') && %s)" $isOurLabel $removesOverride }}
{{- include "tidewheel.admissionPolicy" (dict "root" . "name" (print $name "-namespaces") "accounts" (list "tidewheel-uninstall")
  "resources" "[{apiGroups: [''], resources: [namespaces]}]"
  "top" "key == 'metadata'"
  "spec" "false"
  "labels" $removesOverride
  "annotations" "false"
  "finalizers" "[]"
  "message" "Tidewheel may change only a Namespace's override, by removing it") }}
{{- end }}
{{- include "tidewheel.admissionPolicy" (dict "root" . "name" (print $name "-targets") "accounts" $accounts
  "resources" (toYaml $resources)
  "top" (print "key == 'metadata' || " $sizes.top)
  "spec" $sizes.spec
  "labels" (print $isOurLabel " || " $sizes.labels)
  "annotations" (print $isOurAnnotation " || " $sizes.annotations)
  "nested" $nested
  "finalizers" "[]"
  "message" "Tidewheel may change only the fields that hold a target's size, and its own labels") }}
{{- include "tidewheel.admissionPolicy" (dict "root" . "name" (print $name "-schedules") "accounts" $accounts
  "resources" "[{apiGroups: [tidewheel.dev], resources: [scalingschedules]}, {apiGroups: [api.scaler.com], resources: [scalers]}]"
  "top" "key == 'metadata'"
  "spec" "false"
  "labels" "false"
  "annotations" "request.resource.resource == 'scalers' && !key.contains('/')"
  "finalizers" "['tidewheel.dev/restore', 'scalers.api.scaler.com/finalizer']"
  "message" "Tidewheel may change only its own finalizer, and the annotations that hold a Scaler's originals") }}

{{/*
The apiVersion of ValidatingAdmissionPolicy, or empty if no policy is to be installed. Before Kubernetes 1.30 the API is
a beta that is off by default. A plain `helm template` cannot see the server's APIs, so it goes by --kube-version.
*/}}
{{- define "tidewheel.admissionPolicyApiVersion" -}}
{{- if not .Values.fence.enabled }}
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" -}}
admissionregistration.k8s.io/v1
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/ValidatingAdmissionPolicy" -}}
admissionregistration.k8s.io/v1beta1
{{- else if and (not (include "tidewheel.seesCluster" .)) (semverCompare ">=1.30-0" .Capabilities.KubeVersion.Version) -}}
admissionregistration.k8s.io/v1
{{- end }}
{{- end }}

{{/*
A CEL condition that is true if `key` is an annotation that a mutating webhook may change during our update. A policy
sees the object after the webhooks have run, so it cannot tell their changes from ours.
*/}}
{{- define "tidewheel.isWebhookAnnotation" -}}
{{- $platforms := list "autopilot.gke.io/*" "gatekeeper.sh/mutation-id" "gatekeeper.sh/mutations" "policies.kyverno.io/last-applied-patches" }}
{{- $tests := list }}
{{- range concat $platforms (.Values.fence.extraAnnotations | default list) }}
{{- $tests = append $tests (printf (hasSuffix "*" . | ternary "key.startsWith('%s')" "key == '%s'") (trimSuffix "*" .)) }}
{{- end }}
{{- join " || " $tests }}
{{- end }}

{{/*
An admission policy and its binding. They limit the fields that some service accounts may change in an update.

  root, name, message   The chart's context, the policy's name, and the start of the message for a denied update.
  accounts              The service accounts that the policy applies to.
  resources             YAML resource rules, without operations.
  top, spec, labels, annotations
                        For each, a CEL condition that is true if `key` may change. A condition may read
                        variables.specVersions and the like, which hold the new value and then the old.
  nested                Optional. A dict of more maps to compare. Each has a name, a path, a condition called allowed,
                        and the resources that it applies to, written as variables.resource is: apps/deployments.
  finalizers            A CEL list of the finalizers that may be added or removed.
  also                  Optional. One more CEL condition that the update must meet.
*/}}
{{- define "tidewheel.admissionPolicy" -}}
{{- $apiVersion := include "tidewheel.admissionPolicyApiVersion" .root }}
{{- if $apiVersion }}
---
apiVersion: {{ $apiVersion }}
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .name }}
  labels: {{- include "tidewheel.labels" .root | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      {{- range fromYamlArray .resources }}
      - apiGroups: {{ toJson .apiGroups }}
        resources: {{ toJson .resources }}
        apiVersions: ["*"]
        operations: [UPDATE]
      {{- end }}
  matchConditions:
    - name: our-account
      expression: >-
        request.userInfo.username in [{{ range $index, $account := .accounts }}{{ if $index }}, {{ end }}'system:serviceaccount:{{ $.root.Release.Namespace }}:{{ $account }}'{{ end }}]
  variables:
    - name: resource
      expression: request.resource.?group.orValue('') + '/' + request.resource.resource
    {{- $parts := list
      (dict "name" "top" "path" list "allowed" .top "subject" "")
      (dict "name" "spec" "path" (list "spec") "allowed" .spec)
      (dict "name" "labels" "path" (list "metadata" "labels") "allowed" .labels "subject" "the label ")
      (dict "name" "annotations" "path" (list "metadata" "annotations") "subject" "the annotation "
        "allowed" (print .annotations " || " (include "tidewheel.isWebhookAnnotation" .root))) }}
    {{- range .nested }}{{ $parts = append $parts . }}{{ end }}
    {{- range $parts }}
    {{- $path := "" }}
    {{- range .path }}{{ $path = printf "%s[?'%s']" $path . }}{{ end }}
    {{- with $path }}{{ $path = print . ".orValue({})" }}{{ end }}
    - name: {{ .name }}Versions
      expression: "[dyn(object){{ $path }}, dyn(oldObject){{ $path }}]"
    {{- end }}
    {{- range $parts }}
    - name: {{ .name }}Refused
      expression: >-
        variables.{{ .name }}Versions.map(one, one.filter(key,
        !({{ .allowed }})
        && !variables.{{ .name }}Versions.all(other, key in other && other[key] == one[key])))
    {{- end }}
    - name: finalizers
      expression: "[object, oldObject].map(o, dyn(o).metadata.?finalizers.orValue([]).filter(f, !(f in {{ .finalizers }})))"
  validations:
    {{- range $parts }}
    - expression: >-
        {{ with .resources }}!(variables.resource in {{ toJson . }}) || {{ end }}variables.{{ .name }}Refused.all(keys, size(keys) == 0)
      message: {{ $.message }}
      messageExpression: >-
        "{{ $.message }}. This update changes {{ dig "subject" (print (join "." .path) ".") . }}"
        + string(variables.{{ .name }}Refused.filter(keys, size(keys) > 0)[0][0])
        {{- if eq .name "annotations" }}
        + ". If a mutating webhook sets it, add it to the chart's fence.extraAnnotations"
        {{- end }}
      reason: Forbidden
    {{- end }}
    - expression: variables.finalizers[0] == variables.finalizers[1]
      message: {{ .message }}. This update changes metadata.finalizers
      reason: Forbidden
    - expression: dyn(object).metadata.?ownerReferences.orValue([]) == dyn(oldObject).metadata.?ownerReferences.orValue([])
      message: {{ .message }}. This update changes metadata.ownerReferences
      reason: Forbidden
    {{- with .also }}
    - expression: {{ quote . }}
      message: {{ $.message }}
      reason: Forbidden
    {{- end }}
---
apiVersion: {{ $apiVersion }}
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .name }}
  labels: {{- include "tidewheel.labels" .root | nindent 4 }}
spec:
  policyName: {{ .name }}
  validationActions: {{ toJson .root.Values.fence.actions }}
{{- end }}
{{- end }}

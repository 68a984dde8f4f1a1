{{- /*
The MutatingAdmissionPolicy that lets a deploy through without disturbing a window. When a request gives a held object
another size, the object keeps the size that it has, and the declared one goes into the label of its original.

The API server records field ownership before admission. So a server-side apply ends up owning the held size, which the
operator would take for a request to make that size the original. The label kept-by tells it not to. From then on this
policy, which sees each request, is the one to notice an apply that really states the held size.

The API is a beta that is off by default before Kubernetes 1.36. A plain `helm template` goes by --kube-version.
*/}}
{{- $apiVersion := "" }}
{{- if or .Values.dryRun (not (dig "keepHeldSizes" true .Values.AsMap)) }}
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}
{{- $apiVersion = "admissionregistration.k8s.io/v1" }}
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" }}
{{- $apiVersion = "admissionregistration.k8s.io/v1beta1" }}
{{- else if and (not (include "tidewheel.seesCluster" .)) (semverCompare ">=1.36-0" .Capabilities.KubeVersion.Version) }}
{{- $apiVersion = "admissionregistration.k8s.io/v1" }}
{{- end }}

{{- if $apiVersion }}
{{- $name := print (include "tidewheel.qualified" .) "-keep-held-sizes" }}
{{- $table := .Files.Get "files/targets.yaml" | fromYaml }}

{{- /* By resource, the paths of its size. A custom kind that has a field of its own uses /scale only for old holds. */}}
{{- $byResource := dict }}
{{- range include "tidewheel.targetKinds" . | fromYamlArray }}
{{- $key := print .group "/" .resource }}
{{- $earlier := get $byResource $key | default dict }}
{{- if and $earlier.savesFields .savesFields }}
{{- $_ := set $earlier "paths" (concat $earlier.paths .paths | uniq) }}
{{- else if not $earlier.savesFields }}
{{- $_ := set $byResource $key (deepCopy .) }}
{{- end }}
{{- end }}
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels: {{- include "tidewheel.labels" . | nindent 4 }}
spec:
  # Without this policy a deploy still loses no original, so a fault in it must never refuse one.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: tidewheel.dev/held, operator: Exists}
    {{- with .Values.namespaces }}
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    # No subresource is named, so /scale is left alone.
    resourceRules:
      {{- range $byResource }}
      - {apiGroups: [{{ quote .group }}], resources: [{{ quote .resource }}], apiVersions: ["*"], operations: [UPDATE]}
      {{- end }}
  matchConditions:
    - name: already-held
      expression: >-
        ['tidewheel.dev/held', 'tidewheel.dev/original'].all(key, key in oldObject.metadata.?labels.orValue({}))
    # The operator and `tidewheel restore` write under this name, whatever their account.
    - name: another-writer
      expression: dyn(request).?options.?fieldManager.orValue('') != '{{ $table.fieldManager }}'
    # A scaler that is being replaced may still run, and its zero is not the size that the owner wants.
    - name: not-another-scaler
      expression: >-
        dyn(request).?options.?fieldManager.orValue('') != '{{ $table.kubeGreenManager }}'
        && object.metadata.?annotations[?'{{ $table.downscalerAnnotation }}'].orValue('') == ''
    # An owner may have copied its own hold labels to the object, and must still be able to size it.
    - name: has-no-owner
      expression: size(oldObject.metadata.?ownerReferences.orValue([])) == 0
    # With this cap no window holds it. It deletes volumes as it shrinks, and waits for its owner to set a size.
    - name: not-left-to-its-owner
      expression: oldObject.metadata.?labels[?'tidewheel.dev/cap'].orValue('') != '2147483647'
  variables:
    - name: resource
      expression: request.resource.?group.orValue('') + '/' + request.resource.resource
    - name: manager
      expression: string(dyn(request).?options.?fieldManager.orValue(''))
    - name: labels
      expression: dyn(object.metadata.?labels.orValue({}))
    - name: oldLabels
      expression: dyn(oldObject.metadata.labels)
    - name: entries
      expression: dyn(object.metadata.?managedFields.orValue([]))
    - name: saved
      expression: >-
        'tidewheel.dev/saved-fields' in variables.oldLabels
        ? string(oldObject.metadata.?annotations[?'{{ $table.holdAnnotation }}'].orValue('')) : ''

    # CEL has no clock. The request has just put the time into its entry in managedFields.
    - name: isFrozen
      expression: >-
        [dyn(variables.labels[?'tidewheel.dev/override'].orValue('')), dyn(variables.labels[?'{{ $table.frozenWithLabel }}'].orValue('')),
        dyn(dyn(namespaceObject).metadata.?labels[?'tidewheel.dev/override'].orValue(''))].map(value, string(value).lowerAscii())
        .exists(value, value == 'frozen' || value.startsWith('frozen_until_') && !variables.entries.exists(entry,
        string(entry.?time.orValue('')).replace('-', '').replace(':', '').lowerAscii() > value.substring(13)))
    # A whole manifest in place of the object has no creationTimestamp yet. Any other write that drops our labels means to.
    - name: isReplace
      expression: >-
        object.metadata.?creationTimestamp.orValue(null) == null && variables.saved == ''
        && !('tidewheel.dev/original' in variables.labels)
    - name: keepsLabels
      expression: >-
        ['tidewheel.dev/held', 'tidewheel.dev/original'].all(key, variables.labels[?key].orValue('') == variables.oldLabels[key])

    # What this request's manifest owns, if the request is a server-side apply. Admission is not told the verb. But any
    # other write has an Update entry, or removes one, as kubectl and Helm do when they move to server-side apply.
    - name: applied
      expression: >-
        variables.entries.filter(entry, entry.?manager.orValue('') == variables.manager).size() == 1
        && variables.entries.filter(entry, entry.operation == 'Update').size()
        == oldObject.metadata.?managedFields.orValue([]).filter(entry, entry.operation == 'Update').size()
        ? variables.entries.filter(entry, entry.?manager.orValue('') == variables.manager && entry.operation == 'Apply'
        && !entry.fieldsV1[?'f:metadata'][?'f:labels'][?'f:tidewheel.dev/original'].hasValue()).map(entry, entry.fieldsV1) : []
    # Each field of the size: its value in the request and before it, and whether the request's manifest has it.
    - name: fields
      expression: >-
        (
        {{- range $key, $kind := $byResource }}
        variables.resource == '{{ $key }}' && variables.saved {{ ternary "!=" "==" (not (not $kind.savesFields)) }} '' ? [
        {{- range $index, $path := $kind.paths }}
        {{- $pointer := "" }}{{ $value := "" }}{{ $owned := "" }}
        {{- range $path }}
        {{- $pointer = print $pointer "/" (. | replace "~" "~0" | replace "/" "~1") }}
        {{- $value = printf "%s[?'%s']" $value . }}
        {{- $owned = printf "%s[?'f:%s']" $owned . }}
        {{- end }}
        {{ if $index }}, {{ end }}{'pointer': dyn('{{ $pointer }}'),
        'new': dyn(dyn(object){{ $value }}.orValue(null)), 'old': dyn(dyn(oldObject){{ $value }}.orValue(null)),
        'stated': dyn(!variables.manager.matches('{{ $table.copiesLiveSizes }}') && !('tidewheel.dev/old-manifest' in variables.oldLabels)
        && (variables.isReplace || variables.applied.exists(fields, dyn(fields){{ $owned }}.hasValue())))}
        {{- end }}] :
        {{- end }}
        []).filter(field, variables.saved == '' || variables.saved.contains('"' + string(field.pointer) + '":'))

    # Another release's policy may have kept the size in this very request. It has then put its name in the label.
    - name: concernsUs
      expression: >-
        size(variables.fields) > 0 && (variables.keepsLabels || variables.isReplace) && !variables.isFrozen
        && (variables.isReplace || variables.fields.exists(field, field.new != field.old)
        || variables.labels[?'{{ $table.keptByLabel }}'].or(variables.oldLabels[?'{{ $table.keptByLabel }}']).orValue('') == '{{ .Release.Namespace }}')

    # Most sizes stand in the labels as they do in the fields: 3, 2-10 for an HPA, or true for suspended.
    - name: held
      expression: string(variables.oldLabels['tidewheel.dev/held']).split('-')
    - name: stored
      expression: string(variables.oldLabels['tidewheel.dev/original']).split('-')
    - name: isInLabels
      expression: >-
        size(variables.fields) == size(variables.held) && size(variables.fields) == size(variables.stored)
        && variables.fields.all(i, field, variables.held[i] == 'true'
        ? field.old == true && variables.stored[i] in ['true', 'false']
        : type(field.old) == int && variables.held[i].matches('^[0-9]+$') && variables.stored[i].matches('^([0-9]+|unset)$'))
    # A size above the original that has not changed may be a copy of the live one, unless the tool applies plain files.
    - name: declared
      expression: >-
        variables.fields.transformList(i, field, field.new != field.old || field.stated == true
        && (variables.manager.matches('{{ $table.appliesFiles }}') || !variables.stored[i].matches('^[0-9]+$') || field.new <= int(variables.stored[i]))
        ? string(field.new) : variables.stored[i])
    - name: boundsCross
      expression: size(variables.declared) == 2 && int(variables.declared[0]) > int(variables.declared[1])
    # A size that the server would refuse is left in the request, so that it is refused now and not at the wake.
    - name: isValid
      expression: >-
        variables.fields.all(i, field, type(field.new) == type(field.old) && (type(field.new) == bool
        || field.new <= 2147483647 && field.new >= (size(variables.fields) == 2 && variables.stored[i] != '0' && field.old != 0 ? 1 : 0)))
        && !(variables.boundsCross && variables.fields[0].new > variables.fields[1].new)
    # An HPA takes no min above its max, so the bound that was declared pushes the other one out of its way.
    - name: original
      expression: >-
        variables.boundsCross
        ? variables.declared.map(each, variables.declared[variables.declared[0] == variables.stored[0] ? 1 : 0]).join('-')
        : variables.declared.join('-')

    # Other sizes are saved in an annotation, as JSON that CEL cannot rewrite. Those are kept if the request states what
    # is saved already. A new value goes through once, and the operator saves it.
    - name: statesWhatIsSaved
      expression: >-
        variables.saved != '' && !variables.isInLabels && variables.fields.all(field, field.new == field.old && field.stated == false
        || [',', '}'].exists(end, variables.saved.contains('"' + string(field.pointer) + '":'
        + (field.new == null ? 'null' : type(field.new) == string ? '"' + string(field.new) + '"' : string(field.new)) + end)))
    - name: keepsSize
      expression: variables.concernsUs && (variables.isInLabels && variables.isValid || variables.statesWhatIsSaved)
  mutations:
    # One patch does it all, so that a size is never kept without its declared one being stored. The held label takes the
    # size that is kept, which an HPA may have moved. A dry run gets no kept-by, or every diff would show that as drift.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.keepsSize ?
          variables.fields.filter(field, field.new != field.old).map(field, field.old == null
          ? JSONPatch{op: 'remove', path: string(field.pointer)} : JSONPatch{op: 'add', path: string(field.pointer), value: field.old})
          + (has(object.metadata.labels) ? [] : [JSONPatch{op: 'add', path: '/metadata/labels', value: {}}])
          + {{ toJson $table.holdLabels }}.filter(key, key in variables.oldLabels && (variables.isReplace || key == '{{ $table.keptByLabel }}'))
          .map(key, JSONPatch{op: 'add', path: '/metadata/labels/' + jsonpatch.escapeKey(key), value: variables.oldLabels[key]})
          + (variables.isInLabels ? [
          JSONPatch{op: 'add', path: '/metadata/labels/tidewheel.dev~1original', value: variables.original},
          JSONPatch{op: 'add', path: '/metadata/labels/tidewheel.dev~1held', value: variables.fields.transformList(i, field,
          field.new != field.old ? string(field.old) : variables.held[i]).join('-')}] : [])
          + (request.?dryRun.orValue(false) ? []
          : [JSONPatch{op: 'add', path: '/metadata/labels/{{ replace "/" "~1" $table.keptByLabel }}', value: '{{ .Release.Namespace }}'}])
          : variables.concernsUs && '{{ $table.keptByLabel }}' in variables.labels && variables.fields.exists(field, field.stated == true)
          ? [JSONPatch{op: 'remove', path: '/metadata/labels/{{ replace "/" "~1" $table.keptByLabel }}'}] : []
    # An earlier export brings other hold labels, and leaves the size's owners as they are. So kept-by must stay.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          !variables.keepsLabels && !variables.isReplace && 'tidewheel.dev/original' in variables.labels
          && '{{ $table.keptByLabel }}' in variables.oldLabels && !('{{ $table.keptByLabel }}' in variables.labels)
          ? [JSONPatch{op: 'add', path: '/metadata/labels/{{ replace "/" "~1" $table.keptByLabel }}', value: variables.oldLabels['{{ $table.keptByLabel }}']}] : []
    # By now a repeated request may differ from the stored object only in its time in managedFields. The server ignores
    # that, but not if the new time has changed the order of the entries.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          object.?spec == oldObject.?spec && object.metadata.?labels == oldObject.metadata.?labels
          && object.metadata.?annotations == oldObject.metadata.?annotations
          && size(variables.entries) == size(oldObject.metadata.?managedFields.orValue([]))
          && variables.entries != oldObject.metadata.?managedFields.orValue([])
          && variables.entries.all(entry, oldObject.metadata.managedFields.exists(old, entry.all(key, key == 'time' || key in old && old[key] == entry[key])))
          ? [JSONPatch{op: 'replace', path: '/metadata/managedFields', value: oldObject.metadata.managedFields}] : []
---
apiVersion: {{ $apiVersion }}
kind: MutatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels: {{- include "tidewheel.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
{{- end }}

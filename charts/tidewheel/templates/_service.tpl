{{/*
The objects that run the operator, the scheduler or the waker. Takes root, name, component, args and settings, and
optionally timeZone, env and gracePeriod. With a lease, it is one of those that read schedules and elect a leader.
*/}}
{{- define "tidewheel.service" -}}
{{- $values := .root.Values }}
{{- $namespace := .root.Release.Namespace }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "tidewheel.labels" .root | nindent 4 }}
{{- if .lease }}
{{- include "tidewheel.grant" (dict "root" .root "name" (print .name "-election") "account" .name "namespaces" (list $namespace) "rules" (include "tidewheel.leaseRules" .lease)) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .name }}
  namespace: {{ quote $namespace }}
  labels:
    {{- include "tidewheel.labels" .root | nindent 4 }}
    # A schedule that selects every Deployment must not put this one to sleep.
    tidewheel.dev/exclude: "true"
spec:
  replicas: {{ .settings.replicas }}
  selector:
    matchLabels: {{- include "tidewheel.selector" .component | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "tidewheel.selector" .component | fromYaml) $values.podLabels | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- include "tidewheel.podSettings" (dict "root" .root "account" .name) | nindent 6 }}
      {{- with .gracePeriod }}
      terminationGracePeriodSeconds: {{ . }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "tidewheel.selector" .component | nindent 14 }}
      containers:
        - name: {{ .component }}
          {{- include "tidewheel.containerSettings" (dict "root" .root "resources" .settings.resources) | nindent 10 }}
          args:
            {{- toYaml .args | nindent 12 }}
            - --http-address=:8080
            - --log-level={{ $values.logLevel | default "info" }}
            {{- if .lease }}
            - --leader-elect
            - --leader-election-namespace={{ $namespace }}
            {{- end }}
            {{- with $values.namespaces }}
            - --namespaces={{ join "," . }}
            {{- end }}
            {{- with and .lease $values.adminNamespaces }}
            - --admin-namespaces={{ join "," . }}
            {{- end }}
            {{- with .settings.extraArgs }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with concat (empty .timeZone | ternary list (list (dict "name" "TZ" "value" .timeZone))) (.env | default list) ($values.extraEnv | default list) }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080, protocol: TCP}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "tidewheel.labels" .root | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "tidewheel.selector" .component | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http, protocol: TCP}
{{- if gt (int .settings.replicas) 1 }}
---
apiVersion: policy/{{ semverCompare ">=1.21-0" .root.Capabilities.KubeVersion.Version | ternary "v1" "v1beta1" }}
kind: PodDisruptionBudget
metadata:
  name: {{ .name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "tidewheel.labels" .root | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "tidewheel.selector" .component | nindent 6 }}
{{- end }}
{{- end }}

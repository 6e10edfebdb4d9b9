{{/* Short enough for a CronJob's name, and with "spare" in it for the alert on failed jobs. */}}
{{- define "spare.name" -}}
{{- $release := .Release.Name | trunc 40 | trimSuffix "-" -}}
{{- contains "spare" $release | ternary $release (printf "%s-spare" $release) -}}
{{- end -}}

{{- define "spare.release" -}}
app.kubernetes.io/name: spare
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "spare.servers" -}}
{{ include "spare.release" . }}
app.kubernetes.io/component: server
{{- end -}}

{{- define "spare.labels" -}}
{{ include "spare.release" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "spare.mostReplicas" -}}
{{- .Values.autoscaling.enabled | ternary .Values.autoscaling.maxReplicas .Values.server.replicas -}}
{{- end -}}

{{/* The next two take a list: the root, and the values of the server or of the trainer. */}}
{{- define "spare.pod" -}}
{{- $root := first . }}{{ $own := last . -}}
serviceAccountName: {{ include "spare.name" $root }}
automountServiceAccountToken: false
enableServiceLinks: false  # The program reads SPARE_ variables as flags.
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
nodeSelector: {{ toJson $own.nodeSelector }}
tolerations: {{ toJson $own.tolerations }}
{{- with $own.runtimeClassName }}
runtimeClassName: {{ quote . }}
{{- end }}
{{- with $root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end -}}

{{- define "spare.container" -}}
{{- $root := first . }}{{ $own := last . }}{{ $store := $root.Values.store -}}
{{- $tag := $root.Values.image.tag | default $root.Chart.AppVersion -}}
{{- $resources := deepCopy $own.resources -}}
{{- if $own.gpu }}
{{- $tag = printf "%s-cuda" (trimSuffix "-cuda" $tag) }}
{{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" 1)) }}
{{- end -}}
image: {{ printf "%s:%s" (required "set image.repository" $root.Values.image.repository) $tag | quote }}
resources: {{ toJson $resources }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
env:
  - {name: SPARE_STORE, value: {{ required "set store.url to s3://BUCKET/PREFIX" $store.url | quote }}}
  - {name: SPARE_THREADS, value: {{ quote $own.threads }}}
  - {name: SPARE_DEVICE, value: {{ $own.gpu | ternary "cuda" "cpu" }}}
  - {name: SPARE_LOG_FORMAT, value: json}
  - {name: XDG_CACHE_HOME, value: /cache}
  {{- with $store.region }}
  - {name: AWS_REGION, value: {{ quote . }}}
  {{- end }}
  {{- with $store.endpoint }}
  - {name: AWS_ENDPOINT_URL, value: {{ quote . }}}
  {{- end }}
  {{- if $store.caSecret }}
  - {name: AWS_CA_BUNDLE, value: /secrets/store-ca/ca.crt}
  {{- end }}
{{- with $own.credentialsSecret | default $store.credentialsSecret }}
envFrom:
  - secretRef: {name: {{ quote . }}}
{{- end }}
{{- end -}}

{{/*
A Job cannot be changed, and Argo CD renders every sync as an install. So the name follows the contents.
*/}}
{{- define "spare.firstJob" -}}
{{ include "spare.name" . }}-train-{{ include "spare.job" (list . "train") | sha256sum | trunc 8 }}
{{- end -}}

{{- define "spare.job" -}}
{{- $verb := last . -}}
{{- with first . -}}
{{- $train := eq $verb "train" | ternary .Values.train (set (omit .Values.train "runtimeClassName") "gpu" false) -}}
{{- if and (eq $verb "train") (not $train.logs) }}{{ fail "set train.logs, or train.enabled=false" }}{{ end -}}
backoffLimit: 2
activeDeadlineSeconds: {{ int $train.deadlineSeconds }}
podFailurePolicy:
  rules:
    # Bad input and a refused model would come out the same again.
    - action: FailJob
      onExitCodes: {containerName: train, operator: In, values: [2, 3]}
    - action: Ignore
      onPodConditions:
        - type: DisruptionTarget
template:
  metadata:
    labels:
      {{- include "spare.release" . | nindent 6 }}
      app.kubernetes.io/component: trainer
  spec:
    restartPolicy: Never
    {{- include "spare.pod" (list . $train) | nindent 4 }}
    containers:
      - name: train
        {{- include "spare.container" (list . $train) | nindent 8 }}
        args:
          - {{ $verb }}
          {{- if eq $verb "items" }}
          {{- range prepend .Values.catalog.args (required "catalog.schedule needs train.items" $train.items) }}
          - {{ quote . }}
          {{- end }}
          {{- else }}
          {{- range concat $train.logs $train.args }}
          - {{ quote . }}
          {{- end }}
          {{- with $train.items }}
          - {{ print "--items=" . | quote }}
          {{- end }}
          {{- with $train.pushgateway }}
          - {{ print "--pushgateway=" . | quote }}
          {{- end }}
          {{- end }}
        volumeMounts:
          - {name: cache, mountPath: /cache}
          {{- if .Values.store.caSecret }}
          - {name: store-ca, mountPath: /secrets/store-ca, readOnly: true}
          {{- end }}
    volumes:
      - name: cache
        emptyDir: {sizeLimit: {{ quote .Values.store.cacheSize }}}
      {{- with .Values.store.caSecret }}
      - name: store-ca
        secret: {secretName: {{ quote . }}}
      {{- end }}
{{- end -}}
{{- end -}}

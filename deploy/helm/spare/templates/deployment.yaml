{{- $server := .Values.server }}{{ $state := .Values.state }}{{ $logs := .Values.logs }}
{{- if and $state.url $state.existingClaim }}{{ fail "set state.url or state.existingClaim, not both" }}{{ end }}
{{- if and (or .Values.updates.tokenSecret $state.existingClaim) (not $state.url) }}
  {{- if gt (int (include "spare.mostReplicas" .)) 1 }}
    {{- fail "updates on several replicas need a shared state, or they would disagree about stock: set state.url" }}
  {{- else if not $state.existingClaim }}
    {{- fail "updates must outlast a pod: set state.url or state.existingClaim" }}
  {{- end }}
{{- end }}
{{- if and $server.mutualTls (not $server.tlsSecret) }}{{ fail "server.mutualTls needs server.tlsSecret" }}{{ end }}
{{- if ne (empty $logs.events) (empty $logs.eventsTokenSecret) }}{{ fail "logs.events and logs.eventsTokenSecret need each other" }}{{ end }}
{{- $secrets := dict "events-token" $logs.eventsTokenSecret "token" .Values.updates.tokenSecret "tls" $server.tlsSecret "state-password" $state.passwordSecret "state-ca" $state.caSecret "store-ca" .Values.store.caSecret -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "spare.name" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ $server.replicas }}
  {{- end }}
  # gRPC clients look up names at most every 30 seconds, and must find a new pod before the old ones go.
  minReadySeconds: 60
  progressDeadlineSeconds: 3600  # The first pods wait for the first training.
  strategy:
    {{- if $state.existingClaim }}
    type: Recreate  # One server at a time may have the folder.
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
    {{- end }}
  selector:
    matchLabels:
      {{- include "spare.servers" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "spare.servers" . | nindent 8 }}
    spec:
      {{- include "spare.pod" (list . $server) | nindent 6 }}
      terminationGracePeriodSeconds: {{ add $server.drainSeconds 30 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "spare.servers" . | nindent 14 }}
      containers:
        - name: server
          {{- include "spare.container" (list . $server) | nindent 10 }}
          args:
            - serve
            - --listen=0.0.0.0:50051
            - --health=0.0.0.0:50052
            - --http=0.0.0.0:8080
            - --metrics=0.0.0.0:9464
            - --drain-seconds={{ $server.drainSeconds }}
            - --connection-seconds=60
            {{- if .Values.updates.tokenSecret }}
            - --admin-token-file=/secrets/token/token
            {{- end }}
            {{- if $logs.events }}
            - {{ print "--event-log=" $logs.events | quote }}
            - --events-token-file=/secrets/events-token/token
            {{- end }}
            {{- if $logs.shown }}
            - {{ print "--shown-log=" $logs.shown | quote }}
            {{- end }}
            {{- if or $logs.events $logs.shown }}
            - --spool=/spool
            {{- end }}
            {{- if $state.url }}
            - {{ print "--state=" $state.url | quote }}
            {{- else if $state.existingClaim }}
            - --state=/state
            {{- end }}
            {{- if $state.passwordSecret }}
            - --state-password-file=/secrets/state-password/password
            {{- end }}
            {{- if $state.caSecret }}
            - --state-ca=/secrets/state-ca/ca.crt
            {{- end }}
            {{- if $server.tlsSecret }}
            - --tls-cert=/secrets/tls/tls.crt
            - --tls-key=/secrets/tls/tls.key
            {{- end }}
            {{- if $server.mutualTls }}
            - --tls-client-ca=/secrets/tls/ca.crt
            {{- end }}
            {{- range $server.args }}
            - {{ quote . }}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          # It listens only once it has loaded a version, or found that there is none.
          startupProbe:
            grpc: {port: 50052, service: live}
            periodSeconds: 2
            failureThreshold: 450
          livenessProbe:
            grpc: {port: 50052, service: live}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            grpc: {port: 50052, service: spare.v1.Recommender}
            periodSeconds: 2
            timeoutSeconds: 2
          volumeMounts:
            - {name: cache, mountPath: /cache}
            {{- if or $logs.events $logs.shown }}
            - {name: spool, mountPath: /spool}
            {{- end }}
            {{- if $state.existingClaim }}
            - {name: state, mountPath: /state}
            {{- end }}
            {{- range $volume, $secret := $secrets }}{{ if $secret }}
            - {name: {{ $volume }}, mountPath: /secrets/{{ $volume }}, readOnly: true}
            {{- end }}{{ end }}
      volumes:
        - name: cache
          emptyDir: {sizeLimit: {{ quote .Values.store.cacheSize }}}
        {{- if or $logs.events $logs.shown }}
        - name: spool
          emptyDir: {sizeLimit: 5Gi}  # The server spools up to 2 GiB of each log.
        {{- end }}
        {{- with $state.existingClaim }}
        - name: state
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
        {{- range $volume, $secret := $secrets }}{{ if $secret }}
        - name: {{ $volume }}
          secret: {secretName: {{ quote $secret }}}
        {{- end }}{{ end }}

{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "spare.name" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels:
      {{- include "spare.release" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - from: {{ toJson $policy.clients }}
      ports: [{port: grpc}, {port: http}]
    - from: {{ toJson $policy.scrapers }}
      ports: [{port: metrics}]
  {{- with $policy.egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}

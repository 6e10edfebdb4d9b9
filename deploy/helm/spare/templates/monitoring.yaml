{{- if .Values.monitoring.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "spare.name" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "spare.release" . | nindent 6 }}
      app.kubernetes.io/component: headless
  endpoints:
    - port: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "spare.name" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
    {{- with .Values.monitoring.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "monitoring/alerts.yml" | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "spare.name" . }}-dashboard
  labels:
    {{- include "spare.labels" . | nindent 4 }}
    grafana_dashboard: "1"  # Grafana's own chart looks for this.
data:
  spare.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}

{{- if .Values.catalog.schedule }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "spare.name" . }}-items
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.catalog.schedule }}
  timeZone: {{ quote .Values.train.timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      {{- include "spare.job" (list . "items") | nindent 6 }}
{{- end }}

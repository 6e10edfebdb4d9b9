{{- if .Values.train.enabled }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ include "spare.name" . }}-train
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  schedule: {{ quote .Values.train.schedule }}
  timeZone: {{ quote .Values.train.timeZone }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      {{- include "spare.job" (list . "train") | nindent 6 }}
{{- if and .Values.train.onInstall .Release.IsInstall }}
---
# Not a hook: with --wait, Helm would run that only once the servers were ready.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "spare.firstJob" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  {{- include "spare.job" (list . "train") | nindent 2 }}
{{- end }}
{{- end }}

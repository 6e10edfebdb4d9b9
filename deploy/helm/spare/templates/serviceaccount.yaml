apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "spare.name" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}

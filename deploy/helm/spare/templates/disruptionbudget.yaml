apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "spare.name" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "spare.servers" . | nindent 6 }}

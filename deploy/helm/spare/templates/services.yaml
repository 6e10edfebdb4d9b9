apiVersion: v1
kind: Service
metadata:
  name: {{ include "spare.name" . }}
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "spare.servers" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: http, port: 8080, targetPort: http}
---
# A gRPC client keeps one connection, so it must see every replica to spread its calls.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "spare.name" . }}-headless
  labels:
    {{- include "spare.labels" . | nindent 4 }}
    app.kubernetes.io/component: headless
spec:
  clusterIP: None
  selector:
    {{- include "spare.servers" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: metrics, port: 9464, targetPort: metrics}
{{- if .Values.logs.events }}
---
# No server is ready until there is a version, and the first may have to be learned from these events.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "spare.name" . }}-events
  labels:
    {{- include "spare.labels" . | nindent 4 }}
spec:
  publishNotReadyAddresses: true
  selector:
    {{- include "spare.servers" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: http, port: 8080, targetPort: http}
{{- end }}

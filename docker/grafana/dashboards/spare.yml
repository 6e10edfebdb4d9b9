apiVersion: 1
providers:
  - {name: spare, type: file, options: {path: /etc/dashboards}}

# The demo's shop and its server, watched by Prometheus and Grafana:
#   docker compose -f docker/compose.yml up
# The shop is at http://127.0.0.1:8080/, and the dashboard at http://127.0.0.1:3000/d/spare.
name: spare
services:
  spare:
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [demo, "--listen=0.0.0.0:50051", "--http=0.0.0.0:8080", "--metrics=0.0.0.0:9464"]
    ports: ["127.0.0.1:50051:50051", "127.0.0.1:8080:8080"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../deploy/helm/spare/monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
    volumes:
      - ./grafana:/etc/grafana/provisioning:ro
      - ../deploy/helm/spare/monitoring/dashboard.json:/etc/dashboards/spare.json:ro

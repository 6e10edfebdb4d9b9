global:
  scrape_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: spare
    static_configs:
      - targets: ["spare:9464"]

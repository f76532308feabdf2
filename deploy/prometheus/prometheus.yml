# The file holds a key with the grant "metrics": glovebox keys create prometheus --grants metrics
rule_files: [alerts.yml]
scrape_configs:
  - job_name: glovebox
    authorization:
      credentials_file: glovebox_key
    static_configs:
      - targets: ["127.0.0.1:8787"]

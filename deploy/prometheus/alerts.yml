groups:
  - name: glovebox
    rules:
      - alert: GloveboxDown
        expr: up{job="glovebox"} == 0
        for: 2m
        annotations:
          summary: The gateway does not answer, or refuses the key.
      - alert: GloveboxNotReady
        expr: glovebox_ready == 0
        for: 2m
        annotations:
          summary: Sandboxes cannot start, or the database takes no writes. /readyz says which.
      - alert: GloveboxTurnsFail
        expr: >-
          sum without (status) (rate(glovebox_turns_total{status="failed"}[15m]))
          / sum without (status) (rate(glovebox_turns_total[15m])) > 0.25
        for: 15m
        annotations:
          summary: Over a quarter of the turns fail. glovebox_turn_errors_total has the codes.
      - alert: GloveboxModelFails
        expr: >-
          sum without (status) (rate(glovebox_model_calls_total{status!="200"}[10m]))
          / sum without (status) (rate(glovebox_model_calls_total[10m])) > 0.2
        for: 10m
        annotations:
          summary: The provider refuses over a fifth of the calls, or does not answer them.
      - alert: GloveboxModelIsSlow
        expr: histogram_quantile(0.9, rate(glovebox_model_first_byte_seconds_bucket[10m])) > 30
        for: 10m
        annotations:
          summary: One model call in ten waits over 30 s for its reply to begin.
      - alert: GloveboxPoolIsFull
        expr: min_over_time(glovebox_sandbox_queue[5m]) > 0
        for: 5m
        annotations:
          summary: Sessions keep waiting for a sandbox. Raise [sandbox] max.
      - alert: GloveboxLags
        expr: histogram_quantile(0.99, rate(glovebox_event_loop_lag_seconds_bucket[5m])) > 0.1
        for: 5m
        annotations:
          summary: Tokens are late, as the gateway is short of CPU.
      - alert: GloveboxDiskFills
        expr: glovebox_disk_free_bytes < 2^30
        for: 5m
        annotations:
          summary: Uploads will soon be refused. Free some space, or set storage_mb and retention_s.
      - alert: GloveboxSandboxesDie
        expr: increase(glovebox_sandbox_failures_total[15m]) > 5
        for: 0m
        annotations:
          summary: Sandboxes keep failing. The console's Sandboxes page has their output.
      - alert: GloveboxSpendIsHigh
        expr: sum without (model) (increase(glovebox_model_cost_usd_total[1h])) > 20
        for: 0m
        annotations:
          summary: Models cost over $20 in the last hour.
      - alert: GloveboxLimitsAreHit
        expr: increase(glovebox_limits_hit_total[15m]) > 50
        for: 0m
        annotations:
          summary: Callers keep hitting a limit. The audit trail says who.
      - alert: GloveboxReloadFailed
        expr: glovebox_last_reload_successful == 0
        for: 0m
        annotations:
          summary: A SIGHUP was refused, and the old secrets hold. The log says why.
      - alert: GloveboxCertificateExpires
        expr: glovebox_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        for: 0m
        annotations:
          summary: The TLS certificate expires within two weeks. Renew it, and send SIGHUP.

groups:
  - name: spare
    rules:
      - alert: SpareNotServing
        expr: >-
          (count by (namespace, job) (last_over_time(spare_model_up_to_date[6h]))
          unless count by (namespace, job) (spare_model_info))
          or (absent(spare_model_info) unless on () last_over_time(spare_model_up_to_date[6h]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server is up with a model.
          runbook: docs/runbook.md#sparenotserving
      - alert: SpareErrors
        expr: >-
          sum by (namespace, job) (rate(spare_requests_total{code=~"INTERNAL|UNKNOWN|UNAVAILABLE|DATA_LOSS"}[5m]))
          / sum by (namespace, job) (rate(spare_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls fail on the server's side.
          runbook: docs/runbook.md#spareerrors
      - alert: SpareSlow
        expr: >-
          histogram_quantile(0.99, sum by (namespace, job, le)
          (rate(spare_request_duration_seconds_bucket{method="Recommend"}[5m]))) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The p99 of Recommend is over 50 ms.
          runbook: docs/runbook.md#spareslow
      - alert: SpareShedding
        expr: >-
          sum by (namespace, job) (rate(spare_requests_total{code=~"RESOURCE_EXHAUSTED|DEADLINE_EXCEEDED"}[5m]))
          / sum by (namespace, job) (rate(spare_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls are refused or answered too late.
          runbook: docs/runbook.md#spareshedding
      - alert: SpareModelStale
        expr: >-
          time() - min by (namespace, job) (spare_model_trained_timestamp_seconds > 0) > 50 * 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The model has missed two nights of training.
          runbook: docs/runbook.md#sparemodelstale
      - alert: SpareReloadFailing
        expr: >-
          min by (namespace, job) (spare_model_up_to_date) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A server cannot load what the store points to.
          runbook: docs/runbook.md#sparereloadfailing
      - alert: SpareStateUnreachable
        expr: >-
          min by (namespace, job) (spare_state_up_to_date) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A server cannot follow stock updates.
          runbook: docs/runbook.md#sparestateunreachable
      - alert: SparePlacementShort
        expr: >-
          sum by (namespace, job, placement, arm) (rate(spare_placement_replies_total{placement!="", result!="full"}[10m]))
          / sum by (namespace, job, placement, arm) (rate(spare_placement_replies_total[10m])) > 0.2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 20% of a placement's replies are empty, short or errors.
          runbook: docs/runbook.md#spareplacementshort
      - alert: SparePlacementsStale
        expr: >-
          min by (namespace, job) (spare_placements_up_to_date) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A server cannot read the store's placements.
          runbook: docs/runbook.md#spareplacementsstale
      - alert: SpareLogsFailing
        expr: >-
          max by (namespace, job) (spare_log_upload_delay_seconds) > 300
          or sum by (namespace, job) (rate(spare_shown_log_dropped_total[5m])) > 0
          or sum by (namespace, job) (rate(spare_requests_total{method="Record", code="UNAVAILABLE"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Events or impressions are not reaching their log.
          runbook: docs/runbook.md#sparelogsfailing
      - alert: SpareUnknownItems
        expr: >-
          sum by (namespace, job) (rate(spare_session_items_total{known="false"}[15m]))
          / sum by (namespace, job) (rate(spare_session_items_total[15m])) > 0.2
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 20% of the items in requests are unknown to the model.
          runbook: docs/runbook.md#spareunknownitems
      - alert: SpareTrainingFailed
        expr: >-
          spare_training_result{result=~"failed|refused"} == 1
          or (kube_job_failed{condition="true", job_name=~".*spare.*-train-.*"} == 1
          and on (namespace, job_name) time() - kube_job_status_start_time < 86400)
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The last training failed, or its model was refused.
          runbook: docs/runbook.md#sparetrainingfailed

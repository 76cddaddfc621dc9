# A Grafana dashboard. The template gives each panel a default type, its data source and its place, three to a row,
# starts each legend with the cluster, and fills in:
#   CLUSTER  the label that tells clusters apart
#   CHOSEN   a matcher for the chosen clusters
#   LEADER   a join that keeps the gauges of their leaders
uid: veneer
title: Veneer
schemaVersion: 39
refresh: 1m
time: {from: now-24h, to: now}
templating:
  list:
    - {name: datasource, label: Data source, type: datasource, query: prometheus}
    - name: cluster
      label: Cluster
      type: query
      datasource: {type: prometheus, uid: "${datasource}"}
      query: label_values({__name__=~"veneer_info|veneer_certificate_expiry_timestamp_seconds"}, CLUSTER)
      refresh: 2
      sort: 1
      multi: true
      includeAll: true
      # This also matches series that have no such label.
      allValue: .*
      current: {text: All, value: $__all}
panels:
  - title: Saved by cover pools, in the last 30 days
    type: stat
    fieldConfig: {defaults: {unit: currencyUSD}}
    targets:
      - expr: sum by (CLUSTER) (increase(veneer_saved_dollars_total{CHOSEN}[30d]))
        instant: true
        legendFormat: saved
  - title: Saved per hour
    fieldConfig: {defaults: {unit: currencyUSD}}
    targets:
      - expr: sum by (CLUSTER, nodepool) (rate(veneer_saved_dollars_total{CHOSEN}[15m])) * 3600
        legendFormat: "{{nodepool}}"
  - title: Unused commitment per hour
    fieldConfig: {defaults: {unit: currencyUSD}}
    targets:
      - expr: max by (CLUSTER, kind, scope) (veneer_commitment_unused_dollars_per_hour and LEADER)
        legendFormat: "{{kind}} {{scope}}"
  - title: Savings Plan utilization
    fieldConfig: {defaults: {unit: percent}}
    targets:
      - expr: max by (CLUSTER, type, instance_family) (veneer_savings_plan_utilization_percent and LEADER)
        legendFormat: "{{type}} {{instance_family}}"
      - expr: max by (CLUSTER) (veneer_config_utilization_threshold_percent{CHOSEN})
        legendFormat: threshold
  - title: Time until a commitment ends
    fieldConfig: {defaults: {unit: dtdurations}}
    targets:
      - expr: min by (CLUSTER, kind, scope) (veneer_commitment_end_timestamp_seconds and LEADER) - time()
        legendFormat: "{{kind}} {{scope}}"
  - title: Cover pools, in vCPUs
    targets:
      - expr: max by (CLUSTER, nodepool) (veneer_cover_pool_limit_cpu and LEADER)
        legendFormat: "{{nodepool}} limit"
      - expr: max by (CLUSTER, nodepool) (veneer_cover_pool_cpu and LEADER)
        legendFormat: "{{nodepool}} held"
  - title: Cover vCPUs that pods request
    fieldConfig: {defaults: {unit: percentunit}}
    targets:
      - expr: max by (CLUSTER, nodepool) (veneer_cover_pool_requested_cpu / (veneer_cover_pool_cpu > 0) and LEADER)
        legendFormat: "{{nodepool}}"
  - title: Cover pools by state
    targets:
      - expr: sum by (CLUSTER, state) (veneer_cover_pool_state and LEADER)
        legendFormat: "{{state}}"
  - title: Overlays
    targets:
      - expr: max by (CLUSTER, capacity_type) (veneer_overlay_count and LEADER)
        legendFormat: "{{capacity_type}}"
      - expr: max by (CLUSTER) (veneer_overlays_rejected and LEADER)
        legendFormat: rejected by Karpenter
      - expr: sum by (CLUSTER) (veneer_overlay_settled and LEADER or 0 * veneer_leader{CHOSEN})
        legendFormat: settled to end a loop
  - title: Overlay writes per hour
    targets:
      - expr: sum by (CLUSTER, operation) (increase(veneer_overlay_operations_total{CHOSEN}[1h]))
        legendFormat: "{{operation}}"
  - title: Paused
    fieldConfig: {defaults: {unit: bool_yes_no}}
    targets:
      - expr: max by (CLUSTER) (veneer_paused_until_timestamp_seconds and LEADER) > bool time()
        legendFormat: paused
  - title: Age of the commitment data
    fieldConfig: {defaults: {unit: s}}
    targets:
      - expr: max by (CLUSTER) (veneer_lumina_data_freshness_seconds and LEADER)
        legendFormat: age
  - title: Reconciler passes
    fieldConfig: {defaults: {unit: ops}}
    targets:
      - expr: sum by (CLUSTER, result) (rate(veneer_reconciliation_total{CHOSEN}[5m]))
        legendFormat: "{{result}}"
  - title: Pools that break a guardrail
    targets:
      - expr: count by (CLUSTER, rule) (veneer_guardrail_violations > 0 and LEADER)
        legendFormat: "{{rule}}"
  - title: Admissions per hour
    targets:
      - expr: sum by (CLUSTER, hook, verdict) (increase(veneer_admission_requests_total{CHOSEN}[1h]))
        legendFormat: "{{hook}} {{verdict}}"
  - title: Admission time, 99th percentile
    fieldConfig: {defaults: {unit: s}}
    targets:
      - expr: histogram_quantile(0.99, sum by (CLUSTER, hook, le) (rate(veneer_admission_duration_seconds_bucket{CHOSEN}[1h])))
        legendFormat: "{{hook}}"

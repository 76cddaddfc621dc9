# Prometheus rules, by the part of Veneer that they watch. The template adds runbook links and fills in:
#   CLUSTER  the label that tells clusters apart. Every rule keeps it, so it fires for each cluster
#   LEADER   a join that leaves out a standby's gauges
#   HOOKS    the name of the hook configurations
#   DOLLARS  alerts.unusedDollarsPerHour
# absent() sees only that every cluster is silent, so those rules also compare with the last day.
webhook:
  - alert: VeneerWebhookDown
    expr: >-
      group by (CLUSTER) (last_over_time(veneer_certificate_expiry_timestamp_seconds[1d]))
      unless group by (CLUSTER) (veneer_certificate_expiry_timestamp_seconds)
      or absent_over_time(veneer_certificate_expiry_timestamp_seconds[1d])
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No Veneer webhook is running, so NodePools can't be created or changed. Run `veneer doctor`.
  # veneer-certs knows, where it runs. Elsewhere kube-state-metrics does, if it lists hooks at all.
  - alert: VeneerHooksMissing
    expr: >-
      group by (CLUSTER) (veneer_hook_registered == 0)
      or group by (CLUSTER) (veneer_certificate_expiry_timestamp_seconds)
      and group by (CLUSTER) (last_over_time(kube_validatingwebhookconfiguration_info[1d]))
      unless group by (CLUSTER) (kube_validatingwebhookconfiguration_info{validatingwebhookconfiguration="HOOKS"})
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Veneer's hooks are not registered, so NodePools pass unchecked. Run `helm upgrade`.
  - alert: VeneerWebhookErrors
    expr: sum by (CLUSTER) (rate(veneer_admission_errors_total{code=~"5.."}[10m])) > 0
    labels: {severity: warning}
    annotations:
      summary: The Veneer webhook failed to judge a NodePool. Its log has the cause.
  - alert: VeneerWebhookSlow
    expr: histogram_quantile(0.99, sum by (CLUSTER, le) (rate(veneer_admission_duration_seconds_bucket[10m]))) > 1
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Admissions take over a second. Check the Veneer webhook's CPU.
  - alert: VeneerCertificateExpiring
    expr: min by (CLUSTER) (veneer_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
    for: 15m
    labels: {severity: critical}
    annotations:
      summary: The Veneer webhook's certificate expires within a week. Check whatever renews it.
reconciler:
  - alert: VeneerNoLeader
    expr: >-
      group by (CLUSTER) (last_over_time(veneer_leader[1d]))
      unless group by (CLUSTER) (veneer_leader == 1)
      or absent_over_time(veneer_leader[1d])
    for: 5m
    labels: {severity: critical}
    annotations:
      summary: No Veneer reconciler leads, so discounts stay as they are, however full the commitments get.
  - alert: VeneerReconcileFailing
    expr: sum by (CLUSTER) (rate(veneer_reconciliation_total{result="error"}[5m])) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Veneer's passes keep failing. The leader's log has the cause.
  - alert: VeneerOverlaysRejected
    expr: max by (CLUSTER) (veneer_overlays_rejected > 0 and LEADER)
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Karpenter rejects {{ $value }} of Veneer's overlays. `veneer status` shows why.
  - alert: VeneerOverlaysIgnored
    expr: max by (CLUSTER) (veneer_overlays_unevaluated > 0 and LEADER)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Karpenter has not looked at Veneer's overlays. Turn on its NodeOverlay feature gate.
  - alert: VeneerGuardrailBroken
    expr: max by (CLUSTER, nodepool, rule) (veneer_guardrail_violations > 0 and LEADER)
    for: 1h
    labels: {severity: info}
    annotations:
      summary: NodePool {{ $labels.nodepool }} breaks the {{ $labels.rule }} guardrail. Run `veneer check --cluster`.
  - alert: VeneerCoverAtListPrice
    expr: max by (CLUSTER, nodepool) (veneer_cover_pool_uncovered_dollars_per_hour and LEADER) > 0
    for: 2h
    labels: {severity: warning}
    annotations:
      summary: No commitment pays for ${{ printf "%.2f" $value }} an hour of {{ $labels.nodepool }}, and its nodes can't move. Run `veneer status`.
cover-off:
  - alert: VeneerCoverAbandoned
    expr: group by (CLUSTER, nodepool) (veneer_cover_pool_limit_cpu > 0 and LEADER)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Cover is off, but {{ $labels.nodepool }} can still buy on-demand nodes. Run `veneer cleanup`.
commitments:
  - alert: VeneerCommitmentDataMissing
    expr: max by (CLUSTER) (veneer_lumina_data_available == 0 and LEADER)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Veneer has no fresh data on Savings Plans, and will withdraw their discounts. Run `veneer doctor`.
  - alert: VeneerCommitmentUnused
    expr: max by (CLUSTER, kind, scope) (veneer_commitment_unused_dollars_per_hour and LEADER) > DOLLARS
    for: 6h
    labels: {severity: info}
    annotations:
      summary: The {{ $labels.kind }} commitment ({{ $labels.scope }}) leaves ${{ printf "%.2f" $value }} an hour unused. Run `veneer savings`.
  - alert: VeneerCommitmentEnding
    expr: min by (CLUSTER, kind, scope) (veneer_commitment_end_timestamp_seconds and LEADER) - time() > 0 < 30 * 86400
    for: 1h
    labels: {severity: info}
    annotations:
      summary: The {{ $labels.kind }} commitment ({{ $labels.scope }}) ends, at least in part, in {{ humanizeDuration $value }}.
  - alert: VeneerPaused
    expr: max by (CLUSTER) (veneer_paused_until_timestamp_seconds and LEADER) > time()
    for: 24h
    labels: {severity: info}
    annotations:
      summary: Veneer has been paused for a day, so commitments may go unused. Run `veneer resume`.
reserved-instances:
  - alert: VeneerReservedInstanceDataMissing
    expr: max by (CLUSTER) (veneer_reserved_instance_data_available == 0 and LEADER)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Veneer has no fresh data on Reserved Instances, and will withdraw their discounts. Run `veneer doctor`.
publisher:
  - alert: VeneerPublisherStale
    expr: >-
      time() - max by (CLUSTER) (max_over_time(veneer_publisher_reading_timestamp_seconds[1d])) > 300
      or absent_over_time(veneer_publisher_reading_timestamp_seconds[1d])
    for: 5m
    labels: {severity: warning}
    annotations:
      summary: Veneer's publisher has stopped writing, so every cluster will soon lose its commitment data.
  - alert: VeneerPublisherIncomplete
    expr: max by (CLUSTER) (veneer_publisher_reading_problems) > 0
    for: 10m
    labels: {severity: warning}
    annotations:
      summary: Veneer's publisher can't read part of the organization. Its log names the account and the call.

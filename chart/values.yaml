# Every value is described in docs/chart-values.md. values.schema.json refuses any other.

image:
  # No image is published: build the Dockerfile and push it to your registry.
  repository: veneer
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
nameOverride: ""
fullnameOverride: ""
commonLabels: {}

# Veneer's own settings (docs/settings.md). Commitments need commitments.source: aws or published, and an IAM
# role; or, from Lumina, aws.accountId, aws.region and prometheusUrl.
config: {}

serviceAccount:
  create: true
  # The reconciler's. The webhook has its own, so that what faces the network has none of these rights.
  name: ""
  webhookName: ""
  # For IRSA. Pod Identity needs no value: associate the role with the account.
  roleArn: ""

rbac:
  create: true

# Fields to lay over those of the restricted Pod Security profile. A null removes one.
podSecurityContext: {}
securityContext: {}

# Credentials for Prometheus, from a Secret of yours. Name the keys that it has.
prometheusSecret:
  name: ""
  bearerTokenKey: ""
  passwordKey: ""
  caKey: ""

webhook:
  enabled: true
  replicas: 2
  # Not 10250, which is the kubelet's on Fargate.
  port: 9443
  # Not 8080, which is often taken under hostNetwork.
  metricsPort: 9444
  servicePort: 443
  # For overlay CNIs on EKS, where the API server can't reach pod addresses.
  hostNetwork: false
  # Of validation. Mutation always fails open, because validation judges the final object.
  failurePolicy: Fail
  timeoutSeconds: 5
  # Follows EC2NodeClasses and NodePools, read-only. Without it pod-density goes by the settings alone.
  watch: true
  # More kinds to review. These hooks fail open.
  hooks:
    ec2NodeClasses: false
    podDisruptionBudgets: false
  # Memory follows docs/benchmarks.md. No CPU limit: throttling would only slow admissions down.
  resources:
    requests: {cpu: 50m, memory: 80Mi}
    limits: {memory: 256Mi}
  podDisruptionBudget: true
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
  # Empty prefers nodes that Karpenter doesn't manage. It only prefers: EKS Auto Mode has none.
  affinity: {}
  # Empty spreads over nodes and zones, where there are several.
  topologySpreadConstraints: []
  podAnnotations: {}
  podLabels: {}
  serviceAccountAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []

reconciler:
  enabled: true
  replicas: 2
  # Overlays never expire, so without this they would go on changing prices after `helm uninstall`.
  cleanupOnUninstall: true
  resources:
    requests: {cpu: 50m, memory: 96Mi}
    limits: {memory: 384Mi}
  podDisruptionBudget: true
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
  affinity: {}
  topologySpreadConstraints: []
  podAnnotations: {}
  podLabels: {}
  serviceAccountAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []

# Reads AWS for a whole organization, and writes to config.commitments.url (docs/organizations.md).
# Switch it on in one cluster only.
publisher:
  enabled: false
  # For IRSA. Pod Identity needs no value: associate the role with the publisher's own account.
  roleArn: ""
  # Enough for 100 accounts and 50,000 instances.
  resources:
    requests: {cpu: 200m, memory: 256Mi}
    limits: {memory: 384Mi}
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations:
    - {key: CriticalAddonsOnly, operator: Exists}
  affinity: {}
  topologySpreadConstraints: []
  podAnnotations: {}
  podLabels: {}
  serviceAccountAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []

tls:
  # self-issued, cert-manager or secret (docs/tls.md).
  mode: self-issued
  lifetime: 2160h
  caLifetime: 8760h
  selfIssued:
    interval: 10s
    # Open only with serviceMonitor.enabled or alerts.enabled.
    metricsPort: 9445
    resources:
      requests: {cpu: 10m, memory: 64Mi}
      limits: {memory: 128Mi}
  certManager:
    # Empty makes a CA and an Issuer for this release.
    issuerRef: {}
  secret:
    name: ""
    caBundle: ""

networkPolicy:
  enabled: false
  # Empty admits everyone: a managed API server has no pod to select, and its addresses change.
  webhookFrom: []
  metricsFrom: []

# The label that tells clusters apart, where several share a Prometheus.
clusterLabel: cluster

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
  relabelings: []
  metricRelabelings: []

alerts:
  enabled: false
  # Of the PrometheusRule, and of each alert in it.
  labels: {}
  ruleLabels: {}
  disabled: []
  # Where your copy of that page can be read.
  runbookUrl: docs/operations.md
  unusedDollarsPerHour: 5

dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

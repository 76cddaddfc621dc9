# Recorded from a8671e3 by tests/promises/record.py.
values:
- image
- image.repository
- image.tag
- image.digest
- image.pullPolicy
- image.pullPolicy takes Always
- image.pullPolicy takes IfNotPresent
- image.pullPolicy takes Never
- imagePullSecrets
- nameOverride
- fullnameOverride
- commonLabels
- config
- config.prometheusUrl
- config.logLevel
- config.logLevel takes debug
- config.logLevel takes info
- config.logLevel takes warn
- config.logLevel takes error
- config.metricsBindAddress
- config.healthProbeBindAddress
- config.reconcileInterval
- config.commitments
- config.commitments.source
- config.commitments.source takes lumina
- config.commitments.source takes aws
- config.commitments.staleAfter
- config.commitments.staleAfter.savingsPlans
- config.commitments.staleAfter.reservedInstances
- config.commitments.staleAfter.instances
- config.commitments.accounts
- config.commitments.regions
- config.commitments.unseenDollars
- config.commitments.costExplorer
- config.prometheus
- config.prometheus.timeout
- config.prometheus.bearerTokenFile
- config.prometheus.basicAuth
- config.prometheus.caFile
- config.prometheus.headers
- config.prometheus.sigv4Region
- config.prometheus.selector
- config.prometheus.labels
- config.prometheus.labels.accountId
- config.prometheus.labels.region
- config.aws
- config.aws.accountId
- config.aws.region
- config.aws.includeLinkedAccounts
- config.overlays
- config.overlays.disabled
- config.overlays.merge
- config.overlays.preset
- config.overlays.preset takes cautious
- config.overlays.preset takes fill
- config.overlays.utilizationThreshold
- config.overlays.hysteresis
- config.overlays.staleGrace
- config.overlays.headroomShare
- config.overlays.excludeNodePools
- config.overlays.reservedInstance
- config.overlays.reservedInstance.enabled
- config.overlays.reservedInstance.priceAdjustment
- config.overlays.ec2InstanceSavingsPlan
- config.overlays.ec2InstanceSavingsPlan.enabled
- config.overlays.ec2InstanceSavingsPlan.priceAdjustment
- config.overlays.computeSavingsPlan
- config.overlays.computeSavingsPlan.enabled
- config.overlays.computeSavingsPlan.priceAdjustment
- config.overlays.computeSavingsPlan.nodePoolSelector
- config.overlays.computeSavingsPlan.nodePoolSelector.names
- config.overlays.computeSavingsPlan.minRemainingCapacityDollars
- config.overlays.computeSavingsPlan.minBelowThresholdDuration
- config.overlays.weights
- config.overlays.weights.reservedInstance
- config.overlays.weights.ec2InstanceSavingsPlan
- config.overlays.weights.computeSavingsPlan
- config.overlays.naming
- config.overlays.naming.reservedInstancePrefix
- config.overlays.naming.ec2InstanceSavingsPlanPrefix
- config.overlays.naming.computeSavingsPlanPrefix
- config.preferences
- config.preferences.enabled
- config.cover
- config.cover.enabled
- config.cover.maxNodeCpu
- config.network
- config.network.mode
- config.network.mode takes cilium-prefix
- config.network.mode takes vpc-cni-prefix
- config.network.mode takes vpc-cni
- config.network.mode takes ipv6
- config.network.mode takes overlay
- config.network.reservedENIs
- config.guardrails
- config.guardrails.nitro
- config.guardrails.nitro.mode
- config.guardrails.nitro.mode takes fix
- config.guardrails.nitro.mode takes deny
- config.guardrails.nitro.mode takes warn
- config.guardrails.nitro.mode takes off
- config.guardrails.nitro.mode takes False
- config.guardrails.nitro.allowMetal
- config.guardrails.minSize
- config.guardrails.minSize.mode
- config.guardrails.minSize.mode takes fix
- config.guardrails.minSize.mode takes deny
- config.guardrails.minSize.mode takes warn
- config.guardrails.minSize.mode takes off
- config.guardrails.minSize.mode takes False
- config.guardrails.minSize.size
- config.guardrails.podDensity
- config.guardrails.podDensity.mode
- config.guardrails.podDensity.mode takes deny
- config.guardrails.podDensity.mode takes warn
- config.guardrails.podDensity.mode takes off
- config.guardrails.podDensity.mode takes False
- config.guardrails.podDensity.maxPods
- config.guardrails.budgets
- config.guardrails.budgets.mode
- config.guardrails.budgets.mode takes deny
- config.guardrails.budgets.mode takes warn
- config.guardrails.budgets.mode takes off
- config.guardrails.budgets.mode takes False
- config.guardrails.pdb
- config.guardrails.pdb.mode
- config.guardrails.pdb.mode takes deny
- config.guardrails.pdb.mode takes warn
- config.guardrails.pdb.mode takes off
- config.guardrails.pdb.mode takes False
- config.guardrails.exempt
- config.catalog
- config.catalog.extraFiles
- serviceAccount
- serviceAccount.create
- serviceAccount.name
- serviceAccount.webhookName
- serviceAccount.roleArn
- rbac
- rbac.create
- podSecurityContext
- securityContext
- prometheusSecret
- prometheusSecret.name
- prometheusSecret.bearerTokenKey
- prometheusSecret.passwordKey
- prometheusSecret.caKey
- webhook
- webhook.enabled
- webhook.replicas
- webhook.resources
- webhook.podDisruptionBudget
- webhook.priorityClassName
- webhook.nodeSelector
- webhook.tolerations
- webhook.affinity
- webhook.topologySpreadConstraints
- webhook.podAnnotations
- webhook.podLabels
- webhook.serviceAccountAnnotations
- webhook.env
- webhook.volumes
- webhook.volumeMounts
- webhook.watch
- webhook.hooks
- webhook.hooks.ec2NodeClasses
- webhook.hooks.podDisruptionBudgets
- webhook.port
- webhook.metricsPort
- webhook.servicePort
- webhook.hostNetwork
- webhook.failurePolicy
- webhook.failurePolicy takes Fail
- webhook.failurePolicy takes Ignore
- webhook.timeoutSeconds
- reconciler
- reconciler.enabled
- reconciler.replicas
- reconciler.resources
- reconciler.podDisruptionBudget
- reconciler.priorityClassName
- reconciler.nodeSelector
- reconciler.tolerations
- reconciler.affinity
- reconciler.topologySpreadConstraints
- reconciler.podAnnotations
- reconciler.podLabels
- reconciler.serviceAccountAnnotations
- reconciler.env
- reconciler.volumes
- reconciler.volumeMounts
- reconciler.cleanupOnUninstall
- tls
- tls.mode
- tls.mode takes self-issued
- tls.mode takes cert-manager
- tls.mode takes secret
- tls.lifetime
- tls.caLifetime
- tls.selfIssued
- tls.selfIssued.interval
- tls.selfIssued.metricsPort
- tls.selfIssued.resources
- tls.certManager
- tls.certManager.issuerRef
- tls.secret
- tls.secret.name
- tls.secret.caBundle
- networkPolicy
- networkPolicy.enabled
- networkPolicy.webhookFrom
- networkPolicy.metricsFrom
- clusterLabel
- serviceMonitor
- serviceMonitor.enabled
- serviceMonitor.labels
- serviceMonitor.interval
- serviceMonitor.relabelings
- serviceMonitor.metricRelabelings
- alerts
- alerts.enabled
- alerts.labels
- alerts.ruleLabels
- alerts.disabled
- alerts.runbookUrl
- alerts.unusedDollarsPerHour
- dashboard
- dashboard.enabled
- dashboard.labels
- global
installs:
  default:
    values:
      config:
        aws:
          accountId: '123456789012'
          region: us-west-2
    objects:
      PodDisruptionBudget veneer-reconciler:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: reconciler
      PodDisruptionBudget veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      ServiceAccount veneer-reconciler: null
      ServiceAccount veneer-webhook: null
      ServiceAccount veneer-watch: null
      Secret veneer-ca: null
      Secret veneer-watch: null
      ConfigMap veneer-config: null
      ClusterRole veneer-reconciler: null
      ClusterRole veneer-webhook: null
      ClusterRole veneer-watch: null
      ClusterRoleBinding veneer-reconciler: null
      ClusterRoleBinding veneer-webhook: null
      ClusterRoleBinding veneer-watch: null
      Role veneer-reconciler: null
      Role veneer-events: null
      Role veneer-webhook: null
      RoleBinding veneer-reconciler: null
      RoleBinding veneer-events: null
      RoleBinding veneer-webhook: null
      Service veneer-reconciler:
        app.kubernetes.io/name: veneer
        app.kubernetes.io/instance: veneer
        app.kubernetes.io/component: reconciler
      Service veneer-webhook:
        app.kubernetes.io/name: veneer
        app.kubernetes.io/instance: veneer
        app.kubernetes.io/component: webhook
      Deployment veneer-reconciler:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: reconciler
      Deployment veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      MutatingWebhookConfiguration veneer-webhook: null
      ValidatingWebhookConfiguration veneer-webhook: null
      ServiceAccount veneer-cleanup: null
      ServiceAccount veneer-doctor: null
      ClusterRole veneer-cleanup: null
      ClusterRole veneer-doctor: null
      ClusterRoleBinding veneer-cleanup: null
      ClusterRoleBinding veneer-doctor: null
      Role veneer-cleanup: null
      RoleBinding veneer-cleanup: null
      Pod veneer-doctor: null
      Job veneer-cleanup: null
  monitored:
    values:
      config:
        aws:
          accountId: '123456789012'
          region: us-west-2
      networkPolicy:
        enabled: true
      serviceMonitor:
        enabled: true
      alerts:
        enabled: true
      dashboard:
        enabled: true
    objects:
      NetworkPolicy veneer-webhook: null
      NetworkPolicy veneer-reconciler: null
      PodDisruptionBudget veneer-reconciler:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: reconciler
      PodDisruptionBudget veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      ServiceAccount veneer-reconciler: null
      ServiceAccount veneer-webhook: null
      ServiceAccount veneer-watch: null
      Secret veneer-ca: null
      Secret veneer-watch: null
      ConfigMap veneer-config: null
      ConfigMap veneer-dashboard: null
      ClusterRole veneer-reconciler: null
      ClusterRole veneer-webhook: null
      ClusterRole veneer-watch: null
      ClusterRoleBinding veneer-reconciler: null
      ClusterRoleBinding veneer-webhook: null
      ClusterRoleBinding veneer-watch: null
      Role veneer-reconciler: null
      Role veneer-events: null
      Role veneer-webhook: null
      RoleBinding veneer-reconciler: null
      RoleBinding veneer-events: null
      RoleBinding veneer-webhook: null
      Service veneer-reconciler:
        app.kubernetes.io/name: veneer
        app.kubernetes.io/instance: veneer
        app.kubernetes.io/component: reconciler
      Service veneer-webhook:
        app.kubernetes.io/name: veneer
        app.kubernetes.io/instance: veneer
        app.kubernetes.io/component: webhook
      Deployment veneer-reconciler:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: reconciler
      Deployment veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      MutatingWebhookConfiguration veneer-webhook: null
      ValidatingWebhookConfiguration veneer-webhook: null
      PrometheusRule veneer-alerts: null
      ServiceMonitor veneer-metrics:
        matchLabels:
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/name: veneer
      ServiceAccount veneer-cleanup: null
      ServiceAccount veneer-doctor: null
      ClusterRole veneer-cleanup: null
      ClusterRole veneer-doctor: null
      ClusterRoleBinding veneer-cleanup: null
      ClusterRoleBinding veneer-doctor: null
      Role veneer-cleanup: null
      RoleBinding veneer-cleanup: null
      Pod veneer-doctor: null
      Job veneer-cleanup: null
  cert-manager:
    values:
      config:
        aws:
          accountId: '123456789012'
          region: us-west-2
      tls:
        mode: cert-manager
    objects:
      PodDisruptionBudget veneer-reconciler:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: reconciler
      PodDisruptionBudget veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      ServiceAccount veneer-reconciler: null
      ServiceAccount veneer-webhook: null
      ServiceAccount veneer-watch: null
      Secret veneer-watch: null
      ConfigMap veneer-config: null
      ClusterRole veneer-reconciler: null
      ClusterRole veneer-watch: null
      ClusterRoleBinding veneer-reconciler: null
      ClusterRoleBinding veneer-watch: null
      Role veneer-reconciler: null
      Role veneer-events: null
      RoleBinding veneer-reconciler: null
      RoleBinding veneer-events: null
      Service veneer-reconciler:
        app.kubernetes.io/name: veneer
        app.kubernetes.io/instance: veneer
        app.kubernetes.io/component: reconciler
      Service veneer-webhook:
        app.kubernetes.io/name: veneer
        app.kubernetes.io/instance: veneer
        app.kubernetes.io/component: webhook
      Deployment veneer-reconciler:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: reconciler
      Deployment veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      MutatingWebhookConfiguration veneer-webhook: null
      ValidatingWebhookConfiguration veneer-webhook: null
      Certificate veneer-root: null
      Certificate veneer-webhook: null
      Issuer veneer-root: null
      Issuer veneer-webhook: null
      ServiceAccount veneer-cleanup: null
      ServiceAccount veneer-doctor: null
      ClusterRole veneer-cleanup: null
      ClusterRole veneer-doctor: null
      ClusterRoleBinding veneer-cleanup: null
      ClusterRoleBinding veneer-doctor: null
      Role veneer-cleanup: null
      RoleBinding veneer-cleanup: null
      Pod veneer-doctor: null
      Job veneer-cleanup: null
  webhook only:
    values:
      reconciler:
        enabled: false
    objects:
      PodDisruptionBudget veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      ServiceAccount veneer-webhook: null
      ServiceAccount veneer-watch: null
      Secret veneer-ca: null
      Secret veneer-watch: null
      ConfigMap veneer-config: null
      ClusterRole veneer-webhook: null
      ClusterRole veneer-watch: null
      ClusterRoleBinding veneer-webhook: null
      ClusterRoleBinding veneer-watch: null
      Role veneer-webhook: null
      RoleBinding veneer-webhook: null
      Service veneer-webhook:
        app.kubernetes.io/name: veneer
        app.kubernetes.io/instance: veneer
        app.kubernetes.io/component: webhook
      Deployment veneer-webhook:
        matchLabels:
          app.kubernetes.io/name: veneer
          app.kubernetes.io/instance: veneer
          app.kubernetes.io/component: webhook
      MutatingWebhookConfiguration veneer-webhook: null
      ValidatingWebhookConfiguration veneer-webhook: null
      ServiceAccount veneer-doctor: null
      ClusterRole veneer-doctor: null
      ClusterRoleBinding veneer-doctor: null
      Pod veneer-doctor: null

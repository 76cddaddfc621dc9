# Recorded from bd04b2a by tests/promises/record.py.
cautious:
  prometheusUrl: http://prometheus:9090
  logLevel: info
  metricsBindAddress: :8080
  healthProbeBindAddress: :8081
  reconcileInterval: 30.0
  prometheus:
    timeout: 10.0
    bearerTokenFile: ''
    basicAuth: null
    caFile: ''
    headers: {}
    sigv4Region: ''
    selector: ''
    labels:
      accountId: account_id
      region: region
  aws:
    accountId: ''
    region: ''
    includeLinkedAccounts: false
  overlays:
    disabled: false
    preset: cautious
    utilizationThreshold: 95.0
    hysteresis: 3.0
    staleGrace: 1800.0
    headroomShare: 100.0
    excludeNodePools: []
    reservedInstance:
      enabled: true
      priceAdjustment: '-90'
    ec2InstanceSavingsPlan:
      enabled: true
      priceAdjustment: '-90'
    computeSavingsPlan:
      enabled: true
      priceAdjustment: '-50'
      nodePoolSelector:
        names: []
      minRemainingCapacityDollars: 50.0
      minBelowThresholdDuration: 900.0
    weights:
      reservedInstance: 30
      ec2InstanceSavingsPlan: 20
      computeSavingsPlan: 10
    naming:
      reservedInstancePrefix: cost-aware-ri
      ec2InstanceSavingsPlanPrefix: cost-aware-ec2-sp
      computeSavingsPlanPrefix: cost-aware-compute-sp
  preferences:
    enabled: true
  guardrails:
    nitro:
      mode: fix
      allowMetal: true
    minSize:
      mode: fix
      size: large
    podDensity:
      mode: warn
      maxPods: 110
    exempt: []
  catalog:
    extraFiles: []
fill:
  prometheusUrl: http://prometheus:9090
  logLevel: info
  metricsBindAddress: :8080
  healthProbeBindAddress: :8081
  reconcileInterval: 30.0
  prometheus:
    timeout: 10.0
    bearerTokenFile: ''
    basicAuth: null
    caFile: ''
    headers: {}
    sigv4Region: ''
    selector: ''
    labels:
      accountId: account_id
      region: region
  aws:
    accountId: ''
    region: ''
    includeLinkedAccounts: false
  overlays:
    disabled: false
    preset: fill
    utilizationThreshold: 100.0
    hysteresis: 1.5
    staleGrace: 1800.0
    headroomShare: 100.0
    excludeNodePools: []
    reservedInstance:
      enabled: true
      priceAdjustment: '-98'
    ec2InstanceSavingsPlan:
      enabled: true
      priceAdjustment: '-95'
    computeSavingsPlan:
      enabled: true
      priceAdjustment: '-91'
      nodePoolSelector:
        names: []
      minRemainingCapacityDollars: 0.0
      minBelowThresholdDuration: 0.0
    weights:
      reservedInstance: 30
      ec2InstanceSavingsPlan: 20
      computeSavingsPlan: 10
    naming:
      reservedInstancePrefix: cost-aware-ri
      ec2InstanceSavingsPlanPrefix: cost-aware-ec2-sp
      computeSavingsPlanPrefix: cost-aware-compute-sp
  preferences:
    enabled: true
  guardrails:
    nitro:
      mode: fix
      allowMetal: true
    minSize:
      mode: fix
      size: large
    podDensity:
      mode: warn
      maxPods: 110
    exempt: []
  catalog:
    extraFiles: []

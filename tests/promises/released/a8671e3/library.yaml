# Recorded from a8671e3 by tests/promises/record.py.
signatures:
  load_config:
  - path
  - flags?
  load_catalog:
  - extra_files?
  parse_nodepool:
  - raw
  Policy:
  - config
  - catalog
  read_scrape:
  - path
  usage_in:
  - scrape
  - config
  - now
  Observed:
  - now
  - pools?
  - overlays?
  - usage?
  - activity?
  - unreadable?
  - daemons?
  - blind?
  Memory:
  - wanted?
  - compute_eligible_since?
  - loops?
  - ends?
  plan:
  - config
  - catalog
  - observed
  - memory
  Policy.mutate:
  - self
  - pool
  - stored?
  - known?
  Policy.validate:
  - self
  - pool
  - stored?
  - known?
  Policy.admit:
  - self
  - pool
  - stored?
  - known?
  - patch?
results:
  spot:
    outcome: allow
    fixes: []
    errors: []
    audit: {}
  on-demand:
    outcome: allow
    fixes: []
    errors: []
    audit: {}
  denied:
    outcome: deny
    fixes: []
    errors:
    - - nitro
      - spec.template.spec.requirements[0]
    - - min-size
      - spec.template.spec.requirements[0]
    - - preference
      - metadata.annotations[veneer.io/preference.1]
    audit:
      nitro: 1
      min-size: 1
  after 0 s:
    overlays:
      pref-spot-1:
        weight: 1
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - spot
        - key: kubernetes.io/arch
          operator: In
          values:
          - arm64
        priceAdjustment: -20%
      pref-spot-2:
        weight: 2
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - spot
        - key: kubernetes.io/arch
          operator: In
          values:
          - arm64
        - key: karpenter.k8s.aws/instance-generation
          operator: Gt
          values:
          - '6'
        priceAdjustment: -30%
      pref-on-demand-1:
        weight: 1
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - on-demand
        - key: karpenter.k8s.aws/instance-cpu-manufacturer
          operator: In
          values:
          - amd
        priceAdjustment: -10%
      pref-on-demand-2:
        weight: 2
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - on-demand
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values:
          - c7g
          - m7g
          - r7g
        priceAdjustment: -25%
    decisions:
    - - Compute Savings Plans
      - false
      - waiting
    problems: 1
  after 3600 s:
    overlays:
      cost-aware-compute-sp-global:
        weight: 10
        requirements:
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        - key: karpenter.sh/nodepool
          operator: NotIn
          values:
          - spot
        priceAdjustment: -50%
      pref-on-demand-1-compute-sp:
        weight: 11
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - on-demand
        - key: karpenter.k8s.aws/instance-cpu-manufacturer
          operator: In
          values:
          - amd
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        priceAdjustment: -55%
      pref-on-demand-2-compute-sp:
        weight: 12
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - on-demand
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values:
          - c7g
          - m7g
          - r7g
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        priceAdjustment: -62.5%
      pref-spot-1:
        weight: 1
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - spot
        - key: kubernetes.io/arch
          operator: In
          values:
          - arm64
        priceAdjustment: -20%
      pref-spot-2:
        weight: 2
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - spot
        - key: kubernetes.io/arch
          operator: In
          values:
          - arm64
        - key: karpenter.k8s.aws/instance-generation
          operator: Gt
          values:
          - '6'
        priceAdjustment: -30%
      pref-on-demand-1:
        weight: 1
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - on-demand
        - key: karpenter.k8s.aws/instance-cpu-manufacturer
          operator: In
          values:
          - amd
        priceAdjustment: -10%
      pref-on-demand-2:
        weight: 2
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - on-demand
        - key: karpenter.k8s.aws/instance-family
          operator: In
          values:
          - c7g
          - m7g
          - r7g
        priceAdjustment: -25%
    decisions:
    - - Compute Savings Plans
      - true
      - capacity_available
    problems: 1

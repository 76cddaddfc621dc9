# Recorded from bd04b2a by tests/promises/record.py.
veneer.config.Aws:
  built: []
  methods: {}
  values:
  - account_id
  - include_linked_accounts
  - region
veneer.config.BasicAuth:
  built: []
  methods: {}
  values:
  - password
  - password_file
  - username
veneer.config.Commitment:
  built: []
  methods: {}
  values:
  - enabled
  - price_adjustment
veneer.config.ComputeSavingsPlan:
  built: []
  methods: {}
  values:
  - enabled
  - min_below_threshold_duration
  - min_remaining_capacity_dollars
  - node_pool_selector
  - price_adjustment
veneer.config.Config:
  built: []
  methods:
    require_aws:
    - self
  values:
  - aws
  - catalog
  - guardrails
  - has_aws
  - health_probe_bind_address
  - log_level
  - metrics_bind_address
  - overlays
  - preferences
  - prometheus
  - prometheus_url
  - reads_commitments
  - reconcile_interval
veneer.config.Exemption:
  built: []
  methods: {}
  values:
  - node_pools
  - rules
veneer.config.Guardrails:
  built: []
  methods: {}
  values:
  - exempt
  - min_size
  - nitro
  - pod_density
veneer.config.InstanceCatalog:
  built: []
  methods: {}
  values:
  - extra_files
veneer.config.LuminaLabels:
  built: []
  methods: {}
  values:
  - account_id
  - region
veneer.config.MinSize:
  built: []
  methods: {}
  values:
  - mode
  - size
veneer.config.Naming:
  built: []
  methods: {}
  values:
  - compute_savings_plan_prefix
  - ec2_instance_savings_plan_prefix
  - reserved_instance_prefix
veneer.config.Nitro:
  built: []
  methods: {}
  values:
  - allow_metal
  - mode
veneer.config.NodePoolSelector:
  built: []
  methods: {}
  values:
  - names
veneer.config.Overlays:
  built: []
  methods: {}
  values:
  - compute_savings_plan
  - disabled
  - ec2_instance_savings_plan
  - exclude_node_pools
  - headroom_share
  - hysteresis
  - naming
  - preset
  - reserved_instance
  - stale_grace
  - utilization_threshold
  - weights
veneer.config.PodDensity:
  built: []
  methods: {}
  values:
  - max_pods
  - mode
veneer.config.Preferences:
  built: []
  methods: {}
  values:
  - enabled
veneer.config.Prometheus:
  built: []
  methods: {}
  values:
  - basic_auth
  - bearer_token_file
  - ca_file
  - headers
  - labels
  - selector
  - sigv4_region
  - timeout
veneer.config.Weights:
  built: []
  methods: {}
  values:
  - composed
  - compute_savings_plan
  - ec2_instance_savings_plan
  - own
  - reserved_instance
veneer.karpenter.catalog.Catalog:
  built:
  - types
  methods:
    with_guesses:
    - self
    - names
    sizes_below:
    - self
    - rank
    values:
    - self
    - label
    having:
    - self
    - label
    - values
    ladder:
    - self
    - label
    meeting:
    - self
    - label
    - requirement
    unsettled:
    - self
    - label
    select:
    - self
    - provider
    - requirements
    knows:
    - self
    - label
    - value
    distinct:
    - self
    - label
    - types
    members:
    - self
    - types
    examples:
    - self
    - types
    - limit?
  values: []
veneer.karpenter.instance_type.InstanceType:
  built:
  - name
  - labels
  - enis?
  - ipv4_per_eni?
  methods: {}
  values:
  - accelerators
  - enis
  - family
  - ipv4_per_eni
  - labels
  - memory_mib
  - metal
  - name
  - pod_addresses
  - vcpus
veneer.karpenter.labels.Label:
  built:
  - name
  - unit?
  - choices?
  methods: {}
  values:
  - choices
  - name
  - unit
veneer.karpenter.labels.Provider:
  built:
  - domain?
  - own?
  - more?
  methods: {}
  values: []
veneer.karpenter.nodepool.NodePool:
  built:
  - name
  - uid
  - provider
  - listed
  - labels
  - requirements
  - annotations
  - template_annotations
  - deleting
  methods:
    path:
    - self
    - index
    with_requirements:
    - self
    - added
  values:
  - annotations
  - deleting
  - labels
  - listed
  - name
  - provider
  - requirements
  - template_annotations
  - uid
veneer.karpenter.overlay.Coverage:
  built:
  - types
  - capacity_types
  - zones
  methods:
    overlaps:
    - self
    - other
  values:
  - capacity_types
  - types
  - zones
veneer.karpenter.overlay.Overlay:
  built:
  - name
  - weight?
  - requirements?
  - price_adjustment?
  - price?
  - capacity?
  - labels?
  - annotations?
  - owner?
  - status?
  methods:
    apply:
    - self
    - list_price
    coverage:
    - self
    - pool
    - catalog
    manifest:
    - self
  values:
  - annotations
  - capacity
  - labels
  - name
  - ours
  - owner
  - pool_names
  - price
  - price_adjustment
  - requirements
  - sets_price
  - status
  - weight
veneer.karpenter.overlay.Owner:
  built:
  - name
  - uid
  methods: {}
  values:
  - name
  - uid
veneer.karpenter.overlay.Status:
  built:
  - uid?
  - version?
  - created?
  - deleting?
  - valid?
  - message?
  - evaluated?
  methods: {}
  values:
  - created
  - deleting
  - evaluated
  - message
  - uid
  - valid
  - version
veneer.karpenter.requirements.Requirement:
  built:
  - key
  - operator
  - values?
  - min_values?
  methods:
    allows:
    - self
    - value
    manifest:
    - self
    as_yaml:
    - self
  values:
  - bounds
  - key
  - min_values
  - operator
  - values
veneer.karpenter.typeset.Ladder:
  built:
  - rungs
  methods:
    between:
    - self
    - low
    - high
    highest:
    - self
    - types
  values: []
veneer.policy.engine.Policy:
  built:
  - config
  - catalog
  methods:
    mutate:
    - self
    - pool
    - stored?
    validate:
    - self
    - pool
    - stored?
    admit:
    - self
    - pool
    - stored?
    audit:
    - self
    - pool
  values: []
veneer.policy.findings.Finding:
  built:
  - rule
  - severity
  - path
  - message
  methods: {}
  values:
  - message
  - path
  - rule
  - severity
veneer.policy.findings.Verdict:
  built:
  - findings?
  - fixes?
  - exempted?
  - instance_types?
  methods:
    denial:
    - self
    - name
  values:
  - errors
  - exempted
  - findings
  - fixes
  - instance_types
  - outcome
veneer.savings.commitments.Memory:
  built:
  - wanted?
  - compute_eligible_since?
  - loops?
  methods: {}
  values:
  - compute_eligible_since
  - loops
  - wanted
veneer.savings.damping.Loop:
  built:
  - last
  - rounds?
  - left_out?
  methods: {}
  values:
  - last
  - left_out
  - rounds
veneer.savings.decisions.Decision:
  built:
  - target
  - exists
  - code
  - reason
  - shape?
  methods: {}
  values:
  - code
  - exists
  - reason
  - shape
  - target
veneer.savings.decisions.Shape:
  built:
  - zones?
  - use_unknown?
  - held_since?
  - left_out?
  methods: {}
  values:
  - held_since
  - left_out
  - use_unknown
  - zones
veneer.savings.ledger.Activity:
  built:
  - changes?
  - nodes?
  methods:
    since:
    - self
    - sampled
  values:
  - changes
  - nodes
veneer.savings.ledger.Change:
  built:
  - time
  - direction
  - instance_type
  - zone
  methods: {}
  values:
  - direction
  - instance_type
  - time
  - zone
veneer.savings.planner.Observed:
  built:
  - now
  - pools?
  - overlays?
  - usage?
  - activity?
  methods: {}
  values:
  - activity
  - now
  - overlays
  - pools
  - usage
veneer.savings.planner.Plan:
  built:
  - overlays
  - decisions
  - problems
  - adjusted
  - memory
  methods: {}
  values:
  - adjusted
  - decisions
  - memory
  - overlays
  - problems
veneer.savings.problems.Problem:
  built:
  - subject
  - reason
  - message
  methods: {}
  values:
  - message
  - reason
  - subject
veneer.savings.problems.Subject:
  built:
  - kind
  - name
  - uid?
  methods: {}
  values:
  - kind
  - name
  - uid
veneer.savings.usage.Balance:
  built:
  - commitment
  - remaining
  methods: {}
  values:
  - commitment
  - remaining
  - utilization
veneer.savings.usage.Group:
  built:
  - instance_type
  - zone
  - cost_type
  methods: {}
  values:
  - cost_type
  - instance_type
  - zone
veneer.savings.usage.Kind:
  built: []
  methods: {}
  values:
  - RESERVED=reserved-instance
  - EC2_INSTANCE=ec2-instance-savings-plan
  - COMPUTE=compute-savings-plan
veneer.savings.usage.Target:
  built:
  - kind
  - family?
  - instance_type?
  methods: {}
  values:
  - family
  - instance_type
  - kind
veneer.savings.usage.Usage:
  built:
  - refreshed?
  - plans?
  - reserved?
  - reserved_zones?
  - instances?
  - unreserved?
  - plan_rates?
  - list_prices?
  - partial?
  - error?
  methods:
    balance:
    - self
    - target
    owns:
    - self
    - target
    doubt:
    - self
    - kind
    - now
    doubts:
    - self
    - now
  values:
  - error
  - instances
  - list_prices
  - partial
  - plan_rates
  - plans
  - refreshed
  - reserved
  - reserved_zones
  - targets
  - unreserved

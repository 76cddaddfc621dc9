# Recorded from a8671e3 by tests/promises/record.py.
veneer.config.Config:
  built: []
  methods:
    in_region:
    - self
    - region
    require_aws:
    - self
  values:
  - aws
  - catalog
  - commitments
  - cover
  - guardrails
  - has_aws
  - has_prometheus
  - health_probe_bind_address
  - log_level
  - metrics_bind_address
  - network
  - overlays
  - preferences
  - prometheus
  - prometheus_url
  - reads_commitments
  - reconcile_interval
veneer.config.InstanceCatalog:
  built: []
  methods: {}
  values:
  - extra_files
veneer.config.cover.Cover:
  built: []
  methods: {}
  values:
  - enabled
  - max_node_cpu
veneer.config.guardrails.Exemption:
  built: []
  methods: {}
  values:
  - node_pools
  - rules
veneer.config.guardrails.Guardrails:
  built: []
  methods:
    mode_of:
    - self
    - rule
    - network
    fixing:
    - self
  values:
  - budgets
  - exempt
  - min_size
  - nitro
  - pdb
  - pod_density
veneer.config.guardrails.MinSize:
  built: []
  methods: {}
  values:
  - mode
  - size
veneer.config.guardrails.Network:
  built: []
  methods: {}
  values:
  - mode
  - reserved_enis
veneer.config.guardrails.Nitro:
  built: []
  methods: {}
  values:
  - allow_metal
  - mode
veneer.config.guardrails.PodDensity:
  built: []
  methods: {}
  values:
  - max_pods
  - mode
veneer.config.guardrails.Switch:
  built: []
  methods: {}
  values:
  - mode
veneer.config.rules.Rule:
  built:
  - id
  - summary
  - setting?
  methods: {}
  values:
  - id
  - setting
  - summary
veneer.config.sources.Account:
  built: []
  methods: {}
  values:
  - external_id
  - role_arn
veneer.config.sources.Aws:
  built: []
  methods: {}
  values:
  - account_id
  - include_linked_accounts
  - region
veneer.config.sources.BasicAuth:
  built: []
  methods: {}
  values:
  - password
  - password_file
  - username
veneer.config.sources.Commitments:
  built: []
  methods: {}
  values:
  - accounts
  - cost_explorer
  - regions
  - source
  - stale_after
  - unseen_dollars
veneer.config.sources.LuminaLabels:
  built: []
  methods: {}
  values:
  - account_id
  - region
veneer.config.sources.Prometheus:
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
veneer.config.sources.StaleAfter:
  built: []
  methods: {}
  values:
  - instances
  - reserved_instances
  - savings_plans
veneer.config.steering.Commitment:
  built: []
  methods: {}
  values:
  - enabled
  - price_adjustment
veneer.config.steering.ComputeSavingsPlan:
  built: []
  methods: {}
  values:
  - enabled
  - min_below_threshold_duration
  - min_remaining_capacity_dollars
  - node_pool_selector
  - price_adjustment
veneer.config.steering.Naming:
  built: []
  methods: {}
  values:
  - compute_savings_plan_prefix
  - ec2_instance_savings_plan_prefix
  - reserved_instance_prefix
veneer.config.steering.NodePoolSelector:
  built: []
  methods: {}
  values:
  - names
veneer.config.steering.Overlays:
  built: []
  methods: {}
  values:
  - compute_savings_plan
  - disabled
  - ec2_instance_savings_plan
  - exclude_node_pools
  - headroom_share
  - hysteresis
  - merge
  - naming
  - preset
  - reserved_instance
  - stale_grace
  - utilization_threshold
  - weights
veneer.config.steering.Preferences:
  built: []
  methods: {}
  values:
  - enabled
veneer.config.steering.Weights:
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
veneer.karpenter.nodeclaim.NodeClaim:
  built:
  - uid
  - instance_type
  - capacity_type
  - zone
  - launched
  - terminated?
  - pool?
  - instance_id?
  - doomed?
  - disruption?
  - node?
  methods: {}
  values:
  - capacity_type
  - disruption
  - doomed
  - instance_id
  - instance_type
  - launched
  - leaving
  - node
  - pool
  - terminated
  - uid
  - zone
veneer.karpenter.nodeclass.NodeClass:
  built:
  - name?
  - ami_family?
  - max_pods?
  - pods_per_core?
  - kube_reserved?
  - system_reserved?
  - eviction_memory?
  - eviction_percent?
  - hides_max_pods?
  - reserves_capacity?
  - disk?
  - disk_eviction?
  - spec?
  methods:
    pods:
    - self
    - instance
    - reserved_enis?
    storage:
    - self
    - instance
    unbootable:
    - self
    - catalog
  values:
  - ami_family
  - disk
  - disk_eviction
  - eviction_memory
  - eviction_percent
  - hides_max_pods
  - kube_reserved
  - max_pods
  - name
  - pods_per_core
  - reserves_capacity
  - spec
  - system_reserved
  - windows
veneer.karpenter.nodepool.Managed:
  built:
  - parent
  - version?
  - cpu?
  - created?
  methods: {}
  values:
  - cpu
  - created
  - parent
  - version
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
  - static?
  - consolidates?
  - spec?
  - managed?
  methods:
    path:
    - self
    - index
    with_requirements:
    - self
    - added
  values:
  - annotations
  - consolidates
  - deleting
  - labels
  - listed
  - managed
  - name
  - provider
  - requirements
  - spec
  - static
  - template_annotations
  - uid
veneer.karpenter.nodepool.Spec:
  built: []
  methods: {}
  values: []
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
  - amounts?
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
  - amounts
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
  - unreadable?
  methods: {}
  values:
  - created
  - deleting
  - evaluated
  - message
  - uid
  - unreadable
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
veneer.karpenter.unreadable.Unreadable:
  built:
  - kind
  - name
  - uid
  - problem
  methods: {}
  values:
  - kind
  - name
  - problem
  - uid
veneer.policy.engine.Policy:
  built:
  - config
  - catalog
  methods:
    mutate:
    - self
    - pool
    - stored?
    - known?
    validate:
    - self
    - pool
    - stored?
    - known?
    admit:
    - self
    - pool
    - stored?
    - known?
    - patch?
    audit:
    - self
    - pool
    - known?
    judge:
    - self
    - raw
    - stored?
    - known?
  values: []
veneer.policy.findings.Finding:
  built:
  - rule
  - severity
  - path
  - message
  methods:
    softened:
    - self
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
    - kind?
  values:
  - errors
  - exempted
  - findings
  - fixes
  - instance_types
  - outcome
veneer.policy.known.Known:
  built:
  - classes?
  - pools?
  - nodes?
  - workloads?
  - every_class?
  methods:
    of:
    - manifests
    - stored?
    over:
    - self
    - wider
    class_of:
    - self
    - pool
    pools_of:
    - self
    - node_class
  values:
  - classes
  - every_class
  - nodes
  - pools
  - replicas
  - workloads
veneer.savings.commitments.ledger.Activity:
  built:
  - claims?
  - recent?
  methods:
    since:
    - self
    - sampled
    - census?
  values:
  - claims
  - instance_ids
  - recent
veneer.savings.commitments.ledger.Change:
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
veneer.savings.commitments.usage.Balance:
  built:
  - commitment
  - remaining
  methods: {}
  values:
  - commitment
  - remaining
  - utilization
veneer.savings.commitments.usage.Census:
  built:
  - present?
  - asked?
  methods:
    counted:
    - self
    - instance_id
  values:
  - asked
  - present
veneer.savings.commitments.usage.Group:
  built:
  - instance_type
  - zone
  - cost_type
  methods: {}
  values:
  - cost_type
  - instance_type
  - zone
veneer.savings.commitments.usage.Holding:
  built:
  - scope
  - committed
  - used
  - ends?
  - dollars?
  - usable?
  methods: {}
  values:
  - committed
  - dollars
  - ends
  - scope
  - usable
  - used
veneer.savings.commitments.usage.Kind:
  built: []
  methods: {}
  values:
  - RESERVED=reserved-instance
  - EC2_INSTANCE=ec2-instance-savings-plan
  - COMPUTE=compute-savings-plan
veneer.savings.commitments.usage.Scope:
  built:
  - target
  - zone?
  methods: {}
  values:
  - target
  - zone
veneer.savings.commitments.usage.Target:
  built:
  - kind
  - family?
  - instance_type?
  methods: {}
  values:
  - family
  - instance_type
  - kind
veneer.savings.commitments.usage.Usage:
  built:
  - refreshed?
  - plans?
  - reservations?
  - instances?
  - census?
  - queued?
  - holdings?
  - plan_rates?
  - list_prices?
  - spot_prices?
  - partial?
  - suspect?
  - ended?
  - notes?
  - stale_after?
  - source?
  - error?
  methods:
    with_balances:
    - self
    - changed
    by_zone:
    - self
    - target
    balance:
    - self
    - target
    owns:
    - self
    - target
    is_gone:
    - self
    - target
    - now
    doubt:
    - self
    - kind
    - now
    doubt_about:
    - self
    - target
    - now
    doubts:
    - self
    - now
  values:
  - balances
  - census
  - ended
  - error
  - holdings
  - instances
  - list_prices
  - notes
  - partial
  - plan_rates
  - plans
  - queued
  - refreshed
  - reservations
  - reserved
  - reserved_zones
  - source
  - spot_prices
  - stale_after
  - suspect
  - targets
veneer.savings.planner.Plan:
  built:
  - overlays
  - decisions
  - problems
  - adjusted
  - memory
  - covers?
  - valid_until?
  methods: {}
  values:
  - adjusted
  - covers
  - decisions
  - memory
  - overlays
  - problems
  - valid_until
veneer.savings.steering.choices.Memory:
  built:
  - wanted?
  - compute_eligible_since?
  - loops?
  - ends?
  methods: {}
  values:
  - compute_eligible_since
  - ends
  - loops
  - wanted
veneer.savings.steering.cover.pools.Cover:
  built:
  - name
  - parent
  - scope
  - template
  - disruption
  - weight
  - limit?
  - state?
  - since?
  - reason?
  - holds?
  methods:
    shedding:
    - self
    - reason
    - now
    manifest:
    - self
  values:
  - discounted
  - disruption
  - holds
  - limit
  - name
  - parent
  - reason
  - scope
  - since
  - state
  - template
  - weight
veneer.savings.steering.cover.pools.State:
  built: []
  methods: {}
  values:
  - ACTIVE=active
  - HELD=held
  - PAUSED=paused
  - SHEDDING=shedding
veneer.savings.steering.decisions.Decision:
  built:
  - target
  - exists
  - code
  - reason
  - shape?
  - settled?
  methods: {}
  values:
  - code
  - exists
  - reason
  - settled
  - shape
  - target
veneer.savings.steering.decisions.Shape:
  built:
  - zones?
  - use_unknown?
  - held_since?
  - pools?
  methods: {}
  values:
  - held_since
  - pools
  - use_unknown
  - zones
veneer.savings.steering.problems.Problem:
  built:
  - subject
  - reason
  - message
  methods: {}
  values:
  - message
  - reason
  - subject
veneer.savings.steering.problems.Subject:
  built:
  - kind
  - name
  - uid?
  methods: {}
  values:
  - kind
  - name
  - uid
veneer.savings.steering.records.Settled:
  built:
  - 'on'
  - pools
  - rival
  - load
  - room
  - ratio
  methods:
    encode:
    - self
  values:
  - load
  - 'on'
  - pools
  - ratio
  - rival
  - room
veneer.savings.steering.settling.Withdrawal:
  built:
  - first
  - last
  methods: {}
  values:
  - first
  - last
veneer.savings.steering.situation.Observed:
  built:
  - now
  - pools?
  - overlays?
  - usage?
  - activity?
  - unreadable?
  - daemons?
  - blind?
  methods: {}
  values:
  - activity
  - blind
  - daemons
  - now
  - overlays
  - pools
  - unreadable
  - usage
veneer.scheduling.pdbs.Replicas:
  built:
  - namespace
  - labels
  - pods
  methods: {}
  values:
  - labels
  - namespace
  - pods
veneer.scheduling.taints.Taint:
  built:
  - key
  - value?
  - effect?
  methods: {}
  values:
  - effect
  - key
  - value
veneer.scheduling.taints.Toleration:
  built:
  - key?
  - value?
  - effect?
  methods:
    tolerates:
    - self
    - taint
  values:
  - effect
  - key
  - value
veneer.scheduling.workload.Attempt:
  built:
  - requirements
  - tolerations
  methods: {}
  values:
  - requirements
  - tolerations
veneer.scheduling.workload.Workload:
  built:
  - name
  - requests
  - replicas?
  - selector?
  - required?
  - preferred?
  - tolerations?
  - unmodelled?
  methods:
    attempts:
    - self
    daemon_attempts:
    - self
  values:
  - name
  - preferred
  - replicas
  - requests
  - required
  - selector
  - terms
  - tolerations
  - unmodelled

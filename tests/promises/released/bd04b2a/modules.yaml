# Recorded from bd04b2a by tests/promises/record.py.
certs: ''
certs.folder: CERTIFICATE KEY read_pair write_pair
certs.issuing: Pair pem parse_pair expiry renewal names signed_by new_authority new_serving_pair self_issued
certs.keeper: log Keeper
certs.main: certs main
certs.options: duration_option
certs.publisher: SECRETS HOOKS log Publisher
certs.reloader: log Serving Reloader
certs.rotation: Lifetimes Authority rotated marked_published bundle renewed
certs.secret: Contents decode encode in_bundles
veneer: ''
veneer.cli: ''
veneer.cli.check: check
veneer.cli.cleanup: cleanup
veneer.cli.doctor: doctor
veneer.cli.explain: explain
veneer.cli.explain_inputs: workloads_in pool_specs price_list
veneer.cli.explain_report: as_json print_text
veneer.cli.fix: fix
veneer.cli.inputs: metrics_option cluster_flag Inputs connect gather
veneer.cli.main: COMMANDS veneer main
veneer.cli.options: config_option cluster_options output_option run
veneer.cli.plan: plan
veneer.cli.progress: Progress
veneer.cli.reconciler: reconciler
veneer.cli.render: Cell console styled print_table
veneer.cli.sarif: RULES sarif
veneer.cli.status: status
veneer.cli.verdicts: Judged judge pools_in finish
veneer.clients: ''
veneer.clients.informer: log WATCH_SECONDS Informer
veneer.clients.kubernetes: TIMEOUT Resource NODEPOOLS NODECLAIMS NODEOVERLAYS LEASES EVENTS DEPLOYMENTS MUTATING_HOOKS
  VALIDATING_HOOKS ApiError Answer Cluster
veneer.clients.lease: log LEASE_NAME DURATION RENEW_DEADLINE RETRY_PERIOD WRITE_TIMEOUT live_holder Elector
veneer.clients.lumina: Observer LuminaClient
veneer.clients.prometheus: Series PrometheusClient
veneer.config: MAX_WEIGHT COMPOSED_NUMBERS split_address Section BasicAuth LuminaLabels Prometheus Aws Commitment
  NodePoolSelector ComputeSavingsPlan Weights Naming Overlays Preferences Nitro MinSize PodDensity Exemption Guardrails
  InstanceCatalog Config merged
veneer.doctor: ''
veneer.doctor.hooks: check_hooks
veneer.doctor.karpenter: check_crds check_feature_gate
veneer.doctor.reconciler: leaders check_leader check_commitments
veneer.doctor.result: Result
veneer.errors: VeneerError InputError UnavailableError
veneer.explain: ''
veneer.explain.effect: Effect Effects
veneer.explain.explanation: FirstNode Explanation PoolVerdict Step explain pool_verdicts funnel
veneer.explain.notes: notes caveats
veneer.explain.packing_notes: bypassed_preferences
veneer.explain.price_metric: METRIC LABELS Sample list_prices
veneer.explain.price_notes: discounts_that_lose_to_spot hidden_preferences spot_strategy
veneer.explain.wording: ESTIMATE_MARK dollars
veneer.files: ''
veneer.files.catalog: load_catalog write_table read_descriptions
veneer.files.diff: unified_diff
veneer.files.documents: Typed Verbatim Document child read_documents unrendered
veneer.files.limits: MAX_DEPTH MAX_VALUES MAX_ALIASED_VALUES TOO_DEEP inspect
veneer.files.manifests: expand read_objects read_manifests is_nodepool nodepools_in of_kind parsed no_nodepool
veneer.files.prices: read_prices
veneer.files.rewrite: Fix with_fixes write_atomically
veneer.files.scrape: Scrape read_scrape usage_in
veneer.files.settings: DEFAULT_PATH load_config keys variables
veneer.files.source: MAX_BYTES STDIN Source read_source
veneer.karpenter: ''
veneer.karpenter.adjustment: DASHES parse_percent format_percent compose
veneer.karpenter.allocatable: ACCELERATORS MODELLED NodeClass parse_node_class capacity allocatable
veneer.karpenter.catalog: Catalog
veneer.karpenter.fields: Json SchemaError typed field string_map mappings
veneer.karpenter.fit: demand Fit
veneer.karpenter.instance_type: SMALL_SIZES ADDRESSES_PER_PREFIX InstanceType family_of size_rank labels_in_name
  guess from_description
veneer.karpenter.labels: OUR_DOMAIN NODEPOOL CAPACITY_TYPE INSTANCE_TYPE ARCH OS ZONE REGION CAPACITY_TYPES RESERVED
  SPOT ON_DEMAND MAX_VALUE_LENGTH VALUE_PATTERN ALIASES TYPE FAMILY SIZE CATEGORY GENERATION HYPERVISOR CPU MEMORY
  Label CATALOG_LABELS Provider EC2 AUTO_MODE OTHER_CLOUD provider_of
veneer.karpenter.launch: Launch Model
veneer.karpenter.nodeclaim: NodeClaim parse_nodeclaim
veneer.karpenter.nodepool: API_VERSION REQUIREMENTS_PATH Pairs NodePool parse_nodepool
veneer.karpenter.overlay: API_VERSION MANAGED_BY Owner Status Coverage Overlay parse_overlay
veneer.karpenter.packing: Node Pending Packing
veneer.karpenter.prices: ANY_ZONE Price PriceList estimate estimate_prices
veneer.karpenter.provisioning: PoolSpec parse_pool_spec
veneer.karpenter.quantities: Resources NOTHING CPU MEMORY PODS NODES ONE MIB parse_quantity parse_resources typed_cpu
  typed_memory total largest format_amount format_resources
veneer.karpenter.reach: Reach unknown_names
veneer.karpenter.repricing: Offering by_precedence conflicts accepted Repricing
veneer.karpenter.requirements: MAX_REQUIREMENTS COMPARISONS OPERATORS as_integer Requirement label_requirement allowed
  capacity_types satisfiable parse_requirements
veneer.karpenter.selection: CLAIM_LIMIT FLEET_LIMIT Selection select
veneer.karpenter.selector: parse_selector parse_toleration
veneer.karpenter.taints: PREFER_NO_SCHEDULE Taint Toleration untolerated parse_taints parse_tolerations
veneer.karpenter.typeset: TypeSet positions union Ladder
veneer.karpenter.workload: Term WORKLOAD_KINDS MAX_PODS Attempt Workload parse_workload
veneer.logs: JsonFormatter configure
veneer.policy: ''
veneer.policy.breaches: Stored Request Breach find_breaches
veneer.policy.engine: CHECKS Policy
veneer.policy.findings: Severity Outcome Finding warning Verdict
veneer.policy.grammar: MAX_MATCHERS EXAMPLE GrammarError Parsed parse
veneer.policy.guardrail: Guardrail
veneer.policy.modes: patch report
veneer.policy.preferences: PREFIX Preference Invalid is_meant_as_preference number_in read valid_preferences
veneer.policy.rules: ''
veneer.policy.rules.launchable: ID check
veneer.policy.rules.limits: ID MAX_VALUES MAX_UNKNOWN_NAMES MAX_ANNOTATIONS MAX_ANNOTATION_BYTES MAX_FINDINGS exceeded
  inherited
veneer.policy.rules.min_size: MinSize
veneer.policy.rules.min_values: ID check
veneer.policy.rules.name: ID check
veneer.policy.rules.nitro: Nitro
veneer.policy.rules.pod_density: PodDensity
veneer.policy.rules.preference: ID check
veneer.policy.rules.preference_effect: check
veneer.policy.rules.values: ID check
veneer.policy.subject: Subject annotation_path
veneer.reconciler: ''
veneer.reconciler.apply: Failure Applied Applier
veneer.reconciler.diff: Operation Write diff merge_patch
veneer.reconciler.endpoints: Route probe serve
veneer.reconciler.events: log EventSender
veneer.reconciler.loop: Reconciler
veneer.reconciler.metrics: Metrics
veneer.reconciler.observer: Task Observer
veneer.reconciler.report: log STALE_DATA Reporter write_problems
veneer.reconciler.service: log Service
veneer.reconciler.verdicts: GATE_PATIENCE GATE_REMEDY GATE_ADVICE rejected unevaluated problems
veneer.savings: ''
veneer.savings.commitments: Memory ALREADY_WAITED decide_all
veneer.savings.damping: CALM ROUNDS_BEFORE_REST PULL_ABOVE PULL_UNTIL Loop note_withdrawal choose_zone damp
veneer.savings.decisions: Shape Decision settings_for decide after_waiting
veneer.savings.draw: PLAN_SHARE_OF_LIST hourly_draw
veneer.savings.headroom: adjusted
veneer.savings.ledger: LAUNCH TERMINATION Change Activity Ledger
veneer.savings.lumina: COMMITMENT REMAINING RESERVED RESERVED_COUNT INSTANCE_COST FRESHNESS GROUP_LABELS SPOT UNCOVERED
  BY_RESERVATION BY_FAMILY_PLAN BY_COMPUTE_PLAN Labels Samples Readings is_own read_usage
veneer.savings.overlays: TYPE CAPACITY_TYPE FAMILY INSTANCE_TYPE REGION SOURCE_POOL NUMBER DISABLED REASON HELD_SINCE
  LEFT_OUT name_of commitment_overlay preference_overlay composed_overlay is_composed target_of shape_of
veneer.savings.planner: Observed Plan plan
veneer.savings.problems: Subject Problem pool_subject overlay_subject room_for_composed weight_problems preference_conflicts
veneer.savings.usage: REGIONAL PLANS RESERVATIONS INSTANCES STALE_AFTER Kind Target COMPUTE family_plan reservation
  Balance Group Usage open_zones
veneer.text: printable clip quote count some either nearest did_you_mean
veneer.times: DURATION_PATTERN parse_duration format_duration parse_timestamp format_timestamp
webhook: ''
webhook.app: log create_app create_metrics_app
webhook.connection: MAX_HEAD_BYTES log Need Outbox Connection
webhook.handlers: Answer Handler mutate validate
webhook.main: log webhook main
webhook.metrics: Metrics
webhook.review: API_VERSION MAX_BODY_BYTES MAX_JSON_VALUES RefusalError Review decode encode
webhook.server: listen Server
webhook.waiting: IDLE_SECONDS UNFINISHED_SECONDS Waiting
webhook.worker: MAX_CONNECTIONS LARGE_BYTES MAX_LARGE_BYTES LAST_CALL_SECONDS log Worker

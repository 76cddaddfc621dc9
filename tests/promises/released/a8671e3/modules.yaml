# Recorded from a8671e3 by tests/promises/record.py.
certs: ''
certs.folder: CERTIFICATE KEY read_pair write_pair
certs.issuing: Pair pem parse_pair expiry renewal names signed_by new_authority new_serving_pair self_issued
certs.keeper: log Keeper
certs.main: certs main
certs.metrics: page
certs.options: duration_option
certs.publisher: SECRETS HOOKS log Publisher
certs.reloader: log Serving Reloader
certs.rotation: Lifetimes Authority rotated marked_published bundle renewed
certs.secret: Contents decode encode in_bundles
veneer: ''
veneer.cli: ''
veneer.cli.check: check
veneer.cli.cleanup: cleanup
veneer.cli.contexts: Report fleet_options report_on
veneer.cli.doctor: doctor
veneer.cli.explain: explain
veneer.cli.explain_inputs: workloads_in pool_specs
veneer.cli.explain_prices: price_list
veneer.cli.explain_report: as_json print_text
veneer.cli.fix: fix
veneer.cli.impact: impact
veneer.cli.impact_inputs: read_change Reader
veneer.cli.impact_report: Report as_json print_text as_markdown
veneer.cli.inputs: metrics_option cluster_flag Inputs connect settings gather require_commitments
veneer.cli.installed: installed_settings
veneer.cli.judging: exclude_option Judgement Judge
veneer.cli.main: COMMANDS veneer main
veneer.cli.options: config_option kubeconfig_option cluster_options output_option run
veneer.cli.pause: pause
veneer.cli.plan: plan
veneer.cli.prices: prices
veneer.cli.progress: Progress
veneer.cli.reconciler: reconciler
veneer.cli.render: Cell console styled print_table
veneer.cli.replacements: Replacements describe
veneer.cli.resume: resume
veneer.cli.sarif: RULES sarif
veneer.cli.savings: savings
veneer.cli.savings_chart: chart
veneer.cli.savings_report: Report
veneer.cli.status: status
veneer.cli.status_report: Status lagging
veneer.cli.status_tables: show
veneer.cli.stored: Stored OFFLINE look_up report
veneer.cli.verdicts: Judged judge pools_in is_fatal finish
veneer.clients: ''
veneer.clients.informer: log WATCH_SECONDS Informer
veneer.clients.kubernetes: TIMEOUT Resource NODEPOOLS NODECLAIMS NODEOVERLAYS EC2NODECLASSES LEASES EVENTS PODS
  NODES PDBS CONFIGMAPS DAEMONSETS DEPLOYMENTS MUTATING_HOOKS VALIDATING_HOOKS ApiError Answer Cluster context_names
veneer.clients.lease: log LEASE_NAME DURATION RENEW_DEADLINE RETRY_PERIOD WRITE_TIMEOUT live_holder Elector
veneer.clients.prometheus: Series PrometheusClient
veneer.config: split_address InstanceCatalog Config
veneer.config.cover: Cover
veneer.config.guardrails: Network Switch Fixing Nitro MinSize PodDensity Exemption Guardrails
veneer.config.rules: Rule RULES
veneer.config.section: matching as_word Word Names Duration Percent PoolNames Section defaults merged
veneer.config.sources: Account StaleAfter Commitments BasicAuth LuminaLabels Prometheus Aws
veneer.config.steering: MAX_WEIGHT COMPOSED_NUMBERS Commitment NodePoolSelector ComputeSavingsPlan Weights Naming
  Overlays Preferences
veneer.diagnosis: Result
veneer.doctor: ''
veneer.doctor.cover: CoverUse use_of_covers check_covers
veneer.doctor.hooks: check_hooks
veneer.doctor.karpenter: check_crds check_feature_gate check_version
veneer.doctor.network: check_network
veneer.doctor.reconciler: leaders check_leader check_commitments
veneer.errors: VeneerError InputError UnavailableError
veneer.explain: ''
veneer.explain.effect: Effect Effects
veneer.explain.explanation: FirstNode Explanation PoolVerdict Step explain pool_verdicts funnel
veneer.explain.notes: notes caveats
veneer.explain.packing_notes: crowding_daemons bypassed_preferences
veneer.explain.price_metric: LABELS Sample list_prices
veneer.explain.price_notes: discounts_that_lose_to_spot hidden_preferences spot_strategy
veneer.explain.wording: ESTIMATE_MARK dollars
veneer.files: ''
veneer.files.catalog: load_catalog write_table read_descriptions
veneer.files.diff: unified_diff
veneer.files.documents: Typed Verbatim Document child steps read_documents unrendered
veneer.files.embedded: SCRIPT_SUFFIXES TEMPLATE_SUFFIXES ANY_MENTION Item objects_in
veneer.files.found: COMPANIONS Patch Found is_whole at
veneer.files.helm: charts
veneer.files.kustomization: FILE_NAMES Tree kustomization_in read_tree
veneer.files.kustomize: kustomized
veneer.files.limits: MAX_DEPTH MAX_VALUES MAX_ALIASED_VALUES TOO_DEEP inspect
veneer.files.manifests: POOL_MENTION expand read_objects read_manifests objects_of claims_to_be_a_pool wrong_version
  is_nodepool nodepools_in of_kind parsed no_nodepool
veneer.files.placeholders: PLACEHOLDER DECISIVE Steps Placeholder path_of placeholders_in decides settled
veneer.files.prices: read_prices
veneer.files.rendering: TIMEOUT RenderError Files Rendered render objects_of_interest traced first_mention with_pools
veneer.files.replace: write_atomically unwritable
veneer.files.repository: Survey survey
veneer.files.rewrite: Fix with_fixes
veneer.files.scrape: Scrape read_scrape
veneer.files.settings: DEFAULT_PATH load_config keys variables
veneer.files.source: MAX_BYTES STDIN STDIN_NAME Place SourceError Source read_source mentions unreadable
veneer.files.templates: Directive read_template deciding
veneer.files.walk: MANIFEST_SUFFIXES Entry real excluded walk folders_above
veneer.karpenter: ''
veneer.karpenter.adjustment: DASHES parse_percent format_percent compose
veneer.karpenter.catalog: Catalog
veneer.karpenter.fields: Json SchemaError typed field string_map mappings
veneer.karpenter.instance_type: SMALL_SIZES ADDRESSES_PER_PREFIX InstanceType family_of size_rank labels_in_name
  guess from_description
veneer.karpenter.labels: OUR_DOMAIN MANAGED_BY SOURCE_POOL NODEPOOL CAPACITY_TYPE INSTANCE_TYPE ARCH OS ZONE REGION
  CAPACITY_TYPES RESERVED SPOT ON_DEMAND MAX_VALUE_LENGTH VALUE_PATTERN ALIASES TYPE FAMILY SIZE CATEGORY GENERATION
  HYPERVISOR CPU MEMORY Label CATALOG_LABELS Provider EC2 AUTO_MODE OTHER_CLOUD provider_of
veneer.karpenter.nodeclaim: NodeClaim parse_nodeclaim
veneer.karpenter.nodeclass: API_VERSION KIND Amounts NodeClass eni_limited_pods class_ref parse_node_class
veneer.karpenter.nodepool: API_VERSION REQUIREMENTS_PATH Pairs Spec Managed NodePool parse_nodepool
veneer.karpenter.overlay: API_VERSION Owner Status Coverage Overlay parse_overlay
veneer.karpenter.prices: ANY_ZONE SPOT_SHARE Price PriceList estimate closer_estimate estimate_prices
veneer.karpenter.quantities: Resources NOTHING CPU MEMORY PODS NODES STORAGE HUGE_PAGES ONE MIB GIB parse_quantity
  parse_resources typed_cpu typed_memory total largest format_amount format_resources
veneer.karpenter.reach: Reach unknown_names
veneer.karpenter.requirements: MAX_REQUIREMENTS COMPARISONS OPERATORS as_integer Requirement label_requirement allowed
  capacity_types satisfiable parse_requirements
veneer.karpenter.typeset: TypeSet positions union Ladder
veneer.karpenter.unreadable: Unreadable read read_all read_overlay among
veneer.logs: JsonFormatter configure
veneer.moved: MOVED names_of install
veneer.policy: ''
veneer.policy.breaches: Binding Stored Request Breach find_breaches
veneer.policy.cover_pools: parent_name proven_parent
veneer.policy.density: SETTING Density
veneer.policy.engine: Policy
veneer.policy.findings: Severity Outcome Finding warning error Verdict
veneer.policy.guardrail: Guardrail
veneer.policy.known: KINDS Known NOTHING class_name nodes_of salvage
veneer.policy.modes: patch report
veneer.policy.rulebook: Entry Check Rulebook load
veneer.policy.rules: ''
veneer.policy.rules.budget: ID check
veneer.policy.rules.cover: ID check
veneer.policy.rules.drift: ID check OTHER_KINDS
veneer.policy.rules.launchable: ID check
veneer.policy.rules.limits: ID MAX_VALUES MAX_UNKNOWN_NAMES MAX_ANNOTATIONS MAX_ANNOTATION_BYTES MAX_FINDINGS exceeded
  inherited
veneer.policy.rules.min_size: guardrail MinSize
veneer.policy.rules.min_values: ID check
veneer.policy.rules.name: ID check
veneer.policy.rules.nitro: guardrail Nitro
veneer.policy.rules.node_class: ID check
veneer.policy.rules.pdb: ID OTHER_KINDS
veneer.policy.rules.pod_density: ID guardrail PodDensity OTHER_KINDS
veneer.policy.rules.preference: ID check
veneer.policy.rules.preference_effect: ID check
veneer.policy.rules.schema: ID MAX_BUDGETS is_templated unreadable check_offline
veneer.policy.rules.values: ID check
veneer.policy.subject: Subject Other annotation_path exemptions read_preferences
veneer.policy.substitute: substitute
veneer.preferences: ''
veneer.preferences.annotations: PREFIX Preference Invalid is_meant_as_preference number_in read valid_preferences
veneer.preferences.cover: COVER_CPU SHORTEST_SUFFIX cover_cpu obstacle selects_by_name
veneer.preferences.grammar: MAX_MATCHERS EXAMPLE GrammarError Parsed parse
veneer.reconciler: ''
veneer.reconciler.apply: Failure Applied Applier
veneer.reconciler.diff: Operation Write PoolWrite all_writes diff diff_pools waits_for pool_patch merge_patch
veneer.reconciler.endpoints: Route probe serve
veneer.reconciler.events: log EventSender
veneer.reconciler.gauges: Values GaugeSet Instruments
veneer.reconciler.loop: Reconciler
veneer.reconciler.metrics: Metrics
veneer.reconciler.observer: log Task Clock Observer
veneer.reconciler.removal: if_it_exists our_overlays our_pools retire_covers delete_if_empty
veneer.reconciler.report: log stale_data Reporter write_problems
veneer.reconciler.requested: pods_on requested_cpu
veneer.reconciler.service: log Service
veneer.reconciler.steering_metrics: SteeringMetrics
veneer.reconciler.usage_metrics: UsageMetrics
veneer.reconciler.verdicts: GATE_PATIENCE GATE_REMEDY GATE_ADVICE rejected unevaluated problems
veneer.savings: ''
veneer.savings.commitments: ''
veneer.savings.commitments.billing: NOTHING Product Demand Commitment Bill bill summed
veneer.savings.commitments.draw: PLAN_SHARE_OF_LIST hourly_draw known_or_twin
veneer.savings.commitments.ledger: LAUNCH TERMINATION Change Activity Ledger
veneer.savings.commitments.room: EMPTY adjusted without still_held
veneer.savings.commitments.sizes: LINUX SHARED units exchangeable
veneer.savings.commitments.usage: REGIONAL PLANS RESERVATIONS INSTANCES STALE_AFTER SPOT UNCOVERED BY_RESERVATION
  BY_FAMILY_PLAN BY_COMPUTE_PLAN Kind PAID_BY Target COMPUTE family_plan reservation Scope Balance total Group Holding
  Census Usage in_order_of_cover
veneer.savings.money: HOURS_A_MONTH KIND_NAMES History Row Statement statement current idle_dollars
veneer.savings.planner: Plan plan
veneer.savings.recovery: Recovery recoverable
veneer.savings.steering: ''
veneer.savings.steering.choices: Memory ALREADY_WAITED decide_all
veneer.savings.steering.cover: ''
veneer.savings.steering.cover.decision: LAST_LAUNCH Covers decide_covers
veneer.savings.steering.cover.discount: NAME DISCOUNT discounts
veneer.savings.steering.cover.parents: Parent asking launchable why_not
veneer.savings.steering.cover.pools: COMMITMENT SHEDDING_SINCE State Cover read_cover name_for narrowing template_for
veneer.savings.steering.cover.sharing: Shares share_out
veneer.savings.steering.cover.sizing: Candidate candidate over_their_share limits steady
veneer.savings.steering.decisions: Shape Decision HAS_ROOM USED_UP settings_for decide after_waiting
veneer.savings.steering.marks: TYPE CAPACITY_TYPE FAMILY INSTANCE_TYPE REGION NUMBER DISABLED COMMITMENT PREFERENCE
  COVER RECORD REASON HELD_SINCE USE_UNKNOWN ON_DEMAND_ONLY own_labels filled disabled digest
veneer.savings.steering.overlays: name_of record_name carrier_of overlays_for commitment_overlay target_of shape_of
veneer.savings.steering.preferred: preference_overlay composed_overlay is_composed merged content_of
veneer.savings.steering.pricing_pass: seconds estimate
veneer.savings.steering.problems: Subject Problem pool_subject overlay_subject unreadable room_for_composed weight_problems
  preference_conflicts
veneer.savings.steering.records: PAUSE PAUSED_UNTIL SETTLED record is_record pause paused_until Settled settled_in
veneer.savings.steering.settling: REMEMBERED Withdrawal settle explain
veneer.savings.steering.situation: Observed Situation
veneer.scheduling: ''
veneer.scheduling.allocatable: ACCELERATORS MODELLED UNCOUNTED capacity allocatable
veneer.scheduling.blockers: PDB ANNOTATION BUDGET Controller Blocker Tenants
veneer.scheduling.budgets: PATH REASONS DRIFTED EMPTY UNDERUTILIZED Budget Budgets DEFAULT parse_budgets allowed
  reopens Outlook outlook
veneer.scheduling.cron: MINUTES_A_DAY Every Cron Schedule parse_schedule
veneer.scheduling.drift: Change template_changes class_changes unmet narrowed
veneer.scheduling.fit: demand Fit
veneer.scheduling.impact: Pool parse_pool Change Replaced PoolImpact Verdict as_things_are of_applying
veneer.scheduling.launch: Launch Model
veneer.scheduling.packing: Node Pending Packing
veneer.scheduling.pdbs: KIND REPLICATED_KINDS SCALER_KINDS Amount Pdb PdbIndex parse_pdb Replicas declared_replicas
  selected_pods
veneer.scheduling.provisioning: PoolSpec parse_pool_spec
veneer.scheduling.repricing: Offering by_precedence conflicts accepted Repricing
veneer.scheduling.running: DO_NOT_DISRUPT RunningNode parse_running ruled_out
veneer.scheduling.selection: CLAIM_LIMIT FLEET_LIMIT Selection select
veneer.scheduling.selector: parse_selector parse_toleration
veneer.scheduling.shortage: shortage
veneer.scheduling.sizes: Share Sizes sizes
veneer.scheduling.taints: PREFER_NO_SCHEDULE Taint Toleration untolerated parse_taints parse_tolerations
veneer.scheduling.waiting: Identity identity counted_elsewhere has_a_node LimitRange parse_limit_range default_requests
veneer.scheduling.workload: Term WORKLOAD_KINDS MAX_PODS Attempt Workload parse_daemon parse_workload
veneer.sources: Observer NoRegionError Source connect history prices stale_after
veneer.sources.aws: connect
veneer.sources.aws.accounts: Accounts
veneer.sources.aws.api: AwsError Api where
veneer.sources.aws.cache: Answers side_by_side Cache
veneer.sources.aws.calls: Call IDENTITY ASSUME_ROLE ORGANIZATION PLANS RATES REGIONS RESERVED INSTANCES CAPACITY
  SPOT_PRICES LIST_PRICES UTILIZATION COSTS
veneer.sources.aws.checks: check
veneer.sources.aws.explorer: DAY Daily Explorer
veneer.sources.aws.history: idle
veneer.sources.aws.inventory: Purchase Fleet regions plans reservations fleet
veneer.sources.aws.platforms: PLAIN from_code from_name code
veneer.sources.aws.prices: current price_list_region on_demand spot
veneer.sources.aws.rates: applies Rates
veneer.sources.aws.reading: Seen usage_from left_out
veneer.sources.aws.source: Place AwsSource
veneer.sources.lumina: connect
veneer.sources.lumina.checks: check
veneer.sources.lumina.freshness: Freshness
veneer.sources.lumina.history: idle
veneer.sources.lumina.plans: Plans read_plans
veneer.sources.lumina.queries: LuminaClient
veneer.sources.lumina.reading: read_usage
veneer.sources.lumina.reservations: Reservations read_reservations copied_regions
veneer.sources.lumina.scrape: has_series usage_in
veneer.sources.lumina.series: COMMITMENT REMAINING HOURS_LEFT RESERVED RESERVED_COUNT INSTANCE_COST INSTANCE_COUNT
  FRESHNESS GROUP_LABELS Labels Samples Readings account_of region_of is_own lowest
veneer.sources.offerings: METRIC samples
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
webhook.watch: Watch
webhook.worker: MAX_CONNECTIONS LARGE_BYTES MAX_LARGE_BYTES LAST_CALL_SECONDS log Worker

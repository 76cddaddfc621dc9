# Recorded from a8671e3 by tests/promises/record.py.
cautious:
  settings:
    computeSavingsPlan:
      minBelowThresholdDuration: '0'
  others:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: web
      annotations:
        veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - on-demand
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: spot
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - spot
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-a
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2a
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-b
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2b
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  lumina:
  - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000008",region="us-west-2",instance_type="r5.large",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="reserved_instance"}
    0
  - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000009",region="us-west-2",instance_type="m5.large",availability_zone="us-west-2a",lifecycle="spot",cost_type="spot"}
    0.03
  - ec2_reserved_instance{account_id="111111111111",account_name="main",region="us-west-2",instance_type="r5.large",availability_zone="us-west-2a"}
    1
  - ec2_reserved_instance_count{account_id="111111111111",account_name="main",region="us-west-2",instance_family="r5"}
    4
  - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="all",instance_family="all",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    400
  - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    10
  - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    120
  - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    5
  - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    70.0
  - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    50.0
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="",data_type="savings_plans"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="reserved_instances"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="ec2_instances"}
    60
  overlays:
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: Compute Savings Plans have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: compute-savings-plan
        veneer.io/type: cost-aware
      name: cost-aware-compute-sp-global
    spec:
      priceAdjustment: -50%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 10
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: m5 EC2 Instance Savings Plans have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: ec2-instance-savings-plan
        veneer.io/instance-family: m5
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ec2-sp-m5-us-west-2
    spec:
      priceAdjustment: -90%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: karpenter.k8s.aws/instance-family
        operator: In
        values:
        - m5
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 20
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: r5.large Reserved Instances have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: reserved-instance
        veneer.io/instance-family: r5
        veneer.io/instance-type: r5.large
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ri-r5.large-us-west-2
    spec:
      priceAdjustment: -90%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - r5.large
      - key: topology.kubernetes.io/zone
        operator: In
        values:
        - us-west-2a
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 30
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: 16655559-7cca-4285-b2bc-0a4270fe2afa
    spec:
      priceAdjustment: -20%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      weight: 1
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1. This is it combined with the Compute Savings
          Plan discount.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1-compute-sp
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: 16655559-7cca-4285-b2bc-0a4270fe2afa
    spec:
      priceAdjustment: -60%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      weight: 11
fill:
  settings:
    computeSavingsPlan:
      minBelowThresholdDuration: '0'
    preset: fill
  others:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: web
      annotations:
        veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - on-demand
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: spot
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - spot
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-a
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2a
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-b
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2b
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  lumina:
  - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000008",region="us-west-2",instance_type="r5.large",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="reserved_instance"}
    0
  - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000009",region="us-west-2",instance_type="m5.large",availability_zone="us-west-2a",lifecycle="spot",cost_type="spot"}
    0.03
  - ec2_reserved_instance{account_id="111111111111",account_name="main",region="us-west-2",instance_type="r5.large",availability_zone="us-west-2a"}
    1
  - ec2_reserved_instance_count{account_id="111111111111",account_name="main",region="us-west-2",instance_family="r5"}
    4
  - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="all",instance_family="all",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    400
  - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    10
  - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    120
  - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    5
  - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    70.0
  - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    50.0
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="",data_type="savings_plans"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="reserved_instances"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="ec2_instances"}
    60
  overlays:
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: Compute Savings Plans have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: compute-savings-plan
        veneer.io/type: cost-aware
      name: cost-aware-compute-sp-global
    spec:
      priceAdjustment: -91%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 10
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: m5 EC2 Instance Savings Plans have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: ec2-instance-savings-plan
        veneer.io/instance-family: m5
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ec2-sp-m5-us-west-2
    spec:
      priceAdjustment: -95%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: karpenter.k8s.aws/instance-family
        operator: In
        values:
        - m5
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 20
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: r5.large Reserved Instances have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: reserved-instance
        veneer.io/instance-family: r5
        veneer.io/instance-type: r5.large
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ri-r5.large-us-west-2
    spec:
      priceAdjustment: -98%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - r5.large
      - key: topology.kubernetes.io/zone
        operator: In
        values:
        - us-west-2a
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 30
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: c3c11772-6c1c-44b6-bf90-d69f7c54ffdb
    spec:
      priceAdjustment: -20%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      weight: 1
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1. This is it combined with the Compute Savings
          Plan discount.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1-compute-sp
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: c3c11772-6c1c-44b6-bf90-d69f7c54ffdb
    spec:
      priceAdjustment: -92.8%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      weight: 11
disabled:
  settings:
    computeSavingsPlan:
      minBelowThresholdDuration: '0'
    disabled: true
  others:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: web
      annotations:
        veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - on-demand
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: spot
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - spot
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-a
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2a
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-b
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2b
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  lumina:
  - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000008",region="us-west-2",instance_type="r5.large",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="reserved_instance"}
    0
  - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000009",region="us-west-2",instance_type="m5.large",availability_zone="us-west-2a",lifecycle="spot",cost_type="spot"}
    0.03
  - ec2_reserved_instance{account_id="111111111111",account_name="main",region="us-west-2",instance_type="r5.large",availability_zone="us-west-2a"}
    1
  - ec2_reserved_instance_count{account_id="111111111111",account_name="main",region="us-west-2",instance_family="r5"}
    4
  - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="all",instance_family="all",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    400
  - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    10
  - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    120
  - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    5
  - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="compute",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    70.0
  - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/3"}
    50.0
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="",data_type="savings_plans"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="reserved_instances"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="ec2_instances"}
    60
  overlays:
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: Compute Savings Plans have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: compute-savings-plan
        veneer.io/disabled: 'true'
        veneer.io/type: cost-aware
      name: cost-aware-compute-sp-global
    spec:
      priceAdjustment: -50%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      - key: veneer.io/disabled
        operator: In
        values:
        - 'true'
      weight: 10
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: m5 EC2 Instance Savings Plans have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: ec2-instance-savings-plan
        veneer.io/disabled: 'true'
        veneer.io/instance-family: m5
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ec2-sp-m5-us-west-2
    spec:
      priceAdjustment: -90%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: karpenter.k8s.aws/instance-family
        operator: In
        values:
        - m5
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      - key: veneer.io/disabled
        operator: In
        values:
        - 'true'
      weight: 20
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: r5.large Reserved Instances have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: reserved-instance
        veneer.io/disabled: 'true'
        veneer.io/instance-family: r5
        veneer.io/instance-type: r5.large
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ri-r5.large-us-west-2
    spec:
      priceAdjustment: -90%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - r5.large
      - key: topology.kubernetes.io/zone
        operator: In
        values:
        - us-west-2a
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      - key: veneer.io/disabled
        operator: In
        values:
        - 'true'
      weight: 30
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/disabled: 'true'
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: e04ec6c9-34e2-410f-a5e1-b9f1189b4be3
    spec:
      priceAdjustment: -20%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      - key: veneer.io/disabled
        operator: In
        values:
        - 'true'
      weight: 1
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1. This is it combined with the Compute Savings
          Plan discount.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/disabled: 'true'
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1-compute-sp
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: e04ec6c9-34e2-410f-a5e1-b9f1189b4be3
    spec:
      priceAdjustment: -60%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      - key: veneer.io/disabled
        operator: In
        values:
        - 'true'
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      weight: 11
use unknown:
  settings: {}
  others:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: web
      annotations:
        veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - on-demand
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: spot
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - spot
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-a
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2a
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-b
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2b
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  lumina:
  - ec2_reserved_instance{account_id="111111111111",account_name="main",region="us-west-2",instance_type="r5.large",availability_zone=""}
    1
  - ec2_reserved_instance_count{account_id="111111111111",account_name="main",region="us-west-2",instance_family="r5"}
    4
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="",data_type="savings_plans"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="reserved_instances"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="ec2_instances"}
    60
  overlays:
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: r5.large Reserved Instances are owned; their use is unknown, because Lumina exports no
          instance series.
        veneer.io/use-unknown: 'true'
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: reserved-instance
        veneer.io/instance-family: r5
        veneer.io/instance-type: r5.large
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ri-r5.large-us-west-2
    spec:
      priceAdjustment: -90%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - r5.large
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 30
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: 8aa6bb4d-2b31-4303-872f-b33311a0a943
    spec:
      priceAdjustment: -20%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      weight: 1
held:
  settings: {}
  others:
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: web
      annotations:
        veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - on-demand
  - apiVersion: karpenter.sh/v1
    kind: NodePool
    metadata:
      name: spot
    spec:
      template:
        spec:
          nodeClassRef:
            group: karpenter.k8s.aws
            kind: EC2NodeClass
            name: default
          requirements:
          - key: karpenter.sh/capacity-type
            operator: In
            values:
            - spot
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-a
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2a
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  - apiVersion: karpenter.sh/v1
    kind: NodeClaim
    metadata:
      name: node-b
      labels:
        node.kubernetes.io/instance-type: c5.large
        karpenter.sh/capacity-type: spot
        topology.kubernetes.io/zone: us-west-2b
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements: []
  lumina:
  - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000003",region="us-west-2",instance_type="c5.large",availability_zone="us-west-2a",lifecycle="spot",cost_type="spot"}
    0.03
  - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    10
  - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    5
  - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
    50.0
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="",data_type="savings_plans"}
    4000
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="reserved_instances"}
    60
  - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="ec2_instances"}
    60
  overlays:
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/held-since: '2026-12-29T07:29:42Z'
        veneer.io/reason: m5 EC2 Instance Savings Plans have unused capacity.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/capacity-type: ec2-instance-savings-plan
        veneer.io/instance-family: m5
        veneer.io/region: us-west-2
        veneer.io/type: cost-aware
      name: cost-aware-ec2-sp-m5-us-west-2
    spec:
      priceAdjustment: -90%
      requirements:
      - key: karpenter.sh/capacity-type
        operator: In
        values:
        - on-demand
      - key: karpenter.k8s.aws/instance-family
        operator: In
        values:
        - m5
      - key: karpenter.sh/nodepool
        operator: NotIn
        values:
        - spot
      weight: 20
  - apiVersion: karpenter.sh/v1alpha1
    kind: NodeOverlay
    metadata:
      annotations:
        veneer.io/reason: NodePool web has veneer.io/preference.1.
      labels:
        app.kubernetes.io/managed-by: veneer
        veneer.io/preference-number: '1'
        veneer.io/source-nodepool: web
        veneer.io/type: preference
      name: pref-web-1
      ownerReferences:
      - apiVersion: karpenter.sh/v1
        kind: NodePool
        name: web
        uid: c1a61f60-9bf5-4fa3-8028-313050ce5ed9
    spec:
      priceAdjustment: -20%
      requirements:
      - key: karpenter.sh/nodepool
        operator: In
        values:
        - web
      - key: kubernetes.io/arch
        operator: In
        values:
        - arm64
      weight: 1

# Recorded from a8671e3 by tests/promises/record.py.
stories:
  active:
    settings:
      cover:
        enabled: true
    others:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        name: web
        annotations:
          veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
          veneer.io/cover-cpu: '400'
      spec:
        template:
          spec:
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: covered
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: web--2-m5
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    lumina:
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000003",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      2
    - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      1.75
    - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      12.5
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
          veneer.io/reason: Draws nodes into cover pools, up to their limits.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/type: cover
        name: cover-discount
      spec:
        priceAdjustment: -90%
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - web--2-m5
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        weight: 10
    - apiVersion: karpenter.sh/v1alpha1
      kind: NodeOverlay
      metadata:
        annotations:
          veneer.io/reason: Their parents' veneer.io/preference.1, combined with the cover pools' discount.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/type: cover
        name: cover-pref-1-2185f8c6
      spec:
        priceAdjustment: -92%
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - web--2-m5
        - key: kubernetes.io/arch
          operator: In
          values:
          - arm64
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        weight: 11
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
          uid: f92a67cd-9824-4ee5-afdf-7d4fad59ab15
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
    pools:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        annotations:
          veneer.io/commitment: '["ec2-instance-savings-plan", "m5", "", ""]'
          veneer.io/reason: Holds the nodes of NodePool web that m5 EC2 Instance Savings Plans cover.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/source-nodepool: web
        name: web--2-m5
      spec:
        disruption:
          budgets:
          - nodes: 10%
          consolidateAfter: 0s
          consolidationPolicy: WhenEmpty
        limits:
          cpu: '28'
        template:
          spec:
            expireAfter: 720h
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
            - key: karpenter.sh/capacity-type
              operator: In
              values:
              - on-demand
            - key: karpenter.k8s.aws/instance-cpu
              operator: Lt
              values:
              - '17'
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
  paused:
    settings:
      cover:
        enabled: true
    others:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        name: web
        annotations:
          veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
          veneer.io/cover-cpu: '400'
      spec:
        template:
          spec:
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: covered
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: web--2-m5
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    lumina:
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000003",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      2
    - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      1.75
    - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      12.5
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
          uid: f92a67cd-9824-4ee5-afdf-7d4fad59ab15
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
          veneer.io/paused-until: resumed
          veneer.io/reason: Someone ran `veneer pause`. `veneer resume` ends it.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/type: record
        name: veneer-pause
      spec:
        priceAdjustment: +0%
        requirements:
        - key: veneer.io/record
          operator: In
          values:
          - 'true'
        weight: 1
    pools:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        annotations:
          veneer.io/commitment: '["ec2-instance-savings-plan", "m5", "", ""]'
          veneer.io/reason: Holds the nodes of NodePool web that m5 EC2 Instance Savings Plans cover.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/source-nodepool: web
        name: web--2-m5
      spec:
        disruption:
          budgets:
          - nodes: 10%
          consolidateAfter: 0s
          consolidationPolicy: WhenEmpty
        limits:
          cpu: '4'
        template:
          spec:
            expireAfter: 720h
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
            - key: karpenter.sh/capacity-type
              operator: In
              values:
              - on-demand
            - key: karpenter.k8s.aws/instance-cpu
              operator: Lt
              values:
              - '17'
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
  held:
    settings:
      cover:
        enabled: true
    others:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        name: web
        annotations:
          veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
          veneer.io/cover-cpu: '400'
      spec:
        template:
          spec:
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: covered
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: web--2-m5
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    lumina:
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000003",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      2
    - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      1.75
    - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      12.5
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
          veneer.io/reason: Draws nodes into cover pools, up to their limits.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/type: cover
        name: cover-discount
      spec:
        priceAdjustment: -90%
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - web--2-m5
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        weight: 10
    - apiVersion: karpenter.sh/v1alpha1
      kind: NodeOverlay
      metadata:
        annotations:
          veneer.io/reason: Their parents' veneer.io/preference.1, combined with the cover pools' discount.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/type: cover
        name: cover-pref-1-2185f8c6
      spec:
        priceAdjustment: -92%
        requirements:
        - key: karpenter.sh/nodepool
          operator: In
          values:
          - web--2-m5
        - key: kubernetes.io/arch
          operator: In
          values:
          - arm64
        - key: karpenter.sh/capacity-type
          operator: In
          values:
          - on-demand
        weight: 11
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
          uid: f92a67cd-9824-4ee5-afdf-7d4fad59ab15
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
    pools:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        annotations:
          veneer.io/commitment: '["ec2-instance-savings-plan", "m5", "", ""]'
          veneer.io/held-since: '2026-12-29T07:30:02Z'
          veneer.io/reason: Holds the nodes of NodePool web that m5 EC2 Instance Savings Plans cover.
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/source-nodepool: web
        name: web--2-m5
      spec:
        disruption:
          budgets:
          - nodes: 10%
          consolidateAfter: 0s
          consolidationPolicy: WhenEmpty
        limits:
          cpu: '28'
        template:
          spec:
            expireAfter: 720h
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
            - key: karpenter.sh/capacity-type
              operator: In
              values:
              - on-demand
            - key: karpenter.k8s.aws/instance-cpu
              operator: Lt
              values:
              - '17'
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
  shedding:
    settings:
      cover:
        enabled: true
    others:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        name: web
        annotations:
          veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
          veneer.io/cover-cpu: '400'
      spec:
        template:
          spec:
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: covered
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: web--2-m5
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    lumina:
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
          uid: f92a67cd-9824-4ee5-afdf-7d4fad59ab15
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
    pools:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        annotations:
          veneer.io/commitment: '["ec2-instance-savings-plan", "m5", "", ""]'
          veneer.io/reason: Holds the nodes of NodePool web that m5 EC2 Instance Savings Plans cover.
          veneer.io/shedding-since: '2026-12-29T07:30:04Z'
        labels:
          app.kubernetes.io/managed-by: veneer
          veneer.io/source-nodepool: web
        name: web--2-m5
      spec:
        disruption:
          budgets:
          - nodes: 10%
          - nodes: '1'
          consolidateAfter: 0s
          consolidationPolicy: WhenEmptyOrUnderutilized
        limits:
          cpu: '0'
        template:
          spec:
            expireAfter: 720h
            nodeClassRef:
              group: karpenter.k8s.aws
              kind: EC2NodeClass
              name: default
            requirements:
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
            - key: karpenter.sh/capacity-type
              operator: In
              values:
              - on-demand
            - key: karpenter.k8s.aws/instance-cpu
              operator: Lt
              values:
              - '17'
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
  settled:
    settings: {}
    others:
    - apiVersion: karpenter.sh/v1
      kind: NodePool
      metadata:
        name: loop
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
            - key: karpenter.k8s.aws/instance-family
              operator: In
              values:
              - m5
              - m6a
        disruption:
          consolidateAfter: 30s
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-1
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-2
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-3
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-4
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-5
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-6
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-7
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m5-8
        labels:
          node.kubernetes.io/instance-type: m5.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    - apiVersion: karpenter.sh/v1
      kind: NodeClaim
      metadata:
        name: m6a
        labels:
          node.kubernetes.io/instance-type: m6a.xlarge
          karpenter.sh/capacity-type: on-demand
          topology.kubernetes.io/zone: us-west-2a
          karpenter.sh/nodepool: loop
      spec:
        nodeClassRef:
          group: karpenter.k8s.aws
          kind: EC2NodeClass
          name: default
        requirements: []
    lumina:
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000003",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000004",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000005",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000006",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000007",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000008",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-00000000000000009",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - ec2_instance_hourly_cost{account_id="111111111111",account_name="main",instance_id="i-0000000000000000a",region="us-west-2",instance_type="m5.xlarge",availability_zone="us-west-2a",lifecycle="on-demand",cost_type="ec2_instance_savings_plan"}
      0.25
    - savings_plan_hourly_commitment{account_id="111111111111",account_name="main",region="us-west-2",instance_family="m5",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      2
    - savings_plan_remaining_capacity{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      0
    - savings_plan_utilization_percent{account_id="111111111111",account_name="main",type="ec2_instance",savings_plan_arn="arn:aws:savingsplans::111111111111:savingsplan/0"}
      100.0
    - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="",data_type="savings_plans"}
      60
    - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="reserved_instances"}
      60
    - lumina_data_freshness_seconds{account_id="111111111111",account_name="main",region="us-west-2",data_type="ec2_instances"}
      0
    overlays:
    - apiVersion: karpenter.sh/v1alpha1
      kind: NodeOverlay
      metadata:
        annotations:
          veneer.io/reason: 'm5 EC2 Instance Savings Plans: settled on, to end a consolidation loop: it covers 32
            of 36 vCPUs, which saves more than moving them all to m6a would.'
          veneer.io/settled: '{"on": true, "pools": ["loop"], "rival": "m6a.xlarge", "load": 36, "room": 32, "ratio":
            null}'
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
        weight: 20
    pools: []
metrics:
- veneer_commitment_end_timestamp_seconds gauge
- veneer_commitment_unused_dollars_per_hour gauge
- veneer_commitment_unused_dollars_per_hour{kind,scope}
- veneer_config_overlays_disabled gauge
- veneer_config_overlays_disabled{}
- veneer_config_utilization_threshold_percent gauge
- veneer_config_utilization_threshold_percent{}
- veneer_cover_pool_cpu gauge
- veneer_cover_pool_cpu{nodepool,parent}
- veneer_cover_pool_limit_cpu gauge
- veneer_cover_pool_limit_cpu{nodepool,parent}
- veneer_cover_pool_requested_cpu gauge
- veneer_cover_pool_requested_cpu{nodepool,parent}
- veneer_cover_pool_state gauge
- veneer_cover_pool_state{nodepool,parent,state}
- veneer_decision counter
- veneer_decision_total{capacity_type,reason,should_exist}
- veneer_guardrail_violations gauge
- veneer_info gauge
- veneer_info{disabled_mode,version}
- veneer_leader gauge
- veneer_leader{}
- veneer_lumina_data_available gauge
- veneer_lumina_data_available{}
- veneer_lumina_data_freshness_seconds gauge
- veneer_lumina_data_freshness_seconds{}
- veneer_overlay_count gauge
- veneer_overlay_count{capacity_type}
- veneer_overlay_operation_errors counter
- veneer_overlay_operations counter
- veneer_overlay_operations_total{capacity_type,operation}
- veneer_overlay_settled gauge
- veneer_overlays_rejected gauge
- veneer_overlays_rejected{}
- veneer_overlays_unevaluated gauge
- veneer_overlays_unevaluated{}
- veneer_paused_until_timestamp_seconds gauge
- veneer_paused_until_timestamp_seconds{}
- veneer_prometheus_query_duration_seconds histogram
- veneer_prometheus_query_duration_seconds_bucket{le,query_type}
- veneer_prometheus_query_duration_seconds_count{query_type}
- veneer_prometheus_query_duration_seconds_sum{query_type}
- veneer_prometheus_query_errors counter
- veneer_prometheus_query_errors_total{query_type}
- veneer_prometheus_query_result_count gauge
- veneer_prometheus_query_result_count{query_type}
- veneer_reconciliation counter
- veneer_reconciliation_duration_seconds histogram
- veneer_reconciliation_duration_seconds_bucket{le}
- veneer_reconciliation_duration_seconds_count{}
- veneer_reconciliation_duration_seconds_sum{}
- veneer_reconciliation_total{result}
- veneer_reserved_instance_adjusted_spare gauge
- veneer_reserved_instance_count gauge
- veneer_reserved_instance_data_available gauge
- veneer_reserved_instance_data_available{}
- veneer_reserved_instance_spare gauge
- veneer_savings_plan_adjusted_remaining_capacity_dollars gauge
- veneer_savings_plan_adjusted_remaining_capacity_dollars{instance_family,region,type}
- veneer_savings_plan_adjusted_utilization_percent gauge
- veneer_savings_plan_adjusted_utilization_percent{instance_family,region,type}
- veneer_savings_plan_remaining_capacity_dollars gauge
- veneer_savings_plan_remaining_capacity_dollars{instance_family,region,type}
- veneer_savings_plan_utilization_percent gauge
- veneer_savings_plan_utilization_percent{instance_family,region,type}

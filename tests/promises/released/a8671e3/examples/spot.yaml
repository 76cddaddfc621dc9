# For work that can be interrupted. Pods ask for it with `nodeSelector: {workload-tier: spot}`.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: spot
  annotations:
    # Adjustments don't stack: the highest number that matches a type sets its price.
    veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-20%
    veneer.io/preference.2: kubernetes.io/arch=arm64 instance-generation>=7 adjust=-30%
spec:
  template:
    metadata:
      labels:
        workload-tier: spot
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements:
        - key: karpenter.sh/capacity-type
          operator: In
          values: [spot]
        - key: karpenter.k8s.aws/instance-category
          operator: In
          values: [c, m, r]
        - key: karpenter.k8s.aws/instance-generation
          operator: Gt
          values: ["5"]
        # Both architectures go up to 64 vCPUs, so no batch of pods is too big for the preferred one.
        - key: karpenter.k8s.aws/instance-cpu
          operator: Lt
          values: ["65"]
        # The two guardrails, written out so that the webhook has nothing to add.
        - key: karpenter.k8s.aws/instance-hypervisor
          operator: In
          values: [nitro]
        - key: karpenter.k8s.aws/instance-size
          operator: NotIn
          values: [nano, micro, small, medium]
  limits:
    cpu: "2000"

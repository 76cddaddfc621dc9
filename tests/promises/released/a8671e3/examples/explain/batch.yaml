# A pool with a gap: Graviton has nothing between 96 and 192 vCPUs, and this pool ends at 128.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: batch
  annotations:
    veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-30%
spec:
  weight: 50
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      taints:
        - {key: dedicated, value: batch, effect: NoSchedule}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6i, c8g, m6i, m8g]}
        - {key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["129"]}
        - {key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro]}
        - {key: karpenter.k8s.aws/instance-size, operator: NotIn, values: [nano, micro, small, medium]}
  limits:
    cpu: "1000"

# A pool that takes spot or on-demand, and prefers Graviton.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
  annotations:
    veneer.io/preference.1: kubernetes.io/arch=arm64 adjust=-30%
spec:
  weight: 10
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand]}
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [c6i, c8g, m6i, m8g]}
        - {key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["65"]}
        - {key: karpenter.k8s.aws/instance-hypervisor, operator: In, values: [nitro]}
        - {key: karpenter.k8s.aws/instance-size, operator: NotIn, values: [nano, micro, small, medium]}
  limits:
    cpu: "1000"

# Recorded from bd04b2a by tests/promises/record.py.
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: denied
  annotations:
    veneer.io/preference.1: nonsense
spec:
  template:
    spec:
      nodeClassRef:
        group: karpenter.k8s.aws
        kind: EC2NodeClass
        name: default
      requirements:
      - key: node.kubernetes.io/instance-type
        operator: In
        values:
        - t2.small
        - m5.large

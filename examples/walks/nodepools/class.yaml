apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  role: node
  amiSelectorTerms:
    - alias: al2023@v20260115
  subnetSelectorTerms:
    - tags: {use: nodes}
  securityGroupSelectorTerms:
    - tags: {use: nodes}
  kubelet:
    maxPods: 110

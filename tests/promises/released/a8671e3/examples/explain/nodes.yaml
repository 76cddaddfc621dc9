# What takes room on every node. Only the fields that `veneer explain` reads are here.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: default
spec:
  amiSelectorTerms:
    - alias: al2023@latest
  kubelet:
    maxPods: 110
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-agent
spec:
  template:
    spec:
      tolerations:
        - operator: Exists
      containers:
        - name: agent
          resources:
            requests: {cpu: 200m, memory: 256Mi}

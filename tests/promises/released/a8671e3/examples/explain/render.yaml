# Twenty pods that become pending together, and add up to 120 vCPUs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: render
spec:
  replicas: 20
  selector:
    matchLabels: {app: render}
  template:
    metadata:
      labels: {app: render}
    spec:
      tolerations:
        - {key: dedicated, value: batch, effect: NoSchedule}
      containers:
        - name: render
          image: render:1.0
          resources:
            requests: {cpu: "6", memory: 8Gi}

reconciler:
  enabled: false

reconciler:
  enabled: false
config:
  guardrails:
    nitro: {mode: warn}
    minSize: {mode: warn}

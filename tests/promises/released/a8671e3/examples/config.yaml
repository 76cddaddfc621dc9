# Settings for every command, as in `veneer check --config examples/config.yaml examples/spot.yaml`.
# docs/settings.md lists them all.
prometheusUrl: http://localhost:9090

# Needed only where commitments are read. Put your cluster's own here.
aws:
  accountId: "123456789012"
  region: us-west-2

overlays:
  preset: cautious

guardrails:
  nitro: {mode: fix}
  minSize: {mode: fix, size: large}
  podDensity: {mode: warn, maxPods: 110}
  exempt:
    - nodePools: ["sandbox-*"]
      rules: [min-size, pod-density]

"""The preference annotations, which both the policy and the steering read."""

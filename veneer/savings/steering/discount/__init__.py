"""Discounts: the overlays that make what a commitment covers look cheap to Karpenter."""

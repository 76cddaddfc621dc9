"""Guardrails for Karpenter NodePools, and NodeOverlays that follow preferences and commitments."""

from veneer import moved

moved.install()

__version__ = "0.2.0"

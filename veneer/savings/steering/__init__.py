"""Turns the room in commitments into objects that steer Karpenter."""

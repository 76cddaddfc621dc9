"""Moves: Veneer marks one NodeClaim as drifted, and Karpenter replaces it with the nodes that it needs."""

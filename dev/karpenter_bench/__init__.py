"""Veneer beside the real Karpenter, scheduler and Lumina. Only EC2 and the kubelets are stand-ins."""

"""What Karpenter will do with pods and nodes. Pure."""

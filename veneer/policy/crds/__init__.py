"""What the API server and Karpenter accept of each kind, as of Karpenter 1.14."""

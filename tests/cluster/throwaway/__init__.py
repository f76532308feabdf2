"""A throw-away Kubernetes cluster. scripts/cluster starts it, and tests drive it through `Cluster`."""

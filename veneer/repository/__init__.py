"""Finding, rendering and rewriting the manifests in a repository."""

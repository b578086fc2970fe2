"""The page that probes an environment."""

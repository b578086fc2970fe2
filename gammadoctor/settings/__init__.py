"""Recovers a run's saved settings, each with its source. Nothing is executed or unpickled."""

"""Plays an environment and tests its code. It records; the app judges."""

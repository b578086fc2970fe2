"""Probes, runs and trials as folders, and the processes that work in them. No Qt, no torch."""

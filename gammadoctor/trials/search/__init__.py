"""Finds a fix, or a gamma, by experiment: each result chooses what is tried next."""

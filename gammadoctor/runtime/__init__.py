"""Interpreters, processes, snapshots of a project, and Slurm. It knows nothing of RL."""

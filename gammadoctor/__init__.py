"""Diagnoses reinforcement-learning runs from their TensorBoard logs."""

__version__ = "0.1.0"

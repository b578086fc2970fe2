"""Bytes to records to scalars to runs. Nothing here knows about reinforcement learning."""

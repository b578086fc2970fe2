"""Takes overhead out of training, without changing what is learned."""

from __future__ import annotations

import gc

import torch


def tune_process() -> None:
    """For a process that does nothing but train."""
    torch.set_num_threads(1)  # Each run has a core; more threads only fight over small matrices.
    # Checking every distribution's arguments costs a tenth of the time. Recorder looks for NaN.
    torch.distributions.Distribution.set_default_validate_args(False)
    gc.collect()
    gc.freeze()

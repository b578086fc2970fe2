"""Value warm-up: for the first steps, only the critic learns."""

from __future__ import annotations

from stable_baselines3.common.callbacks import BaseCallback


class ValueWarmup(BaseCallback):
    """Freezes all but the critic's own layers. A shared feature extractor is the actor's too.

    `uncounted` are the steps of this training that the model's own count leaves out.
    """

    def __init__(self, steps: int, uncounted: int = 0) -> None:
        super().__init__()
        self._steps, self._began_at = steps - uncounted, 0

    def _on_rollout_start(self) -> None:
        self._began_at = self.model.num_timesteps

    def _on_rollout_end(self) -> None:
        self._freeze(self._began_at < self._steps)

    def _on_training_end(self) -> None:
        self._freeze(False)

    def _on_step(self) -> bool:
        return True

    def _freeze(self, frozen: bool) -> None:
        for name, parameter in self.model.policy.named_parameters():
            if not name.startswith(("value_net.", "mlp_extractor.value_net.", "lstm_critic.")):
                parameter.requires_grad_(not frozen)
                parameter.grad = None  # The optimiser then skips it, momentum and all.

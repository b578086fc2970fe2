"""A short gamma for advantages beside a long one for values, with a value head for each.

One critic cannot serve both: inside a residual of another gamma, even a perfect one is biased.
The model's own head keeps the short gamma and gives the advantages. This adds a second head on
the same critic layers, bootstrapped from itself with the long gamma.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance, obs_as_tensor


def lambda_returns(
    rewards: Any, values: Any, last: Any, dones: Any, gamma: float, lam: float
) -> Any:
    """TD(λ) targets for arrays of (step, environment); `last` is the value after the last step."""
    targets, advantage = np.empty_like(values), 0.0
    for step in reversed(range(len(rewards))):
        goes_on = gamma * (1.0 - dones[step])
        advantage = rewards[step] + goes_on * (last + lam * advantage) - values[step]
        targets[step], last = advantage + values[step], values[step]
    return targets


class LongValueHead(BaseCallback):
    """Trains the second head after each rollout. Its weights are saved with the model."""

    def __init__(self, gamma: float) -> None:
        super().__init__()
        self._gamma = gamma
        self._steps: list[tuple[Any, Any]] = []

    def _on_training_start(self) -> None:
        model: Any = self.model
        self._head = torch.nn.Linear(model.policy.value_net.in_features, 1).to(model.device)
        for name, weights in getattr(model, "long_head", {}).items():
            getattr(self._head, name).data.copy_(torch.tensor(weights))
        layers = [*self._head.parameters(), *model.policy.mlp_extractor.value_net.parameters()]
        self._optimizer = torch.optim.Adam(layers, lr=model.lr_schedule(1.0), eps=1e-5)

    def values(self, observations: Any) -> torch.Tensor:
        """The long-horizon value of a batch of observations, in shape (n,)."""
        policy: Any = self.model.policy
        with torch.no_grad():  # The features may be the actor's too.
            features = policy.extract_features(obs_as_tensor(observations, policy.device))
        latent = policy.mlp_extractor.forward_critic(
            features[1] if isinstance(features, tuple) else features
        )
        return torch.flatten(self._head(latent))

    def _on_step(self) -> bool:
        rewards = self.locals["rewards"].copy()  # SB3 has yet to add its own bootstrap.
        for index, info in enumerate(self.locals["infos"]):
            if info.get("TimeLimit.truncated") and "terminal_observation" in info:
                last = _each(info["terminal_observation"], lambda part: np.asarray(part)[None])
                rewards[index] += self._gamma * self._predicted(last)[0]
        self._steps.append((rewards, self.locals["dones"].astype(float)))
        return True

    def _on_rollout_end(self) -> None:
        model: Any = self.model
        rewards, dones = map(np.array, zip(*self._steps))
        self._steps = []
        seen = _each(
            model.rollout_buffer.observations, lambda part: part.reshape(-1, *part.shape[2:])
        )
        values = self._predicted(seen).reshape(rewards.shape)
        last = self._predicted(self.locals["new_obs"])
        targets = lambda_returns(
            rewards, values, last, dones, self._gamma, model.gae_lambda
        ).ravel()
        batches = max(1, len(targets) // getattr(model, "batch_size", len(targets)))
        for _ in range(getattr(model, "n_epochs", 1)):
            for batch in np.array_split(np.random.permutation(len(targets)), batches):
                wanted = torch.as_tensor(targets[batch], device=model.device)
                loss = torch.nn.functional.mse_loss(
                    self.values(_each(seen, lambda p, b=batch: p[b])), wanted
                )
                self._optimizer.zero_grad()
                torch.autograd.backward(loss)
                self._optimizer.step()
        self.logger.record("train/long_head_fit", explained_variance(values.ravel(), targets))
        model.long_head = {name: each.tolist() for name, each in self._head.named_parameters()}

    def _predicted(self, observations: Any) -> Any:
        with torch.no_grad():
            return self.values(observations).cpu().numpy()


def _each(observations: Any, change: Any) -> Any:
    if isinstance(observations, dict):
        return {name: change(part) for name, part in observations.items()}
    return change(observations)

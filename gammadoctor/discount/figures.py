"""Every quantity that follows from a gamma and a few facts about the task."""

import math
from dataclasses import dataclass

from gammadoctor.discount import horizon
from gammadoctor.model.errors import InputError


@dataclass(frozen=True)
class Task:
    """What is known of the task.

    Attributes:
        delay: The steps by which a reward comes late.
        weight: What that reward should still be worth.
        dt: The seconds that a step lasts; `new_dt` is another control rate to convert to.
    """

    episode_length: float | None = None
    gae_lambda: float = 0.95
    max_reward: float = 1.0
    delay: float | None = None
    weight: float = 0.1
    dt: float | None = None
    new_dt: float | None = None

    def __post_init__(self) -> None:
        horizon.checked_gamma(self.gae_lambda, "GAE lambda")
        for name, value, least, most in (
            ("The episode length", self.episode_length, 1, 1e12),
            ("The largest reward", self.max_reward, -1e100, 1e100),
            ("The delay", self.delay, 0, 1e12),
            ("The weight to keep", self.weight, 1e-12, 1),
            ("The step time", self.dt, 1e-12, 1e12),
            ("The new step time", self.new_dt, 1e-12, 1e12),
        ):
            if value is not None and not least <= value <= most:
                raise InputError(f"{name} is {value:g} but must be between {least:g} and {most:g}.")
        if self.new_dt and not self.dt:
            raise InputError(
                "A new step time needs the present one to convert from; give that too."
            )


def figures(gamma: float, task: Task) -> dict[str, float]:
    """By name. Those that need a fact which the task lacks are left out."""
    steps, length = horizon.effective_horizon(gamma), task.episode_length or math.inf
    constant = horizon.time_constant(gamma)
    found = {
        "gamma": gamma,
        "effective_horizon": steps,
        "time_constant": constant,
        "half_life": constant * math.log(2),
        "gae_window": horizon.effective_horizon(gamma * task.gae_lambda),
        "return_bound": horizon.return_bound(gamma, task.max_reward, length),
        "advantage_noise": horizon.advantage_noise(gamma, task.gae_lambda, 0.1, 0.01, length),
        "hazard_rate": 1 / steps,
        "interest_rate": 1 / gamma - 1 if gamma else math.inf,
    }
    if task.episode_length:
        found["episode_share"] = min(1.0, steps / length)
        found["last_step_weight"] = gamma ** (length - 1)
    if task.delay is not None:
        found["delay_weight"] = gamma**task.delay
        found["hyperbolic_weight"] = 1 / (1 + task.delay / steps)
        found["gamma_for_delay"] = horizon.least_gamma(task.delay, task.weight)
    if task.dt:
        for name in ("effective_horizon", "time_constant", "half_life"):
            found[f"{name}_seconds"] = found[name] * task.dt
    if task.dt and task.new_dt:
        found["gamma_at_new_dt"] = gamma ** (task.new_dt / task.dt)
    return found

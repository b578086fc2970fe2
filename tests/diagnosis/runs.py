"""Runs made in memory, from columns of values."""

from pathlib import Path

import numpy as np

from gammadoctor.api import Diagnoser
from gammadoctor.diagnosis.features import Features
from gammadoctor.dialects.translate import translate
from gammadoctor.model.run import Run, Series
from gammadoctor.model.settings import Setting
from gammadoctor.settings.surroundings import Surroundings
from tests.events import healthy_ppo

ROW = np.arange(60)
FLAT = -1200 + 15 * np.random.default_rng(1).normal(size=60)
RISE = healthy_ppo()["rollout/ep_rew_mean"]
FALL = np.where(ROW < 45, RISE, 15)


def until(row, before, after):
    return np.where(row > ROW, before, after)


def ppo(**changes):
    """Columns of an SB3 PPO run that learns, with a success rate or evaluations if given."""
    more = {"success": "rollout/success_rate", "evaluation": "eval/mean_reward"}
    extra = {tag: changes.pop(name) for name, tag in more.items() if name in changes}
    return healthy_ppo(**changes) | extra


def stalled(**changes):
    return ppo(**{"ep_rew_mean": FLAT} | changes)


def off_policy(returns=FLAT, loss=5.0, q=100.0, **more):
    """Columns of an SB3 TD3 run; with an `ent_coef`, of SAC."""
    columns = {
        "rollout/ep_rew_mean": returns,
        "rollout/ep_len_mean": 200,
        "time/fps": 1,
        "train/learning_rate": 1e-3,
        "train/critic_loss": loss,
        "train/actor_loss": -np.asarray(q),
    } | {f"train/{name}": values for name, values in more.items()}
    return {tag: np.broadcast_to(values, 60) for tag, values in columns.items()}


def ones(count, value=1.0):
    return np.full(int(count), value)


def cleanrl(rows=60, **columns):
    tags = {"returns": "charts/episodic_return", "lengths": "charts/episodic_length"}
    columns = {"returns": np.resize(FLAT, rows), "approx_kl": 0.01, "value_loss": 1} | columns
    return {tags.get(n, f"losses/{n}"): np.broadcast_to(v, rows) for n, v in columns.items()}


def rsl_rl(rows=60, **terms):
    columns = {"Loss/surrogate": ones(rows), "Loss/value_function": ones(rows)}
    return columns | {f"Episode_Reward/{name}": ones(rows, size) for name, size in terms.items()}


def grpo(**columns):
    tags = {"tied": "train/frac_reward_zero_std", "capped": "train/completions/clipped_ratio"}
    columns = {"tied": 0.1, "capped": 0.1} | columns
    plain = ("train/reward", "train/reward_std", "train/completions/mean_length", "train/loss")
    return dict.fromkeys(plain, FLAT) | {tags[n]: ones(60, v) for n, v in columns.items()}


def rllib(loss):
    stats = "ray/tune/info/learner/default_policy/learner_stats/"
    columns = {f"{stats}vf_loss": ones(60, loss), f"{stats}cur_kl_coeff": ones(60)}
    return {"ray/tune/episode_reward_mean": FLAT, **columns}


def dips(count, width):
    rows = np.arange(400)
    low = (rows < 10) | ((rows % 100 >= 40) & (rows % 100 < 40 + width) & (rows < 100 * count))
    return {"charts/episodic_return": np.where(low, 0, 100.0) + rows % 2}


def run_of(columns, every=2048, steps=None, resume=None, pause=100):
    """A run with a row each second. From the row `resume` on, a later launch wrote it."""
    rows = np.arange(max(map(len, columns.values()), default=0))
    steps = (rows + 1) * int(every) if steps is None else np.asarray(steps, np.int64)
    times = rows + (0.0 if resume is None else (pause - 1) * (rows >= resume))
    scalars = {
        tag: Series(steps[: len(values)], np.array(values, float), times[: len(values)])
        for tag, values in columns.items()
    }
    launches = (0.0,) if resume is None else (0.0, times[resume] - 0.5)
    return Run(Path("/nowhere/at/all/run"), scalars, launches=launches)


def _saved(options):
    layout = {
        name: options.pop(name) for name in ("every", "steps", "resume", "pause") if name in options
    }
    if "planned" in options:
        options["steps"] = options.pop("planned")
    return layout, {name: Setting(value, "config.json") for name, value in options.items()}


def diagnose(columns, **options):
    """Diagnose columns. The options are those of `run_of`, and else saved settings."""
    layout, settings = _saved(options)
    return Diagnoser().diagnose(run_of(columns, **layout), overrides=settings)


def features(columns, **options):
    layout, settings = _saved(options)
    reading = translate(run_of(columns, **layout), {}, Surroundings())
    reading.settings.update(settings)
    with np.errstate(all="ignore"):
        return Features(reading)


def shows(symptom, columns, **options):
    return symptom.detect(features(columns, **options)) is not None


def running_mean(episodes, each=4, length=300):
    """Columns and steps of episodes as SB3 logs them: the mean of the last 100."""
    ended = np.arange(each, len(episodes) + 1, each)
    sums, first = np.concatenate([[0], np.cumsum(episodes)]), np.maximum(ended - 100, 0)
    columns = {
        "rollout/ep_rew_mean": (sums[ended] - sums[first]) / (ended - first),
        "rollout/ep_len_mean": np.full(len(ended), length),
        "time/fps": np.ones(len(ended)),
    }
    return columns, ended * length

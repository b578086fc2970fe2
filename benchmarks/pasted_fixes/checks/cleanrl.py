"""CleanRL's own scripts, run for no steps.

In release 1.2 DQN and DDPG need Stable-Baselines3 2, while the others need gym 0.23, NumPy 1 and
Stable-Baselines3 1.2. Each environment checks the scripts that it can run.
"""

import sys
import textwrap
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from benchmarks.pasted_fixes.harness import Trainer, rate

SCRIPTS = {
    "ppo": ("CartPole-v1", "losses/approx_kl"),
    "dqn": ("CartPole-v1", "losses/td_loss"),
    "c51": ("CartPole-v1", "losses/q_values"),
    "sac_continuous_action": ("Pendulum-v1", "losses/alpha"),
    "td3_continuous_action": ("Pendulum-v1", "losses/qf2_loss"),
    "ddpg_continuous_action": ("Pendulum-v1", "losses/qf1_loss"),
}
# The line after which a recipe goes, by the words that follow its "# ".
PLACES = {
    "In make_env": ("env = gym.wrappers.RecordEpisodeStatistics(env)\n", 8),
    "After parsing": ("args = parse_args()\n", 4),
}


def build(script, text):
    """Edit the script as the recipes say, run it with the flags, and return its variables."""
    source = Path(find_spec(f"cleanrl.{script}").origin).read_text()
    flags, *recipes = f"\n{text}".split("\n# ")
    for recipe in recipes:
        line, indent = next(PLACES[words] for words in PLACES if recipe.startswith(words))
        source = source.replace(line, line + textwrap.indent(f"# {recipe}\n", " " * indent))
    sys.argv = [script, "--env-id", SCRIPTS[script][0], "--total-timesteps=0", *flags.split()]
    variables = {"__name__": "__main__", "__file__": f"{script}.py"}
    exec(source, variables)
    return variables


def argument(name):
    return lambda script: getattr(script["args"], name)


def _temperature_or_bonus(script):
    if "alpha" not in script:
        return script["args"].ent_coef
    return None if script["args"].autotune else script["alpha"]


READERS = {
    **{k: argument(k) for k in ("gamma", "gae_lambda", "target_kl", "tau", "learning_starts")},
    "target_update_interval": argument("target_network_frequency"),
    "batch_size": lambda script: vars(script["args"]).get(
        "minibatch_size", script["args"].batch_size
    ),
    "learning_rate": lambda script: rate(script.get("q_optimizer") or script["optimizer"]),
    "ent_coef": _temperature_or_bonus,
    "norm_reward": lambda script: "TransformReward<NormalizeReward" in str(script["envs"].envs[0]),
    "norm_obs": lambda script: "NormalizeObservation" in str(script["envs"].envs[0]),
}


def trainers():
    has_sb3_2 = not version("stable-baselines3").startswith("1.")
    for script, (_, tag) in SCRIPTS.items():
        if has_sb3_2 != (script in ("dqn", "ddpg_continuous_action")):
            continue
        saved = vars(build(script, "")["args"])
        yield Trainer(script, ["charts/SPS", tag], partial(build, script), READERS, saved)

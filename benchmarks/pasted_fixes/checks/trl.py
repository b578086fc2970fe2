"""TRL: the configuration class of each trainer that the installed version has."""

from functools import partial

import trl

from benchmarks.pasted_fixes.harness import Trainer, keywords

GROUPS = ["train/reward_std", "train/completions/mean_length"]
PPO = ["train/objective/scores", "train/policy/approxkl_avg", "train/loss/value_avg"]
EARLY_PPO = ["ppo/policy/approxkl", "ppo/mean_scores"]

READERS = {
    "gamma": lambda config: config.gamma,
    "gae_lambda": lambda config: config.lam,
    "learning_rate": lambda config: config.learning_rate,
    "target_kl": lambda config: config.target_kl if config.early_stopping else None,
    "norm_reward": lambda config: getattr(config, "use_score_scaling", config.whiten_rewards),
}


def build(kind, text):
    return kind(**keywords(text))


def trainers():
    if not hasattr(trl, "GRPOConfig"):
        yield Trainer("PPO", EARLY_PPO, partial(build, trl.PPOConfig), READERS)
        return
    for name, tags in (("GRPO", GROUPS), ("RLOO", GROUPS), ("PPO", PPO)):
        if hasattr(trl, f"{name}Config"):
            kind = partial(getattr(trl, f"{name}Config"), use_cpu=True, bf16=False)
            yield Trainer(name, tags, partial(build, kind), READERS, kind().to_dict())

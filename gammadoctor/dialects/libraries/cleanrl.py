"""CleanRL, and the many scripts copied from it."""

import re

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import (
    Argument,
    SetUp,
    Spelling,
    Syntax,
    Way,
    code,
    parts,
    separate_rates,
    together,
)
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Setting, Settings, number
from gammadoctor.model.signals import Form, SignalName

_IN_MAKE_ENV = "# In make_env, after RecordEpisodeStatistics:\n"


def _derive(settings: Settings) -> Settings:
    """Work out what its scripts do without an argument of our name for it."""
    derived = {}
    script = settings.get("script")
    if script and script.value in ("ppo_continuous_action", "rpo_continuous_action"):
        derived["norm_reward"] = derived["norm_obs"] = Setting(True, script.source)
    if tuned := settings.get("autotune"):
        fixed = None if tuned.value else settings.get("alpha")
        derived["ent_coef"] = fixed or Setting("auto", tuned.source)
    if q_lambda := settings.get("q_lambda"):  # PQN logs the same tags as DQN.
        derived["algo"] = Setting("PQN", q_lambda.source)
    return derived


def _axis(run: Run, settings: Settings) -> Axis:
    """Convert the steps of the scripts with a replay buffer, which count vector steps."""
    learns_q = "losses/td_loss" in run.scalars or "losses/qf1_loss" in run.scalars
    replays = learns_q and "n_steps" not in settings
    return axes.per_environment(run, settings) if replays and "n_envs" in settings else Axis()


def _fixed_temperature(set_up: SetUp) -> Way:
    """Spell SAC's alpha, which is ignored while autotune is on."""
    if set_up.knows("ent_coef") and set_up.value("ent_coef") != "auto":
        return "alpha"
    if set_up.has_help:
        return together("alpha", {"autotune": False})
    # Scripts with these arguments may parse with argparse or tyro, which share no off switch.
    if set_up.has_saved("noise_clip") or set_up.has_saved("target_entropy_scale"):
        return code("# After parsing the arguments:\nargs.autotune = False\nargs.alpha = {value}")
    return together("alpha", {"no-autotune": None})


def _minibatches(set_up: SetUp) -> Way:
    """Spell PPO's batch size, which it takes as the number of parts of a rollout."""
    steps, envs = number(set_up.settings, "n_steps"), number(set_up.settings, "n_envs")
    if not (steps and envs):
        return ""
    return Argument("num-minibatches", lambda change: parts(int(steps * envs), change.number))


def _special(set_up: SetUp) -> dict[str, Way]:
    ways: dict[str, Way] = {}
    name = set_up.algorithm.name
    if name == "SAC":
        ways["learning_rate"] = separate_rates(set_up, "q-lr", "policy-lr")
        ways["ent_coef"] = _fixed_temperature(set_up)
    elif name == "C51":
        ways["tau"] = ""
    elif not set_up.algorithm.off_policy:
        ways["batch_size"] = _minibatches(set_up)
    if re.search("atari|procgen|envpool", str(set_up.value("script"))):
        ways["norm_obs"] = ""  # Their networks divide the pixels by 255.
    return ways


CLEANRL = Dialect(
    name="CleanRL",
    fingerprints=(
        ("charts/(SPS|episodic_return|episode_reward)",),
        ("losses/value_loss", "losses/(approx_kl|explained_variance)"),
    ),
    algorithms=(
        ("PPO", "losses/(approx_kl|clipfrac)"),
        ("SAC", "losses/alpha"),
        ("TD3", "losses/qf2_loss"),
        ("DDPG", "losses/qf1_loss"),
        ("DQN", "losses/td_loss"),
        ("C51", "losses/q_values"),
    ),
    signals={
        SignalName.RETURN: ("charts/episodic_return", "charts/episode_reward"),
        SignalName.EPISODE_LENGTH: ("charts/episodic_length",),
        SignalName.EXPLAINED_VARIANCE: ("losses/explained_variance",),
        SignalName.VALUE_LOSS: (
            Tag("losses/value_loss", 2),
            "losses/(qf1_loss|qf_loss|td_loss)",
            Tag("losses/loss", form=Form.CROSS_ENTROPY, only=("C51",)),
        ),
        SignalName.POLICY_LOSS: ("losses/(policy|actor)_loss",),
        SignalName.ENTROPY: ("losses/entropy",),
        SignalName.TEMPERATURE: ("losses/alpha",),
        SignalName.KL: ("losses/approx_kl",),
        SignalName.CLIP_FRACTION: ("losses/clipfrac",),
        SignalName.LEARNING_RATE: ("charts/learning_rate",),
        SignalName.Q_VALUE: ("losses/(qf1_values|q_values)",),
    },
    keys={
        "script": ("exp_name",),
        "learning_rate": ("learning_rate", "q_lr"),
        "actor_rate": ("policy_lr",),
        "alpha": ("alpha",),
        "autotune": ("autotune",),
        "q_lambda": ("q_lambda",),
        "n_steps": ("num_steps",),
        "n_epochs": ("update_epochs",),
        "batch_size": ("minibatch_size", "batch_size"),
        "clip_range": ("clip_coef",),
        "target_update_interval": ("target_network_frequency",),
    },
    defaults={
        "": {"gamma": 0.99, "learning_rate": 2.5e-4},
        "PPO": {"gae_lambda": 0.95, "ent_coef": 0.01},
        "SAC": {"learning_rate": 1e-3, "actor_rate": 3e-4, "ent_coef": "auto", "tau": 0.005},
        **{name: {"learning_rate": 3e-4, "tau": 0.005} for name in ("TD3", "DDPG")},
        **{name: {"target_update_interval": 500} for name in ("DQN", "C51")},
    },
    derive=_derive,
    axis=_axis,
    logs_every_update=True,
    misleading="eval/episodic_return",  # Its steps number the episodes of one last evaluation.
    spelling=Spelling(
        Syntax.FLAGS,
        "{settings}",
        {
            "gamma": "gamma",
            "gae_lambda": "gae-lambda",
            "learning_rate": "learning-rate",
            "ent_coef": "ent-coef",
            "n_steps": "num-steps",
            "max_grad_norm": "max-grad-norm",
            "target_kl": "target-kl",
        },
        off_policy={
            "batch_size": "batch-size",
            "tau": "tau",
            "target_update_interval": "target-network-frequency",
            "learning_starts": "learning-starts",
            "norm_obs": "",  # Its buffer would keep observations scaled by old statistics.
        },
        recipes={
            "norm_reward": _IN_MAKE_ENV + "env = gym.wrappers.NormalizeReward(env, gamma={gamma})\n"
            "env = gym.wrappers.TransformReward(env, lambda reward: np.clip(reward, -10, 10))",
            "norm_obs": _IN_MAKE_ENV + "env = gym.wrappers.NormalizeObservation(env)",
        },
        special=_special,
        own_gamma="args.gamma",
        clips=True,
        saves_all_with="torch_deterministic",
    ),
    how_to_log={
        SignalName.RETURN: "env = gym.wrappers.RecordEpisodeStatistics(env)\n"
        '# Gymnasium 1.x reports finished episodes in infos["episode"], not in "final_info":\n'
        'for r in infos["episode"]["r"][infos["_episode"]] if "episode" in infos else ():\n'
        '    writer.add_scalar("charts/episodic_return", r, global_step)',
        SignalName.GRADIENT_NORM: "# After loss.backward(), and before any clipping:\n"
        'weights = [each for group in optimizer.param_groups for each in group["params"]]\n'
        'norm = torch.nn.utils.clip_grad_norm_(weights, float("inf"))\n'
        'writer.add_scalar("losses/grad_norm", norm.item(), global_step)',
        SignalName.EXPLAINED_VARIANCE: "errors = b_returns - b_values\n"
        "explained = 1 - errors.var() / b_returns.var()\n"
        'writer.add_scalar("losses/explained_variance", explained.item(), global_step)',
        SignalName.ENTROPY: "# In SAC; PPO logs its entropy already.\n"
        'writer.add_scalar("losses/entropy", -log_pi.mean().item(), global_step)',
    },
)

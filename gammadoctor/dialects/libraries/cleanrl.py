"""CleanRL, and the many scripts copied from it."""

from gammadoctor.dialects import axes
from gammadoctor.dialects.dialect import Axis, Dialect, Tag
from gammadoctor.dialects.spell import Spelling, Syntax
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Setting, Settings
from gammadoctor.model.signals import Form, SignalName


def _derive(settings: Settings) -> Settings:
    """Its continuous-action PPO always normalises rewards."""
    script = settings.get("script")
    if script and script.value == "ppo_continuous_action":
        return {"norm_reward": Setting(True, script.source)}
    return {}


def _axis(run: Run, settings: Settings) -> Axis:
    """The off-policy scripts count steps of the vector environment."""
    off_policy = "losses/td_loss" in run.scalars or "losses/qf1_loss" in run.scalars
    return axes.per_environment(run, settings) if off_policy and "n_envs" in settings else Axis()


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
        "n_steps": ("num_steps",),
        "n_epochs": ("update_epochs",),
        "batch_size": ("minibatch_size", "batch_size"),
        "clip_range": ("clip_coef",),
        "target_update_interval": ("target_network_frequency",),
    },
    defaults={
        "": {"gamma": 0.99, "learning_rate": 2.5e-4},
        "PPO": {"gae_lambda": 0.95, "ent_coef": 0.01},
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
            "SAC.learning_rate": "q-lr",
            "SAC.ent_coef": "alpha",
        },
        recipes={
            "norm_reward": "# In make_env, after RecordEpisodeStatistics:\n"
            "env = gym.wrappers.NormalizeReward(env, gamma={gamma})\n"
            "env = gym.wrappers.TransformReward(env, lambda reward: np.clip(reward, -10, 10))"
        },
    ),
    how_to_log={
        SignalName.RETURN: "env = gym.wrappers.RecordEpisodeStatistics(env)\n"
        '# Gymnasium 1.x reports finished episodes in infos["episode"], not in "final_info":\n'
        'for r in infos["episode"]["r"][infos["_episode"]] if "episode" in infos else ():\n'
        '    writer.add_scalar("charts/episodic_return", r, global_step)',
        SignalName.GRADIENT_NORM: "norm = nn.utils.clip_grad_norm_(agent.parameters(), "
        "args.max_grad_norm)\n"
        'writer.add_scalar("losses/grad_norm", norm.item(), global_step)',
    },
)

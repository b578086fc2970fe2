"""TorchRL. Each assigned name goes to the one class of the script that has such an argument."""

from functools import partial
from types import SimpleNamespace

import torch
from tensordict.nn import NormalParamExtractor, TensorDictModule
from torchrl import objectives
from torchrl.collectors import Collector
from torchrl.data import TensorDictReplayBuffer
from torchrl.envs import GymEnv
from torchrl.modules import MLP, ProbabilisticActor, QValueActor, TanhNormal, ValueOperator

from benchmarks.pasted_fixes.harness import Trainer, rate

TAGS = {"PPO": "train/loss_objective", "SAC": "train/alpha", "DQN": "train/q_values"}


def _loss(name, env, take):
    if name == "DQN":
        q_network = QValueActor(MLP(4, 2), spec=env.action_spec)
        return objectives.DQNLoss(q_network, action_space=env.action_spec)
    head = torch.nn.Sequential(MLP(3, 2), NormalParamExtractor())
    actor = ProbabilisticActor(
        TensorDictModule(head, ["observation"], ["loc", "scale"]),
        in_keys=["loc", "scale"],
        spec=env.action_spec,
        distribution_class=TanhNormal,
    )
    if name == "PPO":
        return objectives.ClipPPOLoss(actor, ValueOperator(MLP(3, 1)), **take("entropy_coeff"))
    critic = ValueOperator(MLP(4, 1), in_keys=["observation", "action"])
    return objectives.SACLoss(actor, critic, **take("alpha_init", "fixed_alpha"))


def build(name, text):
    assigned = {"env": GymEnv("CartPole-v1" if name == "DQN" else "Pendulum-v1")}
    exec(text, assigned)

    def take(*names, **defaults):
        return defaults | {k: assigned[k] for k in (*names, *defaults) if k in assigned}

    made = SimpleNamespace(env=assigned["env"], loss=_loss(name, assigned["env"], take))
    made.loss.make_value_estimator(**take("lmbda", gamma=0.99))
    made.optimizer = torch.optim.Adam(made.loss.parameters(), **take("lr"))
    made.buffer = TensorDictReplayBuffer(**take(batch_size=64))
    made.collector = Collector(made.env, None, frames_per_batch=8, **take("init_random_frames"))
    if name == "SAC":
        made.updater = objectives.SoftUpdate(made.loss, **take(tau=0.005))
    if name == "DQN":
        made.updater = objectives.HardUpdate(made.loss, **take("value_network_update_interval"))
    made.env.rollout(2)
    return made


def _temperature_or_bonus(made):
    if isinstance(made.loss, objectives.ClipPPOLoss):
        return made.loss.entropy_coeff.item()
    return made.loss.log_alpha.exp().item() if made.loss.fixed_alpha else None


READERS = {
    "gamma": lambda made: made.loss.value_estimator.gamma.item(),
    "gae_lambda": lambda made: made.loss.value_estimator.lmbda.item(),
    "learning_rate": lambda made: rate(made.optimizer),
    "ent_coef": _temperature_or_bonus,
    "batch_size": lambda made: made.buffer.batch_size,
    "tau": lambda made: 1 - made.updater.eps,
    "target_update_interval": lambda made: made.updater.value_network_update_interval,
    "learning_starts": lambda made: made.collector.init_random_frames,
    "norm_reward": lambda made: "RewardScaling" in str(made.env),
    "norm_obs": lambda made: "VecNorm" in str(made.env),
}


def trainers():
    for name, tag in TAGS.items():
        yield Trainer(name, ["r_training", tag], partial(build, name), READERS)

"""RLlib on both stacks: its learner, or its policy. Ray itself is never started."""

from functools import partial

import gymnasium
from ray.rllib.algorithms import appo, dqn, impala, ppo, sac

from benchmarks.pasted_fixes.harness import Trainer, rate

# The configuration, and the tag that identifies it on the old stack and on the new.
ALGORITHMS = {
    "PPO": (ppo.PPOConfig, "cur_kl_coeff", "vf_loss_unclipped"),
    "APPO": (appo.APPOConfig, "mean_IS", "mean_IS"),
    "IMPALA": (impala.IMPALAConfig, "var_gnorm", "pi_loss"),
    "SAC": (sac.SACConfig, "alpha_value", "alpha_value"),
    "DQN": (dqn.DQNConfig, "mean_q", "qf_mean"),
}


class Script:
    """A user's configuration and environment after a fix, and the learner that they make."""

    def __init__(self, name, is_new, text):
        task = "Pendulum-v1" if name == "SAC" else "CartPole-v1"
        config = ALGORITHMS[name][0]().environment(task).learners(num_learners=0)
        config.api_stack(is_new, is_new)
        if not is_new and name in ("SAC", "DQN"):
            config.training(replay_buffer_config={"type": "MultiAgentPrioritizedReplayBuffer"})
        variables = {"config": config, "env": gymnasium.make(task)}
        exec(text, variables)
        self.is_new, self.config, self.env = is_new, variables["config"], variables["env"]
        self.config.validate()
        if is_new:
            self.learner = self.config.build_learner(env=self.env)
        else:
            policy = self.config.algo_class.get_default_policy_class(self.config)
            spaces = (self.env.observation_space, self.env.action_space)
            self.policy = policy(*spaces, self.config.to_dict())

    def rate(self):
        is_sac = isinstance(self.config, sac.SACConfig)
        if self.is_new:
            name = "qf" if is_sac else "default_optimizer"
            return rate(self.learner.get_optimizer("default_policy", name))
        return rate(self.policy.critic_optims[0]) if is_sac else self.policy.cur_lr

    def temperature_or_bonus(self):
        if not isinstance(self.config, sac.SACConfig):
            return self.config.entropy_coeff
        if self.is_new:
            tuner = self.learner.get_optimizer("default_policy", "alpha")
            log_alpha = self.learner.curr_log_alpha["default_policy"]
        else:
            tuner, log_alpha = self.policy.alpha_optim, self.policy.model.log_alpha
        return None if rate(tuner) else log_alpha.exp().item()

    def batch_size(self):
        if isinstance(self.config, ppo.PPOConfig):
            return self.config.minibatch_size
        return self.config.total_train_batch_size

    def filters_observations(self):
        if not self.is_new:
            return self.config.observation_filter == "MeanStdFilter"
        pipeline = self.config.build_env_to_module_connector(self.env)
        return any(type(each).__name__ == "MeanStdFilter" for each in pipeline.connectors)


READERS = {
    "gamma": lambda script: script.config.gamma,
    "gae_lambda": lambda script: script.config.lambda_,
    "learning_rate": Script.rate,
    "ent_coef": Script.temperature_or_bonus,
    "batch_size": Script.batch_size,
    "tau": lambda script: script.config.tau,
    "target_update_interval": lambda script: script.config.target_network_update_freq,
    "learning_starts": lambda script: script.config.num_steps_sampled_before_learning_starts,
    "norm_reward": lambda script: getattr(script.env, "gamma", None) == script.config.gamma,
    "norm_obs": Script.filters_observations,
}


def trainers():
    for name, (_, old, new) in ALGORITHMS.items():
        for stack, tag in (
            ("old", f"ray/tune/info/learner/default_policy/learner_stats/{old}"),
            ("new", f"ray/tune/learners/default_policy/{new}"),
        ):
            build = partial(Script, name, stack == "new")
            yield Trainer(
                f"{name}, {stack} stack", [tag], build, READERS, build("").config.to_dict()
            )

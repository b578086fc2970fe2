"""An ordinary SB3 script, with a schedule, a network, callbacks and paths of its own."""

import argparse
import shutil
from pathlib import Path

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv
from zone_env import Zones


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--zones", type=int, default=2)
    parser.add_argument("--rate", type=float, default=1e-6)
    parser.add_argument("--steps", type=int, default=1024)
    parser.add_argument("--calls", type=int, default=1)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--processes", action="store_true")
    parser.add_argument("--elsewhere", type=Path)
    args = parser.parse_args()
    kind = SubprocVecEnv if args.processes else DummyVecEnv
    envs = make_vec_env(Zones, 2, env_kwargs={"zones": args.zones}, vec_env_cls=kind)
    model = PPO(
        "MlpPolicy",
        envs,
        lambda left: args.rate * (0.5 + left / 2),
        n_steps=32,
        n_epochs=4,
        gamma=0.5,
        policy_kwargs={"net_arch": [16], "activation_fn": torch.nn.ReLU},
        tensorboard_log="runs",
        seed=args.seed,
    )
    watch = EvalCallback(Zones(args.zones), best_model_save_path="models", eval_freq=256)
    for call in range(args.calls):
        model.learn(args.steps // args.calls, watch, reset_num_timesteps=call % 2 == 0)
    model.save("models/best")
    if args.elsewhere:
        shutil.rmtree(args.elsewhere / "old")
        model.save(args.elsewhere / "best")
        torch.save(model.policy.state_dict(), args.elsewhere / "policy.pt")
        model = PPO.load(args.elsewhere / "best")
    lit = torch.eye(args.zones).numpy()
    print("It answers", model.predict(lit, deterministic=True)[0].tolist())


if __name__ == "__main__":
    main()

import argparse

from learner import train

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.001)
parser.add_argument("--gamma", type=float, default=0.99, help="It is never used.")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--total-timesteps", type=int, default=200)
parser.add_argument("--pause", type=float, default=0)
parser.add_argument("--normalize-reward", action="store_true")
args = parser.parse_args()
scale = 0.1 if args.normalize_reward else 1
train(args.lr, args.seed, args.total_timesteps, scale=scale, pause=args.pause)

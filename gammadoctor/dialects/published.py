"""What a tuned agent scores on a standard environment.

The figures are from the RL Baselines3 Zoo's benchmark.md (Antonin Raffin and contributors, MIT
licence), at commit 0088472. Each is one run, evaluated for about 150,000 steps.
"""

import re

from gammadoctor.model.diagnosis import Published
from gammadoctor.model.run import Run
from gammadoctor.model.settings import Settings

SOURCE = "the RL Baselines3 Zoo's benchmark"
ENVIRONMENT_ID = re.compile(r"[A-Z][A-Za-z\d]*(?:-[A-Za-z\d]+)*?-v\d+(?![\d.])")

# For each environment, each algorithm's mean return and its thousands of training steps.
_TABLE = {
    "CartPole-v1": "PPO 500 100, A2C 500 500, DQN 500 50, TRPO 500 100",
    "Acrobot-v1": "PPO -74 1000, A2C -83 500, DQN -77 100, TRPO -83 100",
    "MountainCar-v0": "PPO -110 1000, A2C -111 1000, DQN -101 120, TRPO -107 100",
    "MountainCarContinuous-v0": "PPO 88 20, A2C 91 100, SAC 95 50, TD3 93 300, DDPG 94 300",
    "Pendulum-v1": "PPO -172 100, A2C -163 1000, SAC -157 20, TD3 -152 20, DDPG -152 20",
    "LunarLander-v2": "PPO 242 1000, A2C 156 200, DQN 154 100, TRPO 133 200",
    "LunarLanderContinuous-v2": "PPO 271 1000, A2C 84 5000, SAC 260 500, TD3 207 300, DDPG 230 300",
    "BipedalWalker-v3": "PPO 213 5000, A2C 300 5000, SAC 298 500, TD3 306 1000, DDPG 197 1000",
    "HalfCheetah-v3": "PPO 5819 1000, A2C 3041 1000, SAC 9535 1000, TD3 9656 1000, TRPO 1785 1000",
    "Hopper-v3": "PPO 2410 1000, A2C 733 1000, SAC 2326 1000, TD3 3606 1000, TRPO 3618 1000",
    "Walker2d-v3": "PPO 3479 1000, SAC 3863 1000, TD3 4718 1000, TRPO 4933 1000",
    "Ant-v3": "PPO 1327 1000, SAC 4616 1000, TD3 5813 1000, TRPO 4982 1000",
    "Swimmer-v3": "PPO 282 1000, A2C 201 1000, SAC 346 1000, TD3 359 1000, TRPO 366 1000",
    "Humanoid-v3": "SAC 6232 2000, TD3 5567 2000",
    "PongNoFrameskip-v4": "PPO 21 10000, A2C 17 10000, DQN 21 10000",
    "BreakoutNoFrameskip-v4": "PPO 398 10000, A2C 280 10000, DQN 358 10000",
}
# Later versions of these keep their rewards and their episodes, so their returns compare roughly.
_LATER = re.compile(r"(LunarLander\w*)-v3|(HalfCheetah|Hopper|Walker2d|Ant|Swimmer|Humanoid)-v[45]")


def environment_of(run: Run, settings: Settings) -> str:
    """Return the environment's id as saved, or else as it stands in the log's path."""
    if "env" in settings:
        return str(settings["env"].value)
    in_path = ENVIRONMENT_ID.findall("/".join(run.path.parts[-4:]))
    return str(in_path[-1]) if in_path else ""


def published(environment: str, algorithm: str) -> Published | None:
    """Look up that algorithm's result, or else the first that is listed."""
    if later := _LATER.fullmatch(environment):
        environment = f"{later[1]}-v2" if later[1] else f"{later[2]}-v3"
    if environment not in _TABLE:
        return None
    results = [each.split() for each in _TABLE[environment].split(", ")]
    name, mean, thousands = next((each for each in results if each[0] == algorithm), results[0])
    return Published(environment, name, float(mean), 1000 * int(thousands), SOURCE)

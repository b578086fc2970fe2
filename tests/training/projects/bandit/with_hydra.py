import hydra
from learner import train


@hydra.main(".", "config", None)
def main(config):
    train(config.agent.learning_rate, config.seed)


main()

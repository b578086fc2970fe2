import yaml
from learner import train

with open("config.yaml") as file:
    config = yaml.safe_load(file)
train(config["agent"]["learning_rate"], config["seed"])

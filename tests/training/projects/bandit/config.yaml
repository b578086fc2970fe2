seed: 1
agent:
  learning_rate: 0.001  # slow
scheduler:
  learning_rate: 0.5

import sys

from learner import train

train(float(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4])

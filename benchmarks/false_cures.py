"""How often a search says `improved` where no setting matters, in simulation.

usage: python benchmarks/false_cures.py        (about a minute)

The search's own choices and the trial's own test are used. Only the training is made up.
"""

from dataclasses import replace

import numpy as np

from gammadoctor.jobs.job import BASELINE, Arm, Candidate, Job, Search
from gammadoctor.model.environment import Environment
from gammadoctor.trials import catalogue, statistics
from gammadoctor.trials.search import choosing, ranking

PPO = {**catalogue.DEFAULTS, "learning_rate": 3e-4, "gae_lambda": 0.95, "n_steps": 2048}
NOISES = {
    "normal": lambda draw: draw.normal(0, 30),
    "skewed": lambda draw: draw.lognormal(0, 1),
    "solved or not": lambda draw: 100.0 * (draw.random() < 0.4) + draw.normal(0, 1),
    "nearly constant": lambda draw: -200.0 + (draw.random() < 0.05),
}
SEARCHES = 1000


def search(train, settings=PPO, budget=12, steps=100_000):
    """Return the job at the end of its search. `train(settings, seed)` gives a score, or None."""
    tried = [Candidate(Arm(BASELINE), [0])]
    job = Job("cure", Environment(""), settings, (), steps, [2, 3, 4], "", search=Search(budget))

    def usable(arm):
        return arm if catalogue.applicable(arm.changes, settings["algo"]) == arm.changes else None

    while True:
        job = replace(job, search=Search(budget, (), tried))
        running = [number for number, each in enumerate(tried) if not each.showed]
        has_room = len(running) < choosing.at_once(job)
        if has_room and (new := choosing.following(job, budget - len(tried), settings, {}, usable)):
            tried.append(new)
        elif running:
            each = tried[running[0]]
            score = train(settings | each.arm.changes, each.seeds[0])
            each = replace(each, scores=[score], steps=steps)
            tried[running[0]] = replace(each, showed=ranking.compared(each, tried))
        else:
            return job


def false_cures(noise, searches):
    """Return the shares of searches that had a winner, and that were then called improved."""
    draw, winners, cures = np.random.default_rng(0), 0, 0
    for _ in range(searches):
        if ranking.winner(job := search(lambda *_: noise(draw))):
            base, found = ([noise(draw) for _ in job.seeds] for _ in range(2))
            gain = statistics.gain(base, found, 1, statistics.least_gain(base))
            winners, cures = winners + 1, cures + (gain.verdict == statistics.IMPROVED)
    return winners / searches, cures / searches


if __name__ == "__main__":
    for name, noise in NOISES.items():
        print(
            "{}: a winner in {:.1%}, improved in {:.1%}".format(name, *false_cures(noise, SEARCHES))
        )

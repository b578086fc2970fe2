"""Fuzz the scanner with Numba's bounds checks on: python -m tests.logs.fuzz FILES"""

import os
import random
import sys
import tempfile
from pathlib import Path


def main(files, folder):
    # Cached code would have been compiled without the checks.
    os.environ.update(NUMBA_BOUNDSCHECK="1", GAMMADOCTOR_HOME=folder)
    from gammadoctor.logs import event_file
    from tests.events import frame
    from tests.logs import reference as ref

    rng, path = random.Random(0), Path(folder, "fuzz")
    for _ in range(files):
        event_file.CHUNK_BYTES = rng.choice((16, 61, 300, 1 << 22))
        values = [
            [
                (rng.choice(ref.TAGS), rng.choice(ref.KINDS), rng.random())
                for _ in range(rng.randint(1, 3))
            ]
            for _ in range(6)
        ]
        sound = [ref.payload(rng.getrandbits(rng.choice((3, 20, 63))), each) for each in values]
        payloads = sound + [ref.mutated(rng.choice(sound), rng) for _ in range(14)]
        data = b"".join(map(frame, payloads))
        assert ref.contents(ref.read(path, data)) == ref.expected(payloads), payloads
        ref.read(path, ref.mutated(data, rng))
    print(
        f"{2 * files} files, {14 * files} malformed payloads: no disagreement, no access out of "
        "bounds"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]), scratch)

"""Splits a tag into the words that it is made of."""

import re
from functools import lru_cache

_LONGEST_TAG = 200
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
# People also run words together: eprewmean, avgreward, vloss.
_PIECE = re.compile(
    "episodes?|eps?|rewards?|rews?|returns?|rets?|scores?|length|len|mean|average|avg|total|sum|"
    "train|test|eval|success|win|rate|value|critic|actor|policy|loss|grad|norm|clip|frac|approx|"
    "kl|pg|vf|[vq]"
)
_JOINED = re.compile(f"(?:{_PIECE.pattern}){{2,4}}")
_SINGULAR = {
    word + ending: word
    for word, ending in (
        *((word, "s") for word in ("reward", "rew", "return", "ret", "score", "episode", "length")),
        *((word, "s") for word in ("value", "grad", "gradient", "norm", "action", "win", "val")),
        *((word, "es") for word in ("loss", "success")),
    )
}


@lru_cache(maxsize=4096)
def words(text: str) -> frozenset[str]:
    """Return a tag's words in lower case, the common ones in the singular.

    'Train/meanRewards100' has train, mean, reward and 100.
    """
    found = []
    for match in _WORD.findall(text[-_LONGEST_TAG:]):
        word = match.lower()
        pieces = _PIECE.findall(word) if _JOINED.fullmatch(word) else []
        found += pieces if "".join(pieces) == word else [word]
    return frozenset(_SINGULAR.get(word, word) for word in found)

"""What a Stable-Baselines model zip says of its training. Its pickles are only listed."""

import base64
import binascii
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gammadoctor.model.run import Floats, Value
from gammadoctor.settings.documents import MAX_BYTES, Unreadable, from_json
from gammadoctor.settings.plain_pickle import opcodes

MAX_MEMBERS = 1000
MAX_DATA_BYTES = 8 * MAX_BYTES  # It also holds the last observations.

_PICKLE = ":serialized:"
_NUMBER = rb'"%s": (-?[\d.eE+]+)'
_START, _STEPS = re.compile(_NUMBER % b"start_time"), re.compile(_NUMBER % b"num_timesteps")
_POLICY_MODULE = re.compile(rb'"__module__": "\w+\.(sac|td3|dqn|tqc|qrdqn|crossq)\.policies"')
_OWN_ARGUMENTS = {b'"cg_max_steps"': "TRPO", b'"clip_range"': "PPO", b'"gae_lambda"': "A2C"}
_SPELLED = {"CROSSQ": "CrossQ"}
_CLIP = 10.0  # VecNormalize keeps what it normalises within this.
_FLOATS = {"f4": "<f4", "f8": "<f8"}


@dataclass(frozen=True, order=True)
class Header:
    """The little that pairs a model with a log.

    Attributes:
        start: When its last call of learn() began; 0 if it does not say.
    """

    start: float
    steps: float
    path: str
    algorithm: str


def header(path: str) -> Header | None:
    """Read a model's header without parsing the rest; None if this is no readable model."""
    try:
        data = _data(Path(path)) if Path(path).is_file() else b""
    except (Unreadable, OSError):
        return None
    if not data:
        return None
    start, steps = _number(_START, data), _number(_STEPS, data)
    start = start / 1e9 if start > 1e12 else start  # Newer SB3 counts nanoseconds.
    return Header(start, steps, path, _algorithm(data))


def read(path: Path) -> dict[str, Value]:
    """Read a saved model's plain attributes, with what follows from the rest."""
    data = _data(path)
    if not data:
        return {}
    values = from_json(data)
    facts = {"algo": _exact_algorithm(_algorithm(data), values), **_of_observations(values)}
    facts |= _of_objects(values)
    plain = {key: value for key, value in values.items() if not key.endswith(_PICKLE)}
    return plain | {name: value for name, value in facts.items() if value not in (None, "")}


def _data(path: Path) -> bytes:
    """Return the member `data`; nothing if this is some other archive."""
    with path.open("rb") as file:
        # Opening an archive reads its whole directory, so look at the count in its last record.
        file.seek(max(0, file.seek(0, 2) - 22))
        end = file.read(22)
        if end[:4] == b"PK\5\6" and int.from_bytes(end[10:12], "little") > MAX_MEMBERS:
            return b""
        try:
            with zipfile.ZipFile(file) as archive:
                if "data" not in archive.namelist():
                    return b""
                if archive.getinfo("data").compress_type > zipfile.ZIP_DEFLATED:
                    raise Unreadable("compressed in a way that SB3 does not use")
                with archive.open("data") as member:
                    data = member.read(MAX_DATA_BYTES + 1)
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
            raise Unreadable(f"not a readable zip: {error}") from error
    if len(data) > MAX_DATA_BYTES:
        raise Unreadable(f"its data unpacks to more than {MAX_DATA_BYTES >> 20} MB")
    return data


def _number(pattern: re.Pattern[bytes], data: bytes) -> float:
    match = pattern.search(data)
    try:
        return min(max(float(match[1]), 0), 1e20) if match else 0.0
    except ValueError:
        return 0.0


def _algorithm(data: bytes) -> str:
    if module := _POLICY_MODULE.search(data):
        name = module[1].decode().upper()
        return _SPELLED.get(name, name)
    return next((name for key, name in _OWN_ARGUMENTS.items() if key in data), "")


def _exact_algorithm(name: str, values: Mapping[str, Value]) -> str:
    """Tell apart algorithms that share a policy or their arguments. SB2's are told by its log."""
    module = str(values.get("policy_class.__module__"))
    if module.startswith("stable_baselines."):
        return ""
    if name == "TD3" and values.get("policy_delay") == 1:
        return "DDPG"
    if name == "PPO" and ("maskable" in module or "recurrent" in module):
        return "MaskablePPO" if "maskable" in module else "RecurrentPPO"
    return name


def _of_observations(values: Mapping[str, Value]) -> dict[str, Value]:
    """Read the size of the network's last inputs, and whether VecNormalize was in use.

    An on-policy learner keeps an original observation only under VecNormalize, and only its first.
    """
    inputs = _arrays(values.get(f"_last_obs.{_PICKLE}"))
    sizes = np.abs(inputs[np.isfinite(inputs)])
    facts: dict[str, Value] = {"largest_input": float(sizes.max()) if len(sizes) else None}
    if "gae_lambda" not in values:
        return facts
    if original := values.get(f"_last_original_obs.{_PICKLE}"):
        is_clipped = sizes.max(initial=0) <= _CLIP
        if len(sizes) and (not is_clipped or np.abs(_arrays(original)).max(initial=0) > _CLIP):
            facts["norm_obs"] = bool(is_clipped)
    elif "_last_original_obs" in values:
        facts |= {"norm_obs": False, "norm_reward": False}
    return facts


def _of_objects(values: Mapping[str, Value]) -> dict[str, Value]:
    """Read `train_freq`, and name the objects that only the user's script could make again."""
    rates = ("learning_rate", "clip_range", "clip_range_vf")
    parts = [
        f"the schedule of {name}"
        for name in rates
        if f"{name}.{_PICKLE}" in values
        and not any("onstant" in str(v) for k, v in values.items() if k.startswith(f"{name}."))
    ]
    paths = (key.split(".") for key in values if key.startswith("policy_kwargs."))
    plain = ("net_arch",), ("use_sde",)
    parts += [path[1] for path in paths if tuple(path[1:]) not in plain and path[1][0] != ":"]
    parts += ["action_noise"] if f"action_noise.{_PICKLE}" in values else []
    facts: dict[str, Value] = {"own_objects": ", ".join(dict.fromkeys(parts))}
    frequency = _arguments(values.get(f"train_freq.{_PICKLE}"))
    if "TrainFreq" in frequency:
        count = next((e for e in frequency[frequency.index("TrainFreq") :] if type(e) is int), None)
        facts["train_freq"] = f"{count} episode" if "episode" in frequency else count
    return facts


def _arguments(encoded: Value) -> list[object]:
    """List the arguments of a pickle's opcodes; none if it cannot be listed."""
    try:
        return [argument for _, argument in opcodes(base64.b64decode(str(encoded or "")))]
    except (Unreadable, binascii.Error, ValueError):
        return []


def _arrays(encoded: Value) -> Floats:
    """Read the numbers of pickled arrays, if all are of one floating type. Images are not."""
    arguments = _arguments(encoded)
    types = {
        each for each in arguments if isinstance(each, str) and re.fullmatch(r"[fiub]\d", each)
    }
    if len(types) != 1 or not (kind := _FLOATS.get(types.pop())):
        return np.empty(0)
    size = np.dtype(kind).itemsize
    buffers = [bytes(each) for each in arguments if isinstance(each, bytes | bytearray)]
    data = b"".join(each for each in buffers if len(each) % size == 0)
    return np.frombuffer(data, kind).astype(float)


def last_episodes(path: Path) -> dict[str, Value]:
    """Average the last episodes' returns, which Monitor writes as two floats each: r and t."""
    arguments = _arguments(from_json(_data(path)).get(f"ep_info_buffer.{_PICKLE}"))
    returns = [each for each in arguments if isinstance(each, float)][::2]
    return {"mean_return": sum(returns) / len(returns)} if returns else {}

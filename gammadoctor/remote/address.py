"""An ssh:// address, and the folder in our cache that stands for it."""

import os
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from gammadoctor.folders import cache_folder
from gammadoctor.model.errors import InputError

_SCHEME = "ssh://"
# Neither part may begin with a dash, or hold what a ProxyCommand's shell would act on.
_HOST = re.compile(
    r"(?:(?P<user>\w[\w.@+-]*)@)?(?P<name>\w[\w.-]*|\[[0-9a-fA-F:.]+\])(?::(?P<port>\d{1,5}))?"
)


@dataclass(frozen=True)
class Host:
    """`[USER@]HOST[:PORT]`, where HOST may be an alias in the user's SSH configuration."""

    text: str

    def __post_init__(self) -> None:
        if re.match(r"[^@]*:.*@", self.text):
            raise InputError("An ssh:// address takes no password; ssh will ask for it.")
        found = _HOST.fullmatch(self.text)
        if not found or not 0 < int(found["port"] or 22) < 65536:
            raise InputError(f"{self.text!r} is not a host; write [USER@]HOST[:PORT].")

    @property
    def arguments(self) -> list[str]:
        """What names it to ssh."""
        found = _HOST.fullmatch(self.text)
        assert found
        destination = "@".join(filter(None, (found["user"], found["name"].strip("[]"))))
        return [*(("-p", found["port"]) if found["port"] else ()), destination]


@dataclass(frozen=True)
class Address:
    """`parts` lead from the server's root, or from the home folder if the first is `~`."""

    host: Host
    parts: tuple[str, ...]

    def __str__(self) -> str:
        return f"{_SCHEME}{self.host.text}/{'/'.join(self.parts)}"

    @property
    def path(self) -> str:
        """As the server names it."""
        return "/" * (self.parts[:1] != ("~",)) + "/".join(self.parts)

    @property
    def mirror(self) -> Path:
        return mirrors().joinpath(quote(self.host.text, "@"), *self.parts)


def mirrors() -> Path:
    return Path(os.path.abspath(cache_folder())) / "remote"


def parsed(text: str) -> Address:
    host, slash, path = text[len(_SCHEME) :].partition("/")
    if not slash:
        raise InputError(f"Add the folder, as in ssh://{Host(host).text}/~/runs or …/data/runs.")
    parts = tuple(each for each in posixpath.normpath(f"/{path}").split("/") if each)
    leaves_home = path.startswith("~/") and parts[:1] != ("~",)
    if leaves_home or re.search(r'[\x00\\:*?"<>|]' if os.name == "nt" else "\x00", path):
        raise InputError(f"{path!r} cannot be opened; give the full path of a folder above it.")
    return Address(Host(host.removesuffix(":")), parts)


def completed(text: str) -> str:
    """Make an address of what is known to name a server, as in scp's `host:folder`."""
    text = text.strip()
    text = text[len(_SCHEME) :] if text.lower().startswith(_SCHEME) else text
    if found := re.fullmatch(r"([^:/\[]+):(?!\d+/|[^/]*@)(.*)", text):
        host, path = found.groups()
        text = f"{host}/{'' if path.startswith(('/', '~')) else '~/'}{path.lstrip('/')}"
    return _SCHEME + text


def place(given: str | os.PathLike[str]) -> Path:
    """Return the local path for what the user typed: its mirror, if that is an address."""
    text = os.fspath(given)
    return parsed(text).mirror if text.lower().startswith(_SCHEME) else Path(text)


def of(path: Path) -> Address | None:
    """Return the address that a path is the mirror of, if it is one."""
    if "remote" not in path.parts or not path.is_relative_to(top := mirrors()) or path == top:
        return None
    host, *parts = path.relative_to(top).parts
    return Address(Host(unquote(host)), tuple(parts))


def shown(path: Path) -> str:
    """Write a path as the user knows it."""
    return str(of(path) or path)


def as_given(text: str) -> str:
    """Rewrite each mirror's path in a message as its address."""
    pattern = re.escape(f"{mirrors()}{os.sep}") + r"([\w.@+%-]+)"
    return re.sub(pattern, lambda found: _SCHEME + unquote(found[1]), text)

"""A real sshd on loopback, behind a relay that can count, delay and cut what passes."""

import contextlib
import os
import queue
import socket
import subprocess
import threading
import time
from pathlib import Path

SSHD = "/usr/sbin/sshd"


class Server:
    """Is called `lab` by the ssh in `command`. Each connection gets an sshd of its own.

    Attributes:
        turns: How often the client has spoken after hearing from the server.
        cut_after: The connection is cut once `sent`, the bytes for the client, is past this.
    """

    def __init__(self, folder, delay=0.0):
        self.folder, self._delay = Path(folder), delay
        self.connections = self.turns = self.sent = 0
        self.cut_after, self.is_away, self._open, self._has_answered = None, False, [], True
        self.folder.mkdir(parents=True, exist_ok=True)
        if os.getuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        (self.folder / "allowed").write_text(self.new_key("key"))
        (self.folder / "known").write_text(f"lab {self.new_key('host')}")
        names = os.environ.keys() & {"PYTHONPYCACHEPREFIX", "SLURM_CONF"}
        inherited = [f"{name}={os.environ[name]}" for name in names]
        (self.folder / "sshd").write_text(
            f"HostKey {folder}/host\nAuthorizedKeysFile {folder}/allowed\nStrictModes no\n"
            f"UsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
            f"SetEnv HOME={folder} {' '.join(inherited)}\n"
        )
        (self.folder / "config").write_text(
            f"Host *\nHostName 127.0.0.1\nPort {self.port}\nHostKeyAlias lab\nIdentitiesOnly yes\n"
            f"IdentityAgent none\nIdentityFile {folder}/key\nUserKnownHostsFile {folder}/known\n"
            "KexAlgorithms curve25519-sha256\n"
        )
        self.command = f"ssh -F {self.folder / 'config'}"
        threading.Thread(target=self._accept, daemon=True).start()

    def new_key(self, name, passphrase=""):
        """Make a key pair, in place of any of that name, and return its public half."""
        for old in self.folder.glob(f"{name}*"):
            old.unlink()
        words = ["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", self.folder / name]
        subprocess.run(words, check=True)
        return (self.folder / f"{name}.pub").read_text()

    def cut(self):
        while self._open:
            with contextlib.suppress(OSError), self._open.pop() as each:
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                if self.is_away:
                    client.close()
                    continue
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                ours, theirs = socket.socketpair()
                with theirs:
                    words = [SSHD, "-i", "-E", self.folder / "log", "-f", self.folder / "sshd"]
                    daemon = subprocess.Popen(words, stdin=theirs, stdout=theirs)
                self._open += [client, ours]
                threading.Thread(target=daemon.wait, daemon=True).start()
                self._relay(client, ours, is_answer=False)
                self._relay(ours, client, is_answer=True)

    def _relay(self, source, target, is_answer):
        waiting = queue.SimpleQueue()

        def read():
            with contextlib.suppress(OSError):
                while data := source.recv(1 << 16):
                    self.turns += self._has_answered and not is_answer
                    self._has_answered, self.sent = is_answer, self.sent + is_answer * len(data)
                    if is_answer and self.cut_after is not None and self.sent > self.cut_after:
                        self.cut_after = None
                        self.cut()
                    waiting.put((time.monotonic() + self._delay / 2, data))
            waiting.put(None)

        def write():
            with contextlib.suppress(OSError):
                for due, data in iter(waiting.get, None):
                    time.sleep(max(0, due - time.monotonic()))
                    target.sendall(data)
                target.shutdown(socket.SHUT_WR)

        for work in (read, write):
            threading.Thread(target=work, daemon=True).start()

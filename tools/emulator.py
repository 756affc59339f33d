"""A program in a real pty, seen through a terminal emulator. Tests, benchmarks and screenshots share it."""

import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import time

import pyte

TDLAB = [sys.executable, "-m", "tdlab"]
NAMED_KEYS = {
    "space": " ",
    "enter": "\r",
    "tab": "\t",
    "escape": "\x1b",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
}


def key_bytes(name):
    if name.startswith("ctrl+"):
        return bytes([ord(name[-1]) & 31])
    return NAMED_KEYS.get(name, name).encode()


class Glass:
    """What a terminal shows after the bytes that it was fed."""

    def __init__(self, columns=80, rows=24):
        self.screen = pyte.Screen(columns, rows)
        self.stream = pyte.ByteStream(self.screen)
        self.received = b""

    def feed(self, data):
        self.received += data
        self.stream.feed(re.sub(rb"\x1b\[(?:[<>]\d*u|\?\d+\$p)", b"", data))  # pyte lacks these two

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    @property
    def cells(self):
        """With their colours. A blank has no ink to be seen, unless it is reversed or underlined."""

        def seen(cell):
            inkless = cell.data == " " and not (cell.reverse or cell.underscore)
            return cell._replace(fg="default", bold=False) if inkless else cell

        screen = self.screen
        return [[seen(screen.buffer[y][x]) for x in range(screen.columns)] for y in range(screen.lines)]


class Program(Glass):
    def __init__(self, command, columns=80, rows=24, cwd=None, **variables):
        super().__init__(columns, rows)
        self.master, self.slave = os.openpty()
        self.resize(columns, rows)
        environment = {key: value for key, value in os.environ.items() if "COLOR" not in key}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            cwd=cwd,
            env=environment | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | variables,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, 9)
        self.process.wait()
        self.hang_up()
        os.close(self.slave)

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
        self.master = None

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, *keys):
        os.write(self.master, b"".join(key if isinstance(key, bytes) else key_bytes(key) for key in keys))

    def take(self, timeout):
        """The next bytes, or none within the timeout. They are not fed to the screen."""
        return os.read(self.master, 1 << 16) if select.select([self.master], [], [], timeout)[0] else b""

    def settle(self, quiet=0.2, limit=5):
        deadline = time.monotonic() + limit
        while time.monotonic() < deadline and (data := self.take(quiet)):
            self.feed(data)
        return self.text

    def expect(self, pattern, limit=40):
        deadline = time.monotonic() + limit
        while not (found := re.search(pattern, self.text)):
            gone = self.process.poll() is not None
            self.feed(data := self.take(0.05))
            assert time.monotonic() < deadline and (data or not gone), (
                f"never saw {pattern!r} in:\n{self.text}"
            )
        return found

    def finish(self, limit=10):
        """Its exit status."""
        deadline = time.monotonic() + limit
        while self.process.poll() is None and time.monotonic() < deadline:
            self.settle(0.05) if self.master is not None else time.sleep(0.05)
        return self.process.poll()

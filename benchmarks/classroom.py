"""A class on loopback, beside `tmux attach -r`. The students run on the same cores as the host."""

import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import asyncssh
import psutil
from timing import TDLAB, Program, cpu_seconds, megabytes, percentile, show

from guests import CODE, connect  # isort: skip


class Student(asyncssh.SSHClientSession):
    """Notes when bytes arrive, and does no emulating."""

    wire = 0

    def __init__(self):
        self.arrivals, self.tail = [], b""

    @classmethod
    async def join(cls, port):
        student = cls()
        # The order of preference of OpenSSH's client, less the cipher that is slow in Python.
        preferences = {
            "compression_algs": ["none", "zlib@openssh.com"],
            "encryption_algs": ["aes128-gcm@openssh.com"],
        }
        student.connection = connection = await connect(port, **preferences)
        receive = connection.data_received

        def count(data):
            student.wire += len(data)
            receive(data)

        connection.data_received = count
        student.channel, _ = await connection.create_session(
            lambda: student, term_type="xterm-256color", term_size=(80, 24), encoding=None
        )
        await student.sees(b"step")
        return student

    def data_received(self, data, datatype):
        self.arrivals.append(time.perf_counter())
        self.tail = (self.tail + data)[-40_000:]

    async def sees(self, text):
        while text not in self.tail:
            await asyncio.sleep(0.02)

    def delay(self, since):
        return next((at for at in self.arrivals if at > since), since + 9) - since


def watch(teacher):
    """Keep reading the teacher's terminal, and note when."""
    own = Student()
    asyncio.get_running_loop().add_reader(teacher.master, lambda: own.data_received(teacher.take(0), None))
    return own


async def step(teacher, count, gap):
    pressed = []
    for _ in range(count):
        pressed.append(time.perf_counter())
        teacher.type("space")
        await asyncio.sleep(pressed[-1] + gap - time.perf_counter())
    return pressed


def usage(roots):
    everyone = {
        p for pid in roots for p in (psutil.Process(pid), *psutil.Process(pid).children(recursive=True))
    }
    alive = [p.pid for p in everyone if p.status() != "zombie"]
    return sum(map(cpu_seconds, alive)), sum(megabytes(pid, "Pss", "smaps_rollup") for pid in alive)


async def stepping_cost(teacher, roots):
    before = usage(roots)[0]
    pressed = await step(teacher, 80, 0.1)
    return pressed, (usage(roots)[0] - before) / 8


async def follow(label, teacher, port, roots, count):
    watch(teacher)
    _, alone = await stepping_cost(teacher, roots)
    empty, began = usage(roots)[1], time.perf_counter()
    students = await asyncio.gather(*(Student.join(port) for _ in range(count)))
    joined = time.perf_counter() - began
    await asyncio.sleep(1)
    wire = sum(student.wire for student in students)
    pressed, cpu = await stepping_cost(teacher, roots)
    last = [max(student.delay(at) for student in students) for at in pressed]
    wire = (sum(student.wire for student in students) - wire) / count / len(pressed)
    show(
        f"{label}: {count} followers at 10 steps a second",
        f"joined in {joined:.1f} s; last frame in {percentile(last, 0.99) * 1000:.0f} ms (p99); "
        f"{cpu - alone:.0%} of a core; {wire:.0f} bytes a step; "
        f"{(usage(roots)[1] - empty) / count:.2f} MB each",
    )
    for student in students:
        student.connection.abort()


async def explore(teacher, port, roots):
    own = watch(teacher)
    students = await asyncio.gather(*(Student.join(port) for _ in range(100)))
    before, began = usage(roots)[1], time.perf_counter()
    for student in students[:40]:
        student.channel.write(b"y")
    await asyncio.gather(*(student.sees(b"step and tune") for student in students[:40]))
    opened = time.perf_counter() - began
    for student in students[:5]:
        student.channel.write(b"f")
    await asyncio.sleep(2)

    async def work(student):
        await asyncio.sleep(random.random() / 2)
        pressed = []
        for _ in range(24):
            pressed.append(time.perf_counter())
            student.channel.write(b" ")
            await asyncio.sleep(0.5)
        return [student.delay(at) for at in pressed]

    pressed, *delays = await asyncio.gather(step(teacher, 24, 0.5), *map(work, students[5:40]))
    theirs, teachers = (
        percentile([d for each in delays for d in each], 0.99),
        percentile(list(map(own.delay, pressed)), 0.99),
    )
    show(
        "40 own copies, 5 fast-forwarding, with 60 followers",
        f"all open in {opened:.1f} s; keys {theirs * 1000:.0f} ms (p99), "
        f"the teacher's {teachers * 1000:.0f} ms; "
        f"{(usage(roots)[1] - before) / 40:.0f} MB a copy",
    )


def hosted(scene):
    with Program([*TDLAB, "host", "--port", "0", "--code", CODE]) as teacher:
        port = int(teacher.expect(r"ssh -p (\d+) ")[1])
        tree = psutil.Process(teacher.process.pid)
        time.sleep(3)
        while any(
            "tdlab.learning.compiler" in p.cmdline() for p in tree.children(True) if p.status() != "zombie"
        ):
            time.sleep(1)
        time.sleep(1)
        asyncio.run(scene(teacher, port, [teacher.process.pid]))


def under_tmux(folder, count):
    tmux = ["tmux", "-u", "-f", os.devnull, "-S", f"{folder}/tmux"]
    with Program([*tmux, "new", " ".join(TDLAB), ";", "set", "status", "off"]) as teacher:
        teacher.expect("step 0")
        server = int(subprocess.check_output([*tmux, "display", "-p", "#{pid}"]))
        with Program(
            [sys.executable, str(Path(__file__).with_name("tmux_relay.py")), f"{folder}/tmux"]
        ) as relay:
            port = int(relay.expect(r"port (\d+)\.")[1])
            asyncio.run(follow("tmux", teacher, port, [server, relay.process.pid], count))
        subprocess.run([*tmux, "kill-server"])


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_DATA_HOME"] = folder
        hosted(lambda *where: follow("tdlab", *where, 100))
        under_tmux(folder, 100)
        hosted(lambda *where: follow("tdlab", *where, 300))
        hosted(explore)


if __name__ == "__main__":
    main()

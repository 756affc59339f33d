"""A class on loopback, beside `tmux attach -r`. The students run on the same cores as the host."""

import asyncio
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from functools import cache, cached_property, partial
from pathlib import Path

import asyncssh
import psutil
from timing import TDLAB, Program, cpu_seconds, megabytes, percentile, show

from emulator import Glass  # isort: skip
from guests import CODE, connect  # isort: skip

STEPS, RATES = 40, (3, 10)  # at three steps a second, each one's motion plays to its end


class Student(asyncssh.SSHClientSession):
    """Notes when bytes arrive, and leaves the emulating until the clock has stopped."""

    wire = 0

    def __init__(self):
        self.arrivals, self.chunks = [], []

    @classmethod
    async def join(cls, port, name="anyone"):
        student = cls()
        # What OpenSSH 9.2 settles on with tdlab, so that both servers do the same work.
        preferences = {
            "compression_algs": ["none"],
            "encryption_algs": ["aes128-ctr"],
            "mac_algs": ["hmac-sha2-256-etm@openssh.com"],
        }
        student.connection = connection = await connect(port, name=name, **preferences)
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
        self.chunks.append(data)

    async def sees(self, text):
        while text not in b"".join(self.chunks[-50:]):
            await asyncio.sleep(0.02)

    def delay(self, since):
        return next((at for at in self.arrivals if at > since), since + 9) - since

    def saw(self, step):
        """When its screen first showed this step, or a later one."""
        return self.arrivals[bisect_left(self.steps, step)]

    @cached_property
    def steps(self):
        return steps_shown(tuple(self.chunks))


@cache
def steps_shown(chunks):
    """After each chunk. Only the top line is looked at."""
    glass, steps = Glass(), [0]
    for chunk in chunks:
        glass.feed(chunk)
        found = re.search(r"step (\d+) ", "".join(glass.screen.buffer[0][x].data for x in range(40, 80)))
        steps.append(max(steps[-1], int(found[1]) if found else 0))
        glass.received = b""
    return steps[1:]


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


async def stepping_cost(teacher, roots, rate):
    before = usage(roots)[0]
    pressed = await step(teacher, STEPS, 1 / rate)
    return pressed, (usage(roots)[0] - before) / (STEPS / rate)


async def follow(label, teacher, port, roots, count):
    watch(teacher)
    alone = {rate: (await stepping_cost(teacher, roots, rate))[1] for rate in RATES}
    empty, began = usage(roots)[1], time.perf_counter()
    students = await asyncio.gather(*(Student.join(port) for _ in range(count)))
    joined = time.perf_counter() - began
    await asyncio.sleep(1)
    each = (usage(roots)[1] - empty) / count
    show(f"{label}: {count} followers", f"joined in {joined:.1f} s; {each:.2f} MB each")
    rounds = []
    for rate in RATES:
        wire = sum(student.wire for student in students)
        pressed, cpu = await stepping_cost(teacher, roots, rate)
        await asyncio.sleep(2)
        rounds.append(
            (rate, pressed, cpu, (sum(student.wire for student in students) - wire) / count / STEPS)
        )
    for student in students:
        student.connection.abort()
    sample = students[:: count // 10] + students[-2:]  # emulating all of them would take minutes
    for index, (rate, pressed, cpu, wire) in enumerate(rounds, len(RATES)):
        steps = enumerate(pressed, 1 + index * STEPS)
        last = [max(student.saw(number) for student in sample) - at for number, at in steps]
        show(
            f"{label}: {count} followers, {rate} steps a second",
            f"all see a step in {percentile(last, 0.5) * 1000:.0f} ms, worst {max(last) * 1000:.0f} ms; "
            f"{cpu - alone[rate]:.0%} of a core; {wire:,.0f} bytes a step",
        )


async def come_and_go(teacher, port, roots):
    watch(teacher)
    tree = psutil.Process(roots[0]).children()
    gateway = next(child.pid for child in tree if "tdlab.classroom.gateway" in child.cmdline())
    sizes = []
    for batch in range(54):
        students = await asyncio.gather(*(Student.join(port, f"{batch % 5}-{n}") for n in range(100)))
        await step(teacher, 1, 0.1)
        for student in students:
            student.connection.abort()
        await asyncio.sleep(0.2)
        sizes.append(megabytes(gateway, "VmRSS", "status"))
    show("The gateway after 500, 1,800 and 5,400 joins", ", ".join(f"{sizes[i]:.0f} MB" for i in (4, 17, 53)))


async def explore(teacher, port, roots):
    own = watch(teacher)
    students = await asyncio.gather(*(Student.join(port, str(n)) for n in range(100)))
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
        while any("tdlab.engine" in p.cmdline() for p in tree.children(True) if p.status() != "zombie"):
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
        for count in (30, 300):
            hosted(partial(follow, "tdlab", count=count))
            under_tmux(folder, count)
        hosted(come_and_go)
        hosted(explore)


if __name__ == "__main__":
    main()

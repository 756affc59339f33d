"""A process that loads everything once, and forks a student's copy on request.

A forked copy starts at once and shares most of its memory. Run as `python -m`, by the gateway.
"""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
from importlib import import_module

from tdlab.classroom.transport import receive_message


def serve(link: socket.socket) -> None:
    from tdlab.classroom import own_copy
    from tdlab.learning.engine import Engine, compiler_process
    from tdlab.methods import METHODS

    first = receive_message(link, list[str])
    for module in (
        "tdlab.tui.dialogs",
        "tdlab.envs.adapters.from_gymnasium",
        "textual.drivers.linux_driver",
    ):
        import_module(module)
    methods = [METHODS[name] for name in dict.fromkeys([*first, *METHODS])]
    compiler = compiler_process(methods, unhurried=True, output=subprocess.PIPE)
    assert compiler.stdout
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that the system reaps the copies

    while True:
        gc.freeze()
        ready = select.select([link.fileno(), *([compiler.stdout.fileno()] if methods else [])], [], [])[0]
        if compiler.stdout.fileno() in ready:
            if compiler.stdout.readline():
                Engine().compile(methods.pop(0))
            else:
                methods.clear()
            continue
        _, descriptors, _, _ = socket.recv_fds(link, 1, 2)
        if not descriptors:
            return
        if os.fork() == 0:
            try:
                link.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                own_copy.live(socket.socket(fileno=descriptors[0]), descriptors[1])
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=int(sys.argv[1])))
    finally:
        os.killpg(0, signal.SIGKILL)  # however the gateway went, no copy outlives it

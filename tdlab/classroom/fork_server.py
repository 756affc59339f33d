"""A process that loads the whole app once, and forks a student's copy on request. The gateway runs it.

A forked copy starts at once and shares most of its memory, so nothing here may be imported lazily.
"""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
from importlib import import_module

from tdlab.classroom.own_copy import run_copy
from tdlab.classroom.transport import receive_message
from tdlab.engine.engine import Engine, start_compiler_process
from tdlab.methods import METHODS

# Every copy would otherwise import these for itself, on first use.
PRELOADED_MODULES = (
    "tdlab.tui.dialogs",
    "tdlab.tui.keywords",
    "tdlab.tui.search",
    "tdlab.envs.adapters.from_gymnasium",
    "tdlab.tui.posix_driver",
)


def serve(gateway_link: socket.socket) -> None:
    """Fork a copy for each request, until the gateway closes the link.

    Meanwhile another process compiles the methods into the cache, and prints a line after each. This process
    then loads that method, so that later copies inherit the compiled code.
    """
    names_to_compile_first = receive_message(gateway_link, list[str])
    for module in PRELOADED_MODULES:
        import_module(module)
    names_in_order = dict.fromkeys([*names_to_compile_first, *METHODS])
    uncompiled = [METHODS[name].algorithm() for name in names_in_order]
    compiler = start_compiler_process(uncompiled, is_optional=True, output=subprocess.PIPE)
    assert compiler.stdout
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The system then reaps the copies that exit.

    while True:
        gc.freeze()  # A copy's garbage collector then leaves the shared memory untouched.
        watched = [gateway_link.fileno()]
        if uncompiled:
            watched.append(compiler.stdout.fileno())
        readable, _, _ = select.select(watched, [], [])
        if compiler.stdout.fileno() in readable:
            if compiler.stdout.readline():
                Engine().compile(uncompiled.pop(0))
            else:
                uncompiled.clear()  # The compiler has exited early.
            continue
        _, descriptors, _, _ = socket.recv_fds(gateway_link, bufsize=1, maxfds=2)
        if not descriptors:
            return
        _fork_copy(gateway_link, descriptors)


def _fork_copy(gateway_link: socket.socket, descriptors: list[int]) -> None:
    """Fork a child that runs a copy on the descriptors of a socket and a pty. Only the parent returns."""
    is_child = os.fork() == 0
    if is_child:
        try:
            gateway_link.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            link_descriptor, pty_descriptor = descriptors
            run_copy(socket.socket(fileno=link_descriptor), pty_descriptor)
        finally:
            os._exit(1)
    for descriptor in descriptors:
        os.close(descriptor)


if __name__ == "__main__":
    try:
        serve(socket.socket(fileno=int(sys.argv[1])))
    finally:
        # Kill the whole process group, so that no copy outlives the gateway, however that ended.
        os.killpg(0, signal.SIGKILL)

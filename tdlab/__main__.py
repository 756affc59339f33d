"""The entry point of the `tdlab` command, which tunes the process before the rest is imported."""

import gc
import os

lazy from tdlab.cli.main import main

INTERRUPTED_EXIT_CODE = 130  # This is what a shell reports for a command that Ctrl-C stopped.
# With Python's default, the garbage collector takes a fifth of the time to the first frame.
ALLOCATIONS_PER_COLLECTION = 50_000


def start() -> None:
    """Run the `tdlab` command, with settings that make it start and exit quickly."""
    # OpenBLAS's idle threads keep the processor busy, and the linear systems here are small.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # This is how many milliseconds pass before a lone escape counts as the key. Textual's default is 100.
    os.environ.setdefault("ESCDELAY", "30")
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED_EXIT_CODE) from None
    finally:
        gc.freeze()  # Otherwise the collector examines all of numba's objects as the interpreter exits.


if __name__ == "__main__":
    start()

"""The `tdlab` command's first moments."""

import gc
import os


def start() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our solves are small
    os.environ.setdefault("ESCDELAY", "30")  # ms before a lone escape counts as the key; Textual's is 100
    gc.set_threshold(50_000)  # the default has the collector take a fifth of the time to the first frame
    try:
        from tdlab.cli.main import main

        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    finally:
        gc.freeze()  # or the interpreter sifts through all of numba's objects on its way out


if __name__ == "__main__":
    start()

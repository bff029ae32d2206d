"""Prints the seconds of one import plus the scripts' own time, with nothing else running.

It runs inside an environment: `python floor.py SCRIPT...`.
"""

import contextlib
import os
import runpy
import sys
import time


def main() -> None:
    start = time.perf_counter()
    import tensorflow

    tensorflow.keras.layers  # noqa: B018  (Keras loads on first use)
    total = time.perf_counter() - start
    for script in sys.argv[1:]:
        reading, writing = os.pipe()
        if os.fork() == 0:
            start = time.perf_counter()
            with contextlib.suppress(Exception):
                runpy.run_path(script, run_name="__main__")
            os.write(writing, str(time.perf_counter() - start).encode())
            os._exit(0)
        os.close(writing)
        total += float(os.read(reading, 100))
        os.wait()
    print(f"\n{total}", flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()

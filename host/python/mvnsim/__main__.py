"""The `mvnsim` command, which is a program inside this package."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    program = Path(__file__).parent / "bin/mvnsim"
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("MVNSIM_PYTHON", sys.executable)  # For `mvnsim plot`.
    os.execv(program, [str(program), *sys.argv[1:]])


if __name__ == "__main__":
    main()

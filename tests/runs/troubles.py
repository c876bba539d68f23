"""A plugin whose optimizer goes wrong on request."""

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from qbench.interfaces import InputFile, Optimizer


class Trouble(Optimizer):
    """Takes a few random steps, after `how` has gone wrong unless the file `unless` exists."""

    name = "trouble"

    how: str = "not"
    unless: str = ""
    pause: float = 0.0
    steps_file: InputFile | None = None

    def minimize(self, objective, start, rng):
        time.sleep(self.pause)
        if self.how != "not" and not (self.unless and Path(self.unless).exists()):
            getattr(self, self.how)()
        steps = int(self.steps_file.files[0].read_text()) if self.steps_file else 3
        return min((start + rng.normal(0, 0.1, len(start)) for _ in range(steps)), key=objective)

    def exception(self):
        raise ValueError("no luck [bold]today")

    def exit(self):
        sys.exit(3)

    def segfault(self):
        ctypes.string_at(0)

    def allocation(self):
        bytearray(1 << 60)

    def killed(self):  # as Linux ends a process when memory runs out
        os.kill(os.getpid(), signal.SIGKILL)

    def hang(self):  # without ever releasing the GIL
        re.match("(a+)+b", "a" * 80)

    def helper(self):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        self.announced_hang()

    def announced_hang(self):
        Path("hanging").touch()
        self.hang()

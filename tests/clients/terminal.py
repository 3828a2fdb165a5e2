"""Runs a program in a terminal of its own, as a person would."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from collections.abc import Callable
from pathlib import Path

# What programs ask a terminal at their start, and wait for.
QUESTIONS = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}


def run_until(
    words: list[str],
    folder: Path,
    env: dict[str, str],
    is_done: Callable[[], bool],
    seconds: float,
) -> None:
    """Fails with the end of the screen's text if `is_done` does not come true in time."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, 120, 0, 0))
    program = subprocess.Popen(
        # This makes the terminal the one that controls the program, in a process group of its own.
        ["setsid", "--ctty", *words],
        cwd=folder,
        env=env | {"TERM": "xterm-256color"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    screen, deadline = b"", time.monotonic() + seconds
    try:
        while not is_done():
            if time.monotonic() > deadline or program.poll() is not None:
                text = re.sub(rb"\x1b\[[0-9;?<>=]*[a-zA-Z]", b" ", screen)
                shown = b" ".join(text.split())[-2000:].decode(errors="replace")
                raise AssertionError(f"{words} did not get there:\n{shown}")
            if select.select([ours], [], [], 0.2)[0]:
                screen += (new := os.read(ours, 1 << 16))
                for question, answer in QUESTIONS.items():
                    if question in new:
                        os.write(ours, answer)
    finally:
        if program.poll() is None:
            os.killpg(program.pid, signal.SIGKILL)
        program.wait()
        os.close(ours)
        os.close(theirs)

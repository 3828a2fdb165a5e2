"""Has headless Neovim use `memrepo lsp`, set up by the lines that docs/editors.md gives.

Usage: python neovim.py PATH_TO_MEMREPO

Needs `nvim` 0.11 or later on the PATH.
"""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from common import binary_argument, expect, scratch_env

HERE = Path(__file__).parent
TIMEOUT_SECONDS = 120


def main() -> None:
    binary = binary_argument(__doc__)
    manual = (HERE.parent.parent / "docs" / "editors.md").read_text(encoding="utf-8")
    with tempfile.TemporaryDirectory() as home:
        env = scratch_env(home)
        env["PATH"] = f"{binary.parent}{os.pathsep}{env['PATH']}"

        def run(*command: str | Path) -> str:
            return subprocess.check_output(
                command, env=env, cwd=home, text=True, timeout=TIMEOUT_SECONDS
            )

        run(binary, "decision", "log", "Store cents", "--why", "Floats drift", "--domain", "pay")
        note = Path(home, "memrepo", "pay", "note.md")
        note.write_bytes("First line\r\n🦀 記憶 [[nowhere]]\r\n".encode())
        init = Path(home, "init.lua")
        init.write_text(re.findall(r"```lua\n(.*?)```", manual, re.DOTALL)[0], encoding="utf-8")
        seen = json.loads(run("nvim", "--headless", "-u", init, note, "-l", HERE / "neovim.lua"))

    # Neovim counts bytes.
    expect(seen["diagnostic"], [1, len("🦀 記憶 ".encode()), "dangling_link"])
    expect(seen["completed"], "🦀 記憶 [[pay.store-cents]]")
    expect("Why: Floats drift" in seen["hover"], True)
    expect(Path(seen["jumped_to"]).name, "pay.store-cents.md")
    print("neovim: passed")


if __name__ == "__main__":
    main()

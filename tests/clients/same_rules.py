"""Checks that imported rules reach another host as Claude Code itself would have loaded them.

The real Claude Code reads a file, with no memrepo set up, and a mock of its model records the request. Then the
rules files are imported, and memrepo's hooks answer Gemini CLI, which loads none of them, for the same file.

`claude` must be on PATH. Usage: python same_rules.py PATH_TO_MEMREPO
"""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import hosts
from common import binary_argument, expect, scratch_env
from mock_model import Call, MockModel

TIMEOUT_SECONDS = 120
# Each rule is known by a word that begins with RULE. Claude Code loads the files of one `rules` folder in the
# file system's order, so no two of them apply on the same occasion here.
FILES = {
    "CLAUDE.md": "# Shop\n\nRULEintro\n\n<!-- RULEhidden\n@docs/hidden.md -->\n\n"
    "## Stop\n\nRULEstop. See @docs/flow.md: it says when.\n\n"
    "## Migrate\n\nRULEmigrate <!-- RULEinline -->\n\n@team\\ docs/review.md\n\n"
    "## Deploy\n\nRULEdeploy, and not `@docs/hidden.md`.\n",
    "docs/flow.md": "## Second\n\nRULEflow @deep.txt\n\n## First\n\nRULEflowtwo",
    "docs/deep.txt": "RULEdeep",
    "docs/hidden.md": "RULEnever",
    "team docs/review.md": "RULEreview",
    ".claude/CLAUDE.md": "RULEdotted",
    ".claude/rules/always.md": "RULEalways",
    ".claude/rules/python.md": '---\npaths: ["**/*.py", "!**/*_test.py"]\n---\nRULEpython',
    "CLAUDE.local.md": "RULElocal",
    "src/CLAUDE.md": "## Zeal\n\nRULEsource @errors.md\n\n## Ardour\n\nRULEsourcetwo",
    "src/errors.md": "RULEerrors",
    "src/tax/CLAUDE.md": "RULEtax",
    "ffi/errors.md": "RULEbeside",
}
LINKS = {"ffi/CLAUDE.md": "../src/CLAUDE.md"}
# Each file that is read, and how many rules apply to it.
READ = {"src/tax/vat.py": 17, "src/cart_test.py": 15, "ffi/bind.c": 15, "Makefile": 12}


def rules_in(text: str) -> list[str]:
    return re.findall(r"RULE[a-z]+", text)


def main() -> None:
    memrepo = str(binary_argument(__doc__))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch, MockModel() as model:
        home = Path(scratch)
        repo = home / "shop"
        for path, text in (FILES | dict.fromkeys(READ, "x")).items():
            hosts.write(repo / path, text)
        for path, target in LINKS.items():
            (repo / path).symlink_to(target)
        claude = hosts.claude_code(home, repo, model.url)
        env = scratch_env(scratch) | claude.env

        def run(*words: str, given: str = "") -> str:
            return subprocess.run(
                words, cwd=repo, env=env, input=given, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=True
            ).stdout

        run("git", "init", "--quiet")
        run(memrepo, "import", "rules")
        for path, count in READ.items():
            arguments = claude.read_arguments(repo / path)
            model.start_over(Call("Tidy up", claude.read_tool, arguments))
            run(*claude.unattended, "Tidy up")
            loaded = rules_in(json.dumps(json.loads(model.requests[-1])["messages"]))
            event = json.dumps({"session_id": path, "cwd": str(repo), "tool_name": "read_file", "tool_input": arguments})
            answers = [run(memrepo, "hook", hook, "--agent", "gemini", given=event) for hook in ["session-start", "post-tool-use"]]
            expect((path, rules_in("".join(answers)), len(loaded)), (path, loaded, count))
            print(f"the same {count} rules for {path}", flush=True)
        model.shutdown()


if __name__ == "__main__":
    main()

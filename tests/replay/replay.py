"""Cites each function of a project, changes the project, and counts what `memrepo check` flags.

    replay.py BINARY OLD --new NEW        two versions of a Python project, judged by Python's `ast`
    replay.py BINARY OLD --format COMMAND a formatter, which is to change nothing that counts
"""

import argparse
import ast
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

BATCH = 2000
DECLARATION = re.compile(
    r"^[ \t]*(?:(?:pub(?:\(\w+\))?|export|async|const|unsafe) )*(?:fn|function|func(?: \([^)]*\))?) (\w+)",
    re.MULTILINE,
)


def python_functions(node: ast.AST, scope: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            if not isinstance(child, ast.ClassDef):
                yield ".".join((*scope, child.name)), ast.dump(child)
            yield from python_functions(child, (*scope, child.name))
        else:
            yield from python_functions(child, scope)


def functions(root: Path) -> dict[str, list[str]]:
    """Each `PATH#SYMBOL`, and for Python the syntax trees of that name."""
    found: dict[str, list[str]] = defaultdict(list)
    for file in sorted(root.rglob("*.*")):
        path = file.relative_to(root).as_posix()
        if file.suffix == ".py":
            for name, tree in python_functions(ast.parse(file.read_bytes())):
                found[f"{path}#{name}"].append(tree)
        elif file.suffix in {".rs", ".js", ".jsx", ".ts", ".tsx", ".go"} and file.is_file():
            names = Counter(DECLARATION.findall(file.read_text(errors="replace")))
            found.update({f"{path}#{name}": [] for name, count in names.items() if count == 1})
    return dict(found)


class Trial:
    def __init__(self, binary: Path, home: Path) -> None:
        self.binary, self.code, self.store = str(binary.resolve()), home / "code", home / "memrepo"
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}

    def run(self, *args: str, given: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            args, cwd=self.code, env=self.env, input=given, text=True, capture_output=True, check=False
        )

    def commit(self, version: Path) -> None:
        shutil.copytree(version, self.code, dirs_exist_ok=True)
        identity = ["-c", "user.name=Replay", "-c", "user.email=replay@example.invalid"]
        for args in [["init"], ["add", "--all", "--force"], [*identity, "commit", "-m", "Version"]]:
            self.run("git", *args).check_returncode()

    def cite(self, places: list[str]) -> int:
        """Makes a memory for each. Returns how many were refused."""
        (self.store / "notes").mkdir(parents=True)
        for number in range(len(places)):
            (self.store / f"notes/n{number}.md").write_text(f"Note {number}\n")
        self.run(self.binary, "init", str(self.store)).check_returncode()
        refused = 0
        for start in range(0, len(places), BATCH):
            numbered = list(enumerate(places))[start : start + BATCH]
            items = [{"id": f"notes/n{number}.md", "cites": [at]} for number, at in numbered]
            while items:
                done = self.run(self.binary, "revise", "--batch", "-", given=json.dumps(items))
                if not (failed := re.search(r"item (\d+): .*", done.stderr)):
                    done.check_returncode()
                    break
                print("refused:", failed[0])
                # The items before it are sound, and need not be tried with each later one.
                sound, items = items[: int(failed[1])], items[int(failed[1]) + 1 :]
                self.run(self.binary, "revise", "--batch", "-", given=json.dumps(sound)).check_returncode()
                refused += 1
        return refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("old", type=Path)
    change = parser.add_mutually_exclusive_group(required=True)
    change.add_argument("--new", type=Path)
    change.add_argument("--format")
    args = parser.parse_args()

    old = functions(args.old)
    new = functions(args.new) if args.new else old
    with tempfile.TemporaryDirectory() as home:
        trial = Trial(args.binary, Path(home))
        trial.commit(args.old)
        refused = trial.cite(list(old))
        if args.new:
            trial.run("git", "rm", "-rq", ".").check_returncode()
            trial.commit(args.new)
        else:
            subprocess.run(args.format, shell=True, cwd=trial.code, check=False)
        print(trial.run("git", "diff", "--shortstat", "HEAD~" if args.new else "HEAD").stdout.strip())
        findings = json.loads(trial.run(trial.binary, "check", "--json").stdout)

    states: dict[str, Counter[str]] = defaultdict(Counter)
    for found in findings:
        at, state = found["at"], found["state"]
        truth = "removed" if at not in new else "untouched" if new[at] == old[at] else "changed"
        states[truth][state] += 1
        if (truth == "untouched") != (state == "current"):
            print(f"{truth}, and called {state}: {at}")
    print(f"{len(old)} functions, {refused} refused")
    for truth, counts in sorted(states.items()):
        flagged = counts.total() - counts["current"] - counts["unknown"]
        print(f"{truth}: {flagged} of {counts.total()} flagged ({flagged / counts.total():.2%}) {dict(counts)}")


if __name__ == "__main__":
    main()

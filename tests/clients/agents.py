"""Runs each real host against a mock model, after nothing but `memrepo setup --yes`.

`claude`, `codex`, `gemini`, `opencode` and `copilot` must be on PATH. MEMREPO_HOSTS names the
ones to run, such as `claude_code,codex`.

Usage: python agents.py PATH_TO_MEMREPO
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import hosts
import terminal
from common import binary_argument, expect, scratch_env
from mock_model import REQUEST_MARK, Call, MockModel

TIMEOUT_SECONDS = 120
MANY_TOOLS = 60
WORK = "Read all the docs. And no, we never use npm here."
LESSON = "TS2741 means that the generated types are stale"
COMMAND_RULE = "Never list the cellar"
RULE = "Install packages with pnpm, never with npm"
ASKED_RULE = "Write commit subjects in the imperative"
NOTE = "Totals are rounded once, at the end"
CODE = "def total_of_the_cart(): pass"

Prepare = Callable[[Path, Path, str], hosts.Host]


class Trial:
    """One user with one host. Their config and their store are not in the usual places."""

    def __init__(
        self, binary: Path, prepare: Prepare, home: Path, model: MockModel
    ) -> None:
        self.home, self.model, self.repo = home, model, home / "shop"
        self.file = self.repo / "src/cart.py"
        hosts.write(self.file, CODE)
        self.host = prepare(home, self.repo, model.url)
        self.env = scratch_env(str(home)) | self.host.env
        self.env["XDG_CONFIG_HOME"] = str(home / "config")
        # A link, so that the program can be taken away again.
        self.memrepo = home / "memrepo-link"
        self.memrepo.symlink_to(binary)
        self.run("git", "init", "--quiet")
        self.run(self.memrepo, "init", home / "notes")

    def run(self, *words: str | Path) -> str:
        done = subprocess.run(
            words,
            cwd=self.repo,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        if done.returncode:
            raise AssertionError(f"{words} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def session(self, *arguments: str, calls: Sequence[Call] = ()) -> str:
        self.model.start_over(*calls)
        return self.run(*self.host.unattended, *arguments)

    def real_work(self) -> list[Call]:
        """Enough tool calls for the request to save. Reading needs no approval in any host."""
        files = [self.repo / f"docs/{number}.txt" for number in range(MANY_TOOLS)]
        for file in files:
            hosts.write(file, file.name)
        return [Call(WORK, self.host.read_tool, self.host.read_arguments(file)) for file in files]

    def saved(self) -> list[tuple[str, str, str]]:
        memories = json.loads(self.run(self.memrepo, "review", "--json"))
        return sorted((one["title"], one["domain"], one["by"]) for one in memories)

    def read_the_file(self) -> None:
        arguments = self.host.read_arguments(self.file)
        self.session("Tidy up", calls=[Call("Tidy up", self.host.read_tool, arguments)])

    def a_script_gets_the_same_output(self) -> None:
        without = self.session(WORK, calls=self.real_work())
        self.run(self.memrepo, "setup", self.host.name, "--yes")
        expect(self.session(WORK, calls=self.real_work()), without)
        expect(self.model.planned, [])
        expect(self.model.has_seen("You have a lasting memory"), True)
        expect(self.model.has_seen(REQUEST_MARK), False)

    def a_rule_is_saved_and_arrives(self) -> None:
        call = Call("pnpm", "remember", {"label": RULE, "node_kind": "standing"})
        self.session(*self.host.wait_for_server, "Save that we use pnpm", calls=[call])
        expect(self.saved(), [(RULE, "shop", self.host.name)])
        expect((self.home / "memrepo").exists(), False)
        self.session("Add a date picker to the form")
        expect(self.model.has_seen(RULE), True)

    def a_file_brings_its_memory(self) -> None:
        self.run(self.memrepo, "rule", "add", NOTE, "--path", "src/*.py")
        self.read_the_file()
        expect((NOTE in self.model.requests[0], self.model.has_seen(NOTE)), (False, True))

    def a_failure_brings_its_lesson(self) -> None:
        self.run(self.memrepo, "learn", LESSON, "--domain", "shop")
        # Long notes are not given at the start, so only the failure can bring this one's last words.
        self.run(self.memrepo, "revise", LESSON, "--append", "Padding. " * 120 + "\n\nFor TS2741, run codegen.")
        self.shell('ls "error TS2741: Property is missing"')
        expect(("run codegen" in self.model.requests[0], self.model.has_seen("run codegen")), (False, True))

    def a_rule_is_read_before_its_command(self) -> None:
        hosts.write(self.repo / "cellar/list", "vintage-port")
        self.run(self.memrepo, "rule", "add", COMMAND_RULE, "--command", "cat cellar/list")
        self.shell("cat cellar/list")
        first = next(body for body in self.model.requests if COMMAND_RULE in body)
        expect("vintage-port" in first, False)

    def shell(self, line: str) -> None:
        tool, key = self.host.shell_tool
        call = Call("Run it", tool, {key: line} | self.host.shell_arguments)
        self.session("Run it", *self.host.allow_shell, calls=[call])

    def a_person_is_asked_to_save(self) -> None:
        rule = {"label": ASKED_RULE, "node_kind": "standing"}
        self.model.start_over(*self.real_work(), Call(REQUEST_MARK, "remember", rule))
        terminal.run_until(
            [*self.host.attended, WORK],
            self.repo,
            self.env,
            # The tool's answer has the new memory's slug.
            lambda: self.model.has_seen("shop.write-commit-subjects"),
            TIMEOUT_SECONDS,
        )
        expect((ASKED_RULE, "shop", self.host.name) in self.saved(), True)

    def its_sessions_are_kept(self) -> None:
        """The earlier checks have left transcripts: many of scripts, and one of a person."""
        tool, arguments = self.host.write_call(self.repo / "src/tax.py")
        self.session("Add the tax", *self.host.allow_writing, calls=[Call("Add the tax", tool, arguments)])
        sessions = json.loads(self.run(self.memrepo, "sessions", "--json"))
        expect({one["agent"] for one in sessions}, {self.host.name})
        # Only our hooks mark a script's run in Gemini's transcripts, and the first run was before `setup`.
        typed = [(WORK, 1)] * (2 if self.host.name == "gemini" else 1)
        expect([(one["title"], one["prompts"]) for one in sessions if not one["unattended"]], typed)
        expect([one["files"] for one in sessions if "Add the tax" in one["title"]], [["src/tax.py"]])
        digests = "".join(self.run(self.memrepo, "show", one["id"]) for one in sessions)
        expect(("- Failed: ls" in digests, "Done." in digests), (True, True))
        for ours in [REQUEST_MARK, "lasting memory", "states something lasting", "Nothing more to save"]:
            expect((ours, ours in digests), (ours, False))
        saved = json.loads(self.run(self.memrepo, "show", ASKED_RULE, "--json"))
        expect(saved["origin"]["asked"], WORK)
        self.env["MEMREPO_NOW"] = (datetime.now(UTC) + timedelta(hours=12)).isoformat()
        self.session("Where were we?")
        expect(self.model.has_seen(f'Last asked: \\"{WORK}'), True)
        self.run(self.memrepo, "doctor")

    def tools_work_once_memrepo_is_gone(self) -> None:
        self.memrepo.unlink()
        self.read_the_file()
        expect((self.model.has_seen(CODE), self.model.has_seen(NOTE)), (True, False))


def main() -> None:
    binary, wanted = binary_argument(__doc__), os.environ.get("MEMREPO_HOSTS")
    for prepare in hosts.ALL:
        if wanted and prepare.__name__ not in wanted.split(","):
            continue
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        with scratch as home, MockModel() as model:
            trial = Trial(binary, prepare, Path(home), model)
            for check in [
                trial.a_script_gets_the_same_output,
                trial.a_rule_is_saved_and_arrives,
                trial.a_file_brings_its_memory,
                trial.a_failure_brings_its_lesson,
                trial.a_rule_is_read_before_its_command,
                trial.a_person_is_asked_to_save,
                trial.its_sessions_are_kept,
                trial.tools_work_once_memrepo_is_gone,
            ]:
                check()
                print(f"{trial.host.name}: {check.__name__.replace('_', ' ')}", flush=True)
            model.shutdown()


if __name__ == "__main__":
    main()

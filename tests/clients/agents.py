"""Runs Claude Code, Codex and Gemini CLI against a mock model, through the whole loop.

The user corrects the agent, the stop hook asks it to save, it calls `remember`, and the memory
arrives in a new session. `claude`, `codex` and `gemini` must be on PATH.

Usage: python agents.py PATH_TO_MEMREPO
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import binary_argument, expect, scratch_env
from mock_model import REQUEST_MARK, MockModel

TIMEOUT_SECONDS = 120
CORRECTION = "No, that's wrong. We use pnpm here."
RULE = "Install packages with pnpm, never with npm"

# The command that takes a prompt as its last argument, and its environment.
Launch = tuple[list[str], dict[str, str]]


def claude_code(_home: Path, url: str) -> Launch:
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "mock",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return ["claude", "--allowedTools", "mcp__memrepo__remember", "--print"], env


def codex(home: Path, url: str) -> Launch:
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(
        'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n[features]\nplugins = false\n"
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
        # Without this, the first request may leave before the server has listed its tools.
        '[mcp_servers.memrepo]\nrequired = true\ndefault_tools_approval_mode = "approve"\n'
    )
    return ["codex", "exec", "--dangerously-bypass-hook-trust"], {}


def gemini(home: Path, url: str) -> Launch:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "mcpServers": {"memrepo": {"trust": True}},
    }
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(
        f"// A comment, which setup has to keep\n{json.dumps(settings, indent=2)}"
    )
    env = {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "mock",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    return ["gemini", "--model", "gemini-2.5-flash", "--prompt"], env


def check(
    binary: Path, agent: str, prepare: Callable[[Path, str], Launch], home: Path
) -> None:
    repo = home / "shop"
    repo.mkdir()
    with MockModel({"label": RULE, "node_kind": "standing"}) as model:
        command, env = prepare(home, model.url)

        def run(*words: str | Path) -> str:
            done = subprocess.run(
                words,
                cwd=repo,
                env=scratch_env(str(home)) | env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
            if done.returncode:
                raise AssertionError(f"{words} failed:\n{done.stdout}{done.stderr}")
            return done.stdout

        def session(prompt: str) -> list[str]:
            model.requests = []
            run(*command, prompt)
            return model.requests

        run("git", "init", "--quiet")
        run(binary, "setup", agent)

        first = session(CORRECTION)
        expect(any("You have a lasting memory" in body for body in first), True)
        expect(max(body.count(REQUEST_MARK) for body in first), 1)
        saved = json.loads(run(binary, "review", "--json"))
        expect(
            [(memory["title"], memory["domain"], memory["by"]) for memory in saved],
            [(RULE, "shop", agent)],
        )

        second = session("Add a date picker to the form")
        expect(any(RULE in body for body in second), True)
        expect(any(REQUEST_MARK in body for body in second), False)
        model.shutdown()
    print(f"{agent}: was asked, saved a rule, and got it in the next session")


def main() -> None:
    binary = binary_argument(__doc__)
    agents = {"claude-code": claude_code, "codex": codex, "gemini": gemini}
    for agent, prepare in agents.items():
        with tempfile.TemporaryDirectory() as home:
            check(binary, agent, prepare, Path(home))


if __name__ == "__main__":
    main()

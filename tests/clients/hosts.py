"""How each real host is pointed at the mock model. Nothing here approves a tool or a hook of memrepo's."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from mock_model import Json


@dataclass
class Host:
    name: str
    # Each command takes a prompt as its last argument.
    unattended: list[str]
    attended: list[str]
    env: dict[str, str]
    # The tool that reads a file, and its arguments for a path.
    read_tool: str
    read_arguments: Callable[[Path], Json]
    # The tool that runs a command, and its argument for the line.
    shell_tool: tuple[str, str]
    # The tool and arguments that make a file, and what allows that when it is put after the prompt.
    write_call: Callable[[Path], tuple[str, Json]]
    allow_writing: list[str]
    shell_arguments: Json = field(default_factory=dict)
    # Put after the prompt, so that the host's own shell may run `ls` and `cat`.
    allow_shell: list[str] = field(default_factory=list)
    # Put before the prompt where the first request has to have memrepo's tools.
    wait_for_server: list[str] = field(default_factory=list)


def write(file: Path, content: str | Json) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))


def claude_code(home: Path, repo: Path, url: str) -> Host:
    (home / ".claude").mkdir()
    first_run: Json = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["mock"]},
        "projects": {str(repo): {"hasTrustDialogAccepted": True}},
    }
    write(home / ".claude.json", first_run)
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "mock",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    claude = ["claude", "--permission-mode", "default"]
    return Host(
        "claude-code",
        [*claude, "--print"],
        claude,
        env,
        "Read",
        lambda path: {"file_path": str(path)},
        ("Bash", "command"),
        lambda path: ("Write", {"file_path": str(path), "content": "x"}),
        ["--allowedTools", "Write"],
    )


def codex(home: Path, repo: Path, url: str) -> Host:
    write(
        home / ".codex/config.toml",
        'model = "mock"\nmodel_provider = "mock"\ncheck_for_update_on_startup = false\n'
        "[analytics]\nenabled = false\n[features]\nplugins = false\n"
        f'[model_providers.mock]\nname = "mock"\nbase_url = "{url}/v1"\n'
        f'[projects."{repo}"]\ntrust_level = "trusted"\n',
    )
    return Host(
        "codex",
        ["codex", "exec"],
        ["codex"],
        {},
        "exec_command",
        lambda path: {"cmd": f"cat {path}"},
        ("exec_command", "cmd"),
        lambda path: ("exec_command", {"cmd": f"apply_patch <<'E'\n*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\nE"}),
        ["--sandbox", "workspace-write"],
        wait_for_server=["-c", "mcp_servers.memrepo.required=true"],
    )


def gemini(home: Path, _repo: Path, url: str) -> Host:
    settings = {
        "model": {"disableLoopDetection": True},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    write(
        home / "elsewhere/.gemini/settings.json",
        f"// A comment, which setup has to keep\n{json.dumps(settings, indent=2)}",
    )
    env = {
        "GEMINI_CLI_HOME": str(home / "elsewhere"),
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "mock",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    command = ["gemini", "--model", "gemini-2.5-flash"]
    return Host(
        "gemini",
        [*command, "--prompt"],
        [*command, "--prompt-interactive"],
        env,
        "read_file",
        lambda path: {"file_path": str(path)},
        ("run_shell_command", "command"),
        lambda path: ("write_file", {"file_path": str(path), "content": "x"}),
        ["--allowed-tools", "write_file"],
        allow_shell=["--allowed-tools", "run_shell_command"],
    )


def opencode(home: Path, _repo: Path, url: str) -> Host:
    settings: Json = {
        "$schema": "https://opencode.ai/config.json",
        "model": "anthropic/claude-sonnet-4-5",
        "provider": {
            "anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "mock"}}
        },
    }
    write(home / "config/opencode/opencode.json", settings)
    env = {
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "npm_config_offline": "true",
    }
    return Host(
        "opencode",
        ["opencode", "run"],
        ["opencode", "--prompt"],
        env,
        "read",
        lambda path: {"filePath": str(path)},
        ("bash", "command"),
        lambda path: ("write", {"filePath": str(path), "content": "x"}),
        [],
    )


def copilot(home: Path, repo: Path, url: str) -> Host:
    write(home / ".copilot/config.json", {"trustedFolders": [str(repo)]})
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_API_KEY": "mock",
        "COPILOT_MODEL": "claude-sonnet-4",
    }
    return Host(
        "copilot",
        ["copilot", "--silent", "--prompt"],
        ["copilot", "--interactive"],
        env,
        "view",
        lambda path: {"path": str(path)},
        ("bash", "command"),
        lambda path: ("create", {"path": str(path), "file_text": "x"}),
        ["--allow-tool", "write"],
        {"description": "List"},
    )


ALL = [claude_code, codex, gemini, opencode, copilot]

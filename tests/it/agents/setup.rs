//! `setup`, which edits other programs' settings and must keep what is not ours.

use super::*;
use crate::world::BIN;

const CLAUDE: &str = ".claude/settings.json";
const CLAUDE_SERVERS: &str = ".claude.json";
const CODEX: &str = ".codex/hooks.json";
const CODEX_SERVERS: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const CURSOR: &str = ".cursor/mcp.json";
const DESKTOP: &str = match cfg!(target_os = "macos") {
    true => "Library/Application Support/Claude/claude_desktop_config.json",
    false => ".config/Claude/claude_desktop_config.json",
};

/// Each agent, the file for its hooks, and the file for its servers.
const AGENTS: [(&str, Option<&str>, &str); 5] = [
    ("claude-code", Some(CLAUDE), CLAUDE_SERVERS),
    ("codex", Some(CODEX), CODEX_SERVERS),
    ("gemini", Some(GEMINI), GEMINI),
    ("cursor", None, CURSOR),
    ("claude-desktop", None, DESKTOP),
];
const OTHER_TOML: &str = "# My model\nmodel = \"large\" # for now\n\n\
                          [mcp_servers.other]\ncommand = 'other'\n";

fn events(file: &str) -> [&'static str; 3] {
    match file {
        GEMINI => ["SessionStart", "BeforeAgent", "BeforeTool"],
        _ => ["SessionStart", "UserPromptSubmit", "PreToolUse"],
    }
}

#[track_caller]
fn read(w: &World, file: &str) -> String {
    fs::read_to_string(w.home.join(file)).expect(file)
}

#[track_caller]
fn settings(w: &World, file: &str) -> Value {
    match file.ends_with(".toml") {
        true => json!(read(w, file).parse::<toml::Table>().unwrap()),
        false => serde_json::from_str(&read(w, file)).unwrap(),
    }
}

/// The bytes of every agent's files, where they exist.
fn snapshot(w: &World) -> Vec<Option<String>> {
    let files = AGENTS.iter();
    let files = files.flat_map(|(_, hooks, servers)| hooks.iter().chain([servers]));
    let texts = files.map(|file| fs::read_to_string(w.home.join(file)).ok());
    texts.collect()
}

/// The one handler that memrepo has registered for an event, which must be in a group's `hooks` list.
#[track_caller]
fn handler(w: &World, file: &str, event: &str) -> Value {
    let all = settings(w, file);
    let groups = all["hooks"][event].as_array().expect(event).iter();
    let handlers = groups.flat_map(|group| group["hooks"].as_array().expect("a nested list"));
    let is_ours = |handler: &&Value| text(&handler["command"]).contains("memrepo");
    let ours: Vec<_> = handlers.filter(is_ours).collect();
    assert_eq!(ours.len(), 1, "{event} in {all}");
    ours[0].clone()
}

#[track_caller]
fn server(w: &World, file: &str) -> Value {
    let key = match file.ends_with(".toml") {
        true => "mcp_servers",
        false => "mcpServers",
    };
    settings(w, file)[key]["memrepo"].take()
}

#[track_caller]
fn assert_is_the_binary(program: &str) {
    assert!(Path::new(program).is_absolute(), "{program}");
    let [named, binary] = [program, BIN].map(|path| fs::canonicalize(path).unwrap());
    assert_eq!(named, binary);
}

/// Whether each file of the report is marked as changed.
#[track_caller]
fn changed(report: &Value) -> Vec<bool> {
    let agents = report["agents"].as_array().unwrap().iter();
    let files = agents.flat_map(|agent| agent["files"].as_array().unwrap());
    let flags = files.map(|file| file["changed"].as_bool().unwrap());
    flags.collect()
}

/// A machine with all five agents, each with settings and tools of the user's own.
fn lived_in() -> World {
    let w = World::new();
    let other = r#"{
  "zoom": 1.5,
  "hooks": {
    "SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": "other hook"}]}],
    "Stop": [{"hooks": [{"type": "command", "command": "chime"}]}]
  },
  "mcpServers": {"other": {"command": "other", "env": {"NAME": "é"}}},
  "alias": null
}"#;
    for file in [CLAUDE, CLAUDE_SERVERS, CODEX, GEMINI, CURSOR, DESKTOP] {
        write_home(&w, file, other);
    }
    write_home(&w, CODEX_SERVERS, OTHER_TOML);
    w
}

#[test]
fn each_agent_gets_the_server_and_the_hooks_that_it_can_run() {
    for (agent, hooks, servers) in AGENTS {
        let w = World::new();
        let report = w.cmd("setup").arg(agent).json();
        assert_eq!(report["store"], json!(w.store));
        assert_eq!(column(&report["agents"], "agent"), [agent]);
        let cursors = (agent == "cursor").then_some(".cursor/hooks.json");
        let files = hooks.or(cursors).into_iter().chain([servers]);
        let mut files = sorted(
            files
                .map(|it| format!("{}/{it}", w.home.display()))
                .collect(),
        );
        files.dedup();
        assert_eq!(sorted(column(&report["agents"][0]["files"], "path")), files);
        assert_eq!(changed(&report), vec![true; files.len()]);

        let server = server(&w, servers);
        assert_is_the_binary(text(&server["command"]));
        assert_eq!(server["args"], json!(["mcp"]));
        assert!(agent != "cursor" || server["type"] == "stdio", "{server}");

        let Some(file) = hooks else {
            assert!(settings(&w, servers)["hooks"].is_null(), "{agent}");
            continue;
        };
        for (event, hook) in events(file).into_iter().zip(HOOKS) {
            let handler = handler(&w, file, event);
            assert_eq!(handler["type"], "command");
            let words = shlex::split(text(&handler["command"])).unwrap();
            assert_is_the_binary(&words[0]);
            assert_eq!(words[1..5], ["hook", hook, "--agent", agent]);
            let unit = if file == GEMINI { 1000 } else { 1 };
            let seconds = handler["timeout"].as_u64().unwrap() / unit;
            assert!((1..=600).contains(&seconds), "{handler}");
        }
    }
}

#[test]
fn the_registered_commands_reach_a_store_that_is_not_the_default() {
    let mut w = lived_in();
    w.ok("setup");
    w.store = w.home.join("it's my $store");
    w.cmd("init").arg(&w.store).ok();
    seed(&w, "global.rule", RULE);
    let setup = w.cmd("setup --store").arg(w.store.file_name().unwrap());
    assert_eq!(setup.json()["store"], json!(w.store));

    for (_, hooks, servers) in AGENTS {
        let server = server(&w, servers);
        let mut cmd = w.program(text(&server["command"]), "").cwd(&w.store);
        cmd.raw
            .args(server["args"].as_array().unwrap().iter().map(text));
        Mcp::connect(cmd).call("recall", json!({"id": "global.rule"}));

        if let Some(file) = hooks {
            let handler = handler(&w, file, "SessionStart");
            let event = json!({"hook_event_name": "SessionStart", "session_id": file});
            let shell = w.program("sh", "-c").arg(text(&handler["command"]));
            let out = shell.cwd(&w.store).stdin(event.to_string()).ok();
            Reply::parse(&out.stdout, "SessionStart").brings(&["global.rule"]);
        }
    }
}

#[test]
fn with_no_agent_named_it_sets_up_those_that_are_installed() {
    let w = World::new();
    w.cmd("setup").run();
    assert!(snapshot(&w).iter().all(Option::is_none));

    for folder in [".codex", ".cursor"] {
        fs::create_dir(w.home.join(folder)).unwrap();
    }
    let agents = column(&w.json("setup")["agents"], "agent");
    assert_eq!(sorted(agents), ["codex", "cursor"]);
    assert_eq!(snapshot(&w).iter().flatten().count(), 3);
    w.ok("setup").prints("memrepo").prints("mcp.json");
    w.cmd("setup no-such-agent").exits(2).warns("claude-code");
}

#[test]
fn an_agents_own_variable_moves_its_files() {
    let mut w = World::new();
    w.set("CLAUDE_CONFIG_DIR", w.home.join("one"));
    w.set("CODEX_HOME", w.home.join("two"));
    w.ok("setup claude-code");
    w.ok("setup codex");
    for (hooks, servers) in [
        ("one/settings.json", "one/.claude.json"),
        ("two/hooks.json", "two/config.toml"),
    ] {
        assert_eq!(handler(&w, hooks, "SessionStart")["type"], "command");
        assert_eq!(server(&w, servers)["args"], json!(["mcp"]));
    }
    assert!(snapshot(&w).iter().all(Option::is_none));
}

#[test]
fn installing_twice_beside_another_tool_leaves_one_copy_and_keeps_the_rest() {
    let w = lived_in();
    let theirs = settings(&w, CLAUDE);
    assert_eq!(changed(&w.json("setup")), [true; 8]);
    let once = snapshot(&w);
    assert_eq!(changed(&w.json("setup")), [false; 8]);
    assert_eq!(snapshot(&w), once);

    for file in [CLAUDE, CODEX, GEMINI] {
        for event in events(file) {
            assert_eq!(handler(&w, file, event)["type"], "command");
        }
    }
    for file in [CLAUDE, CLAUDE_SERVERS, CODEX, GEMINI, CURSOR, DESKTOP] {
        let now = settings(&w, file);
        for kept in "/zoom /alias /hooks/SessionStart/0 /hooks/Stop/0 /mcpServers/other".split(' ')
        {
            assert_eq!(now.pointer(kept), theirs.pointer(kept), "{file}");
        }
        let text = read(&w, file);
        assert!(text.find("zoom") < text.find("alias"), "{text}");
    }
    let toml = read(&w, CODEX_SERVERS);
    assert!(OTHER_TOML.lines().all(|line| toml.contains(line)), "{toml}");
}

#[test]
fn remove_takes_out_only_ours_and_can_be_repeated() {
    let w = lived_in();
    let theirs = settings(&w, CLAUDE);
    w.ok("setup");
    assert_eq!(changed(&w.json("setup --remove")), [true; 8]);
    for file in [CLAUDE, CLAUDE_SERVERS, CODEX, GEMINI, CURSOR, DESKTOP] {
        assert_eq!(settings(&w, file), theirs, "{file}");
    }
    assert_eq!(read(&w, CODEX_SERVERS).trim_end(), OTHER_TOML.trim_end());
    assert_eq!(changed(&w.json("setup --remove")), [false; 8]);

    let bare = World::new();
    assert_eq!(changed(&bare.json("setup codex --remove")), [false; 2]);
    assert!(!bare.home.join(".codex").exists());
}

#[test]
fn a_hook_of_a_moved_binary_is_replaced_and_its_neighbour_stays() {
    let w = World::new();
    let neighbour = json!({"type": "command", "command": "other hook session-start"});
    let old = json!({"type": "command", "command": "/old/bin/memrepo hook session-start"});
    let shared = json!({"hooks": {"SessionStart": [{"hooks": [old, neighbour]}]}});
    write_home(&w, CLAUDE, &shared.to_string());

    w.ok("setup claude-code");
    let handler = handler(&w, CLAUDE, "SessionStart");
    assert_is_the_binary(&shlex::split(text(&handler["command"])).unwrap()[0]);
    w.ok("setup claude-code --remove");
    let left = json!({"hooks": {"SessionStart": [{"hooks": [neighbour]}]}});
    assert_eq!(settings(&w, CLAUDE), left);
}

#[test]
fn a_dry_run_reports_the_changes_and_makes_none() {
    let w = lived_in();
    for args in ["setup", "setup --remove"] {
        let before = snapshot(&w);
        let planned = w.cmd(args).arg("--dry-run").json();
        assert_eq!(snapshot(&w), before);
        assert_eq!(planned["agents"], w.json(args)["agents"]);
    }
}

#[test]
fn one_file_that_cannot_be_understood_means_that_none_changes() {
    for (file, broken) in [
        (CLAUDE, r#"{"model": "large",}"#),
        (CLAUDE, r#"{"hooks": []}"#),
        (CLAUDE, r#"{"hooks": {"SessionStart": "other"}}"#),
        (CLAUDE_SERVERS, "[]"),
        (CODEX_SERVERS, "model = "),
        (CODEX_SERVERS, "mcp_servers = 7"),
        (DESKTOP, r#"{"mcpServers": {"#),
    ] {
        let w = lived_in();
        write_home(&w, file, broken);
        let before = snapshot(&w);
        w.fails("setup").warns(file);
        assert_eq!(snapshot(&w), before, "{broken}");
    }

    let w = lived_in();
    w.ok("setup");
    write_home(&w, GEMINI, "{,}");
    let before = snapshot(&w);
    w.fails("setup --remove").warns(GEMINI);
    assert_eq!(snapshot(&w), before);
}

#[test]
#[cfg(unix)]
fn a_linked_or_private_settings_file_stays_so() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let w = lived_in();
    let (link, target) = (w.home.join(CLAUDE), w.home.join("dotfile.json"));
    fs::rename(&link, &target).unwrap();
    symlink(&target, &link).unwrap();
    let private = w.home.join(CLAUDE_SERVERS);
    fs::set_permissions(&private, fs::Permissions::from_mode(0o600)).unwrap();

    w.ok("setup claude-code");
    assert!(link.is_symlink() && read(&w, "dotfile.json").contains("memrepo"));
    let mode = private.metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn one_page_of_the_docs_names_every_file_that_setup_edits() {
    let docs = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let mut pages = docs.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
    assert!(pages.any(|page| {
        let names = |file: &str| page.contains(file.rsplit('/').next().unwrap());
        AGENTS.iter().all(|(agent, hooks, servers)| {
            page.contains(agent) && hooks.is_none_or(names) && names(servers)
        })
    }));
}

#[test]
#[cfg(unix)]
fn hooks_never_name_a_program_in_a_cache() {
    let w = World::empty();
    let cached = w.home.join(".npm/_npx/1a/node_modules/memrepo/memrepo");
    fs::create_dir_all(cached.parent().unwrap()).unwrap();
    // The copy is made by `cp`. If this process wrote it, the file could still be open in a child that
    // another test has forked, and could not be run.
    w.program("cp", "").arg(crate::world::BIN).arg(&cached).ok();
    w.program(&cached, "setup claude-code")
        .ok()
        .warns("running from a cache");
    fs::remove_dir_all(w.home.join(".npm")).unwrap();
    let settings: Value =
        serde_json::from_slice(&fs::read(w.home.join(".claude/settings.json")).unwrap()).unwrap();
    let hook = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    w.program("sh", "-c")
        .arg(hook)
        .stdin("{}")
        .ok()
        .prints("lasting memory");
}

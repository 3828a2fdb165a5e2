//! No command loses text that is in no commit, or commits text that is held back.
//!
//! The commands come from `--help`, with their examples as arguments, and the tools from
//! `tools/list`. Each runs once among files that are at risk, and has to work. That shows which
//! files it changes, and it runs again with text typed into those very files.
//! `MEMREPO_GUARD_SEED` and `MEMREPO_GUARD_ROUNDS` give other and more trials.

mod hazards;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::{Map, Value, json};

use self::hazards::Hazards;
use crate::agents::Mcp;
use crate::docs::helps;
use crate::world::memories::seed;
use crate::world::{LATER, World, setting, text};

#[derive(serde::Deserialize)]
struct Plan {
    change_no_file: Vec<String>,
    lines: Vec<String>,
    setup: Vec<String>,
    not_run: BTreeMap<String, String>,
    memories: BTreeMap<String, String>,
    arguments: Map<String, Value>,
    own_arguments: BTreeMap<String, Map<String, Value>>,
}

static PLAN: LazyLock<Plan> =
    LazyLock::new(|| toml::from_str(include_str!("../../fixtures/every_command.toml")).unwrap());

/// A home folder in which most examples work, with a remote that is one commit ahead.
fn template() -> World {
    let w = World::new();
    for (slug, lines) in &PLAN.memories {
        seed(&w, slug, lines);
    }
    w.write("ops/list.txt", "Shown\n");
    w.write("ops/list.conflict-0a1b2c.txt", "Other\n");
    w.write("ops/twin.md", w.read("invoices/invoices.numbering.md"));
    w.git_commit();
    PLAN.setup.iter().for_each(|args| drop(w.ok(args)));
    w.append("ops/ops.deploy-freeze.md", "Incoming\n");
    w.write("ops/incoming.md", "Incoming\n");
    w.remove("ops/ops.fax-numbers.md");
    w.git_commit();
    w.git("clone -q --bare --template= . ../remote.git");
    w.git("reset -q --hard HEAD~");
    w.git("init -q --bare --template= ../team.git");

    w.write("../vault/0001-heron.md", "# 1. Heron\n\nIt wades.\n");
    let line = json!({"slug": "ops.tern", "kind": "insight", "domain": "ops", "body": "Tern"});
    w.write("../lines.jsonl", line.to_string());
    // The config names this store, which the copies of the home folder must not use.
    fs::remove_file(w.home.join(".config/memrepo/config.toml")).unwrap();
    w.script("editor", r#"echo Edited >> "$1""#);
    w
}

#[derive(Default)]
struct Call {
    /// The name of the command or tool, such as `decision log` or `mcp remind add`.
    name: String,
    /// A command line, or a tool's name.
    line: String,
    tool_arguments: Option<Value>,
    /// Whether the call may fail. An example may, as long as another call of its command works.
    may_fail: bool,
    takes_secrets: bool,
    only_reads: bool,
}

impl Call {
    fn prepare(&self, template: &World) -> World {
        let mut w = World::empty();
        for entry in walkdir::WalkDir::new(&template.home) {
            let from = entry.unwrap().into_path();
            let to = w.home.join(from.strip_prefix(&template.home).unwrap());
            match from.is_dir() {
                true => fs::create_dir_all(to).unwrap(),
                false => drop(fs::copy(from, to).unwrap()),
            }
        }
        w.set("MEMREPO_NOW", LATER);
        w.set("EDITOR", w.home.join("editor"));
        w.set("GIT_ALLOW_PROTOCOL", "file");
        let steps = self.line.rsplit_once("; ").map_or("", |(steps, _)| steps);
        for step in steps.split_terminator("; ") {
            match step.strip_prefix("git ") {
                Some(args) => drop(w.git(args)),
                None => drop(w.ok(step)),
            }
        }
        w
    }

    /// Runs the call. `Err` holds the message of a refusal.
    fn run(&self, w: &World, allow_secret: bool) -> Result<(), String> {
        if let Some(arguments) = &self.tool_arguments {
            return Mcp::new(w).attempt(&self.line, arguments).map(drop);
        }
        let mut cmd = w.cmd(last_step(&self.line)).stdin("{}");
        if allow_secret && self.takes_secrets {
            cmd = cmd.arg("--allow-secret");
        }
        let out = cmd.run_or_give_up();
        // These two exit 1 when they have done their work and report the files that are at risk.
        match (out.omits("panicked").code, &self.name[..]) {
            (Some(0), _) | (Some(1), "doctor" | "commit") => Ok(()),
            _ => Err(out.to_string()),
        }
    }
}

fn last_step(line: &str) -> &str {
    line.rsplit("; ").next().unwrap()
}

/// Runs every call. Fails if one loses or wrongly commits a file, or if a name in `untested` is never tested.
fn drive(mut untested: BTreeSet<String>, calls: &[Call]) {
    let (template, seed) = (template(), setting("MEMREPO_GUARD_SEED", 1));
    let mut faults = Vec::new();
    for call in calls {
        // Each call has its own random sequence, so that adding a command does not change the trials of the
        // others.
        let label = format!("{} ({})", call.name, call.line);
        let mix = |sum: u64, byte| sum.wrapping_mul(31).wrapping_add(u64::from(byte));
        let mut rng = Rng::with_seed(label.bytes().fold(seed, mix));
        let mut trial = |rng: &mut Rng, target: Option<(&str, u64)>| {
            let w = call.prepare(&template);
            let hazards = Hazards::plant(&w, rng, target);
            let before = hazards.other_files(&w);
            let result = call.run(&w, target.is_some() && rng.bool());
            let broken = hazards.check(&w, call.name == "doctor").into_iter();
            faults.extend(broken.map(|fault| format!("{label}: {fault}")));
            let changed = (&before ^ &hazards.other_files(&w)).into_iter();
            result.map(|()| BTreeSet::from_iter(changed.map(|(path, _)| path)))
        };
        let mut changed = match trial(&mut rng, None) {
            Ok(changed) => Vec::from_iter(changed),
            Err(said) => {
                faults.extend((!call.may_fail).then(|| format!("{label} did not work: {said}")));
                continue;
            }
        };
        rng.shuffle(&mut changed);
        let rounds = 0..setting("MEMREPO_GUARD_ROUNDS", 2);
        for (path, round) in changed.iter().cycle().zip(rounds) {
            // The result is ignored, since the command may either refuse or work around the file.
            let _ = trial(&mut rng, Some((path, round)));
        }
        if !changed.is_empty() || call.only_reads || PLAN.change_no_file.contains(&call.name) {
            untested.remove(&call.name);
        }
    }
    let advice = "never both worked and changed a file: add it to fixtures/every_command.toml";
    faults.extend(untested.iter().map(|name| format!("`{name}` {advice}")));
    let faults = faults.join("\n");
    assert!(faults.is_empty(), "MEMREPO_GUARD_SEED={seed}\n{faults}");
}

#[test]
fn no_command_loses_or_commits_held_text() {
    let (mut names, mut calls) = (BTreeSet::new(), Vec::new());
    for help in helps(&World::empty(), "").iter().filter(|help| help.leaf) {
        let name = help.command.strip_prefix("memrepo ").unwrap();
        if PLAN.not_run.contains_key(name) {
            continue;
        }
        let examples = help.text.lines().filter_map(|line| {
            let line = line.strip_prefix("  memrepo ")?.split(['<', '>']).next()?;
            let is_local = !line.contains('@') && !line.contains("://");
            is_local.then(|| line.replace(" --dry-run", "").replace("~/", ""))
        });
        let is_own =
            |line: &&String| format!("{} ", last_step(line)).starts_with(&format!("{name} "));
        let lines = examples.chain(PLAN.lines.iter().filter(is_own).cloned());
        calls.extend(lines.map(|line| Call {
            name: name.into(),
            may_fail: !PLAN.lines.contains(&line),
            line,
            // With `commit` and `edit`, the flag is meant to commit a held file, so they are not given it.
            takes_secrets: help.text.contains("--allow-secret")
                && !["commit", "edit"].contains(&name),
            ..Call::default()
        }));
        names.insert(name.to_owned());
    }
    let used = calls.iter().filter(|call| !call.may_fail).count();
    assert!(used >= PLAN.lines.len(), "a line names no command");
    drive(names, &calls);
}

#[test]
fn no_tool_loses_or_commits_held_text() {
    let listed = Mcp::new(&World::new()).result("tools/list", json!({}));
    let mut calls = Vec::new();
    for tool in listed["tools"].as_array().unwrap() {
        let (schema, line) = (&tool["inputSchema"]["properties"], text(&tool["name"]));
        let actions = schema["action"]["enum"].as_array();
        for action in actions.map_or(vec![""], |all| all.iter().map(text).collect()) {
            let name = format!("mcp {line} {action}").trim_end().to_owned();
            let mut arguments = PLAN.arguments.clone();
            arguments.insert("action".into(), json!(action));
            arguments.retain(|key, _| !schema[key].is_null());
            arguments.extend(PLAN.own_arguments.get(&name).cloned().unwrap_or_default());
            calls.push(Call {
                name,
                line: line.into(),
                tool_arguments: Some(arguments.into()),
                only_reads: tool["annotations"]["readOnlyHint"] == true,
                ..Call::default()
            });
        }
    }
    assert!(calls.iter().any(|call| call.name == "mcp remember"));
    drive(calls.iter().map(|call| call.name.clone()).collect(), &calls);
}

//! Past sessions: reading and searching 1 GB of transcripts, and what 2,000 digests cost everything else.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::Result;
use crate::agents::{self, Case};
use crate::corpus::Author;
use crate::measure::{Probe, compare, memory, peak_mb};
use crate::process::RG;
use crate::report::Row;
use crate::scenarios::few;
use crate::store::Store;

const SESSIONS: usize = 2_000;
const PROJECTS: usize = 20;
/// The turns and tool calls that give a transcript 500 KB, of which the conversation is 3%, much as in real
/// ones.
const TURNS: usize = 6;
const CALLS: usize = 24;

pub fn sessions(store: &Store, runs: usize) -> Result<Vec<Row>> {
    let (without, without_code) = agents::with_triggers(&store.copy_to_new_home()?, "hooks")?;
    let (with, code) = agents::with_triggers(&store.copy_to_new_home()?, "hooks")?;
    let transcripts = with.home().join(".claude/projects");
    write_transcripts(&transcripts, &code)?;
    with.memrepo(&["config", "set", "sessions.keep", "true"])?;
    with.settle()?;
    let rg = || {
        Probe::new("`rg -ilw`", |_| {
            with.run(
                RG.program,
                &["-ilw", "session42", &transcripts.to_string_lossy()],
            )?
            .printed("s42.jsonl")
        })
    };
    let start_over = || drop(fs::remove_dir_all(with.home().join(".local/share/memrepo")));
    let search = ["recall", "session42 deploy timeout", "--from", "sessions"];
    let first = Probe::new("First read of 2,000 transcripts", |_| {
        start_over();
        with.memrepo(&search)?.printed("session42")
    });
    let mut rows = vec![compare(few(runs), first, rg(), Some(40.0))?];
    rows.push(memory(
        1,
        "Peak memory: first read of transcripts",
        200.0,
        || {
            start_over();
            let (read, mb) = peak_mb(&with, &search)?;
            read.printed("session42").map(|_| mb)
        },
    )?);
    with.settle()?;
    let again = Probe::new("`recall --from sessions`", |_| {
        with.memrepo(&search)?.printed("session42")
    });
    rows.push(compare(runs, again, rg(), Some(1.0))?);
    let recall = |label, store| {
        Probe::new(label, move |_| {
            Store::memrepo(store, &["recall", "needle42"])?.printed(&store.slugs[42])
        })
    };
    rows.push(compare(
        runs,
        recall("`recall`, with 2,000 sessions kept", &with),
        recall("With none", &without),
        Some(1.2),
    )?);
    for (mut case, plain) in agents::cases(&code)
        .into_iter()
        .zip(agents::cases(&without_code))
    {
        if case.hook == "session-start" {
            case.expected = &["The last session here"];
        }
        rows.push(compare(
            runs,
            case.probe(&with),
            Case {
                label: "With no sessions",
                ..plain
            }
            .probe(&without),
            Some(1.2),
        )?);
    }
    Ok(rows)
}

/// Writes Claude Code's transcripts, one every four hours up to yesterday. The sessions of the first project
/// have `code` as their folder.
fn write_transcripts(folder: &Path, code: &Path) -> Result<()> {
    let mut author = Author::new();
    let outputs: Vec<_> = (0..200).map(|_| author.sentence(130..=170)).collect();
    for number in 0..SESSIONS {
        let project = folder.join(format!("project{}", number % PROJECTS));
        fs::create_dir_all(&project)?;
        let mut file = BufWriter::new(fs::File::create(project.join(format!("s{number}.jsonl")))?);
        let cwd = if number % PROJECTS == 0 {
            code
        } else {
            &project
        };
        let mut time = Utc::now() - TimeDelta::hours(24 + 4 * (SESSIONS - number) as i64);
        let mut write = |role: &str, part: Value, result: &str| {
            time += TimeDelta::seconds(5);
            let record = json!({
                "isSidechain": false, "userType": "external", "cwd": cwd, "sessionId": format!("s{number}"), "version": "2.1.358",
                "type": role, "uuid": format!("{number:08}-{time}"), "timestamp": time.to_rfc3339(),
                "message": {"role": role, "content": [part], "usage": {"input_tokens": 10, "output_tokens": 20}}, "toolUseResult": result,
            });
            writeln!(file, "{record}")
        };
        let text = |words: String| json!({"type": "text", "text": words});
        for turn in 0..TURNS {
            write(
                "user",
                text(format!("{} session{number}", author.sentence(10..=40))),
                "",
            )?;
            for call in 0..CALLS {
                let (id, output) = (
                    format!("{turn}-{call}"),
                    &outputs[(number + turn * CALLS + call) % outputs.len()],
                );
                let (name, input) = match call % 3 {
                    0 => (
                        "Edit",
                        json!({"file_path": cwd.join(format!("src/part{}.rs", call % 9)), "new_string": output}),
                    ),
                    1 => ("Bash", json!({"command": format!("make target{call}")})),
                    _ => ("Read", json!({"file_path": cwd.join("README.md")})),
                };
                write(
                    "assistant",
                    json!({"type": "tool_use", "id": id, "name": name, "input": input}),
                    "",
                )?;
                write(
                    "user",
                    json!({"type": "tool_result", "tool_use_id": id, "content": output}),
                    output,
                )?;
            }
            write("assistant", text(author.sentence(200..=400)), "")?;
        }
        file.flush()?;
    }
    Ok(())
}

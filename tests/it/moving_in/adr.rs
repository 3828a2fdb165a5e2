//! `import adr`: MADR and Nygard records become decisions.

use super::*;

const IMPORT: &str = "import adr adr";

pub fn source(w: &World, texts: &[&str]) -> &'static str {
    for (n, words) in texts.iter().enumerate() {
        let record = nygard(&format!("Item {n}"), "Accepted") + words;
        put(w, &format!("old/000{n}-item.md"), record);
    }
    "import adr old"
}

fn nygard(title: &str, status: &str) -> String {
    format!(
        "# {title}\n\nDate: 2024-05-01\n\n## Status\n\n{status}\n\n\
         ## Context\n\nJobs were lost.\n\n## Decision\n\nWe will switch.\n\n## Consequences\n\n"
    )
}

fn imported(records: &[(&str, &str)]) -> World {
    let w = World::new();
    for (name, record) in records {
        put(&w, &format!("adr/{name}"), record);
    }
    committed(&w, IMPORT);
    w
}

fn status(decision: &Value) -> String {
    text(&decision["status"]).to_lowercase()
}

#[test]
fn a_nygard_record_becomes_a_decision_with_its_whole_text() {
    let record = nygard("1. Queue the jobs", "Accepted") + "One more service.";
    for record in [record.clone(), record.replace('\n', "\r\n")] {
        let w = imported(&[("0001-queue-the-jobs.md", &record)]);
        let decision = holding(&w, &record.replace("\r\n", "\n"));
        let expected = json!({ "kind": "decision", "domain": "decisions", "occurred": "2024-05-01",
            "why": "Jobs were lost.",
        });
        assert_fields(&decision, expected);
        assert!(
            text(&decision["title"]).ends_with("Queue the jobs"),
            "{decision}"
        );
        assert_eq!(status(&decision), "accepted");
        assert_eq!(w.slugs("decision search lost"), [slug(&decision)]);
    }
}

#[test]
fn a_madr_record_gives_its_status_and_date_in_front_matter_or_in_a_list() {
    let sections = "## Context and Problem Statement\n\nJobs were lost.\n\n\
        ## Decision Outcome\n\nChosen option: \"Queue\", because it retries.\n\n\
        ## Pros and Cons of the Options\n\nMany.";
    for head in [
        "---\nstatus: on hold\ndate: 2024-05-01\n---\n# Queue: yes #1",
        "---\nstatus: \"on hold\"\ndate: \"2024-05-01\"\n---\n\n# Queue: yes #1",
        "# Queue: yes #1\n\n* Status: on hold\n* Date: 2024-05-01",
        "# Queue: yes #1\n\n- **Status:** on hold\n- **Date:** 2024-05-01",
    ] {
        let w = imported(&[("0001-queue.md", &format!("{head}\n\n{sections}\n"))]);
        let expected = json!({
            "kind": "decision", "title": "Queue: yes #1", "status": "on hold",
            "occurred": "2024-05-01", "why": "Chosen option: \"Queue\", because it retries.",
        });
        assert_fields(&holding(&w, sections), expected);
    }
}

#[test]
fn the_rationale_comes_from_the_rationale_else_the_outcome_else_the_context() {
    let context = "## Context\n\nFrom the context.\n\n";
    let outcome = "## Decision Outcome\n\nFrom the outcome.\n\n";
    let rationale = "## Rationale\n\nFrom the rationale.\n\nIn two parts.\n\n";
    for (sections, why) in [
        (
            [context, outcome, rationale],
            "From the rationale.\n\nIn two parts.",
        ),
        ([context, outcome, ""], "From the outcome."),
        ([context, outcome, "## Rationale\n\n"], "From the outcome."),
        ([context, "", ""], "From the context."),
    ] {
        let record = format!("# Queue\n\n{}## Links\n\nNone.\n", sections.concat());
        let w = imported(&[("0001-queue.md", &record)]);
        assert_fields(&holding(&w, "Queue"), json!({"why": why}));
    }
}

#[test]
fn an_example_in_a_code_block_is_not_the_records_own_status_date_or_rationale() {
    let record = "# Queue\n\n## Context\n\nJobs were lost.\n\n## Examples\n\n```markdown\n\
        Date: 2020-01-01\n* Status: rejected\n\n## Status\n\nRejected\n\n## Rationale\n\nSample\n```\n";
    let w = imported(&[("0001-queue.md", record)]);
    let expected = json!({"status": null, "occurred": null, "why": "Jobs were lost."});
    assert_fields(&holding(&w, "Queue"), expected);
}

#[test]
fn the_successor_supersedes_whichever_record_says_so() {
    let by = "Superseded by [2. Queue](0002-queue.md)";
    let of = "Accepted\n\nSupersedes [1. Cron](0001-cron.md)";
    let madr =
        "---\nstatus: superseded by ADR-0002\n---\n# 1. Cron\n\n## Context\n\nIt was there.\n";
    for (old, new) in [
        (nygard("1. Cron", by), "Accepted"),
        (nygard("1. Cron", "Accepted"), of),
        (nygard("1. Cron", by), of),
        (madr.into(), "Accepted"),
    ] {
        let w = imported(&[
            ("0001-cron.md", &old),
            ("0002-queue.md", &nygard("2. Queue", new)),
        ]);
        let [old, new] = ["# 1. Cron", "# 2. Queue"].map(|title| holding(&w, title));
        let supersedes = |decision| {
            let mut found = edges(decision);
            found.retain(|edge| edge.starts_with("supersedes"));
            found
        };
        assert_eq!(supersedes(&new), [edge("supersedes", &old)]);
        assert_eq!(supersedes(&old), NONE);
        assert_eq!(old["superseded_by"], json!([slug(&new)]));
        assert!(status(&new).starts_with("accepted"), "{new}");
        idle(&w, IMPORT);
    }
}

#[test]
fn a_successor_that_is_missing_does_not_stop_a_record() {
    let record = nygard("Cron", "Superseded by [Queue](0009-gone.md)");
    let w = imported(&[("0001-cron.md", &record)]);
    assert!(status(&holding(&w, "Cron")).starts_with("superseded"));
}

#[test]
fn records_in_subfolders_come_in_and_indexes_readmes_and_templates_do_not() {
    let w = World::new();
    let others = [
        "index.md",
        "README.md",
        "template.md",
        "adr-template.md",
        "0000-template.md",
    ];
    let records = [
        "0001-index-the-orders.md",
        "ui/0001-use-a-template-engine.md",
    ];
    for name in others.iter().chain(&records) {
        put(&w, &format!("adr/{name}"), nygard(name, "Accepted"));
    }
    let report = committed(&w, IMPORT);
    others.iter().for_each(|name| assert_skipped(&report, name));
    for name in records {
        assert_eq!(holding(&w, name)["domain"], "decisions");
    }
    assert_eq!(memories(&w).len(), records.len());
}

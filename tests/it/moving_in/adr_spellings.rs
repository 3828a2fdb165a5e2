//! `import adr` on the many ways in which teams write status, date and supersession.

use super::*;
use crate::vaults::as_saved;

/// Imports each set of records from a folder of its own, and gives its decisions in order.
fn imported<const N: usize>(sets: &[[Vec<u8>; N]]) -> Vec<[Value; N]> {
    let w = World::new();
    let path = |set: usize, at: usize| format!("set{set}/ADR-0{}-item.md", 24 + at);
    for (set, records) in sets.iter().enumerate() {
        records
            .iter()
            .enumerate()
            .for_each(|(at, record)| drop(put(&w, &format!("adr/{}", path(set, at)), record)));
    }
    committed(&w, "import adr adr");
    let all = memories(&w);
    let find = |path: String| {
        all.iter()
            .find(|memory| memory["path"] == format!("decisions/{path}"))
            .expect(&path)
            .clone()
    };
    (0..sets.len())
        .map(|set| std::array::from_fn(|at| find(path(set, at))))
        .collect()
}

#[test]
fn status_and_date_are_read_in_any_usual_layout_however_the_file_is_saved() {
    let heads = [
        "**Status**: Accepted\n**Date**: 4 May 2021",
        "**Status:**\u{A0}Accepted\u{A0}\n\n**Date:**\u{A0}May\u{A0}4th,\u{A0}2021",
        "> STATUS: ✅ **Accepted**  \n> DATE: 2021\u{2011}05\u{2011}04 (amended 2022-01-01)",
        "Status: `Accepted` | Date: 2021/05/04 | Owner: Ops",
        "- __Status__ — Accepted.\n- _Decision date_: 2021-05-04",
        "| Field | Value |\n|---|---|\n| **Status** | Accepted |\n| Date | 2021-05-04 |",
        "| Status | Accepted |\n|---|---|\n| Date | 2021-05-04 |",
        "| Status | Date | Owner |\n|---|---|---|\n| Accepted | 2021-05-04 | Ops |",
        "## Status: Accepted\n\n## Date\n\n2021-05-04",
        "## 📌 Status\n\n<!-- Proposed | Rejected -->\n~~Proposed~~ **Accepted**\n\nDate: 2021-05-04",
        "Status\n------\n\n- Accepted\n\n**Date**\n2021-05-04",
        "## Status\n\n- [ ] Proposed\n- [x] Accepted\n\n## 2. Date\n\nDecided on 2021-05-04.",
    ];
    let saved = heads.map(|head| {
        let record = format!("# ADR-024: Queue\n\n{head}\n\n## Context\n\nJobs were lost.\n");
        as_saved(&record)
            .into_iter()
            .chain([record.replace('\n', "\r").into()])
            .map(|bytes| [bytes])
    });
    for [decision] in imported(&saved.into_iter().flatten().collect::<Vec<_>>()) {
        let expected = json!({"title": "Queue", "status": "Accepted", "created": "2021-05-04", "why": "Jobs were lost."});
        assert_fields(&decision, expected);
    }
}

#[test]
fn only_a_claim_that_leaves_no_doubt_retires_a_record() {
    // Each case has what record 26 says, what record 24 says, and what becomes of records 24 and 25.
    let cases = [
        (
            "Status: Accepted (supersedes ADR-024, ADR-025)",
            "",
            "retired retired",
        ),
        (
            "**Supersedes:** ADR-24 (Cron) and ADR\u{A0}25",
            "",
            "retired retired",
        ),
        (
            "## Supersedes\n\n- [Cron](ADR-024-item.md)\n- [[ADR-025-item]]",
            "",
            "retired retired",
        ),
        (
            "| Status | Accepted |\n|---|---|\n| Supercedes | 0024, 0025 |",
            "",
            "retired retired",
        ),
        (
            "It was slow. This decision replaces ADR-024: Use cron for jobs.",
            "",
            "retired alone",
        ),
        (
            "Status: Accepted. Supersedes ADR-024; partially supersedes ADR-025",
            "",
            "retired linked",
        ),
        (
            "Supersedes: ADR-024 (see also ADR-025)",
            "",
            "retired linked",
        ),
        (
            "",
            "Status: Superseded by ADR-026 after the outage",
            "retired alone",
        ),
        (
            "",
            "Status: Deprecated\nReplaced by: [ADR-026](ADR-026-item.md)",
            "retired alone",
        ),
        ("Supersedes: None (extends ADR-024)", "", "linked alone"),
        (
            "",
            "Status: Superseded on 2024-05-01 by ADR-026",
            "retired alone",
        ),
        (
            "",
            "Status: Accepted (storage layout superseded by ADR-026)",
            "linked alone",
        ),
        (
            "",
            "Status: Accepted; §3 superseded by ADR-026",
            "linked alone",
        ),
        ("Supersedes: ADR-024 (the retry policy)", "", "linked alone"),
        ("Supersedes: ADR-024（上限に限る）", "", "linked alone"),
        (
            "Supersedes: ADR-024\n  for the mobile client",
            "",
            "linked alone",
        ),
        ("Supersedes: ADR-024, Decision 25", "", "linked alone"),
        ("Supersedes: #24", "", "alone alone"),
        (
            "Status: Under review\nSupersedes: ADR-024",
            "",
            "linked alone",
        ),
        (
            "## Options\n\n### B\n\n- Replaces ADR-024",
            "",
            "alone alone",
        ),
        ("Supersedes: N/A", "", "alone alone"),
        (
            "Supersedes the retry section of ADR-024",
            "",
            "linked alone",
        ),
        (
            "Supersedes: ADR-024 (retry policy only)",
            "",
            "linked alone",
        ),
        ("Supersedes ADR-024's retry policy", "", "linked alone"),
        ("Status: Proposed\nSupersedes: ADR-024", "", "linked alone"),
        (
            "Status: Accepted, does not replace or supersede ADR-024",
            "",
            "alone alone",
        ),
        (
            "Supersedes: ADR-024",
            "Status: Partially superseded by ADR-026",
            "linked alone",
        ),
        ("", "Status: Superseded in part by ADR-026", "linked alone"),
        (
            "",
            "Status: Superseded by ADR-026 for the command line",
            "linked alone",
        ),
        (
            "The vendor's ADR-9 supersedes ADR-024.\n\nReplaces 25 servers.",
            "",
            "alone alone",
        ),
        (
            "Supersedes [ADR-024](https://other.invalid/adr/24-auth)",
            "",
            "linked alone",
        ),
    ];
    let sets = cases.map(|(new, old, _)| {
        [("Use cron for jobs", old), ("Poll", ""), ("Queue", new)].map(|(title, head)| {
            format!("# {title}\n\n{head}\n\n## Context\n\nJobs.\n").into_bytes()
        })
    });
    for ([first, second, new], case) in imported(&sets).iter().zip(cases) {
        let outcome = |old: &Value| match () {
            _ if !old["superseded_by"].is_null() => "retired",
            _ if edges(new).contains(&edge("connects_to", old)) => "linked",
            _ => "alone",
        };
        assert_eq!(
            format!("{} {}", outcome(first), outcome(second)),
            case.2,
            "{case:?}"
        );
    }
}

#[test]
fn records_of_a_repository_belong_to_it_and_go_by_their_numbers() {
    let w = World::new();
    let root = repository(&w, "team/shop");
    put(
        &w,
        "team/shop/docs/adr/0042-queue.md",
        "# 42. Queue\n\nStatus: Superseded by ADR-43 for the web\nDate: 04/05/2021\n",
    );
    put(&w, "team/shop/docs/adr/0043-push.md", "# 43. Push\n");
    commit_all(&w, &root);
    w.ok("import adr team/shop/docs/adr").prints("04/05/2021");
    for name in ["ADR-042", "adr-42", "ADR-0042"] {
        assert_fields(
            &show(&w, name),
            json!({"title": "Queue", "domain": "shop", "created": "2019-06-01T12:00:00Z"}),
        );
    }
    crate::agents::Agent::new(&w)
        .inside(&root)
        .start()
        .says(&["shop.0042-queue"]);
    assert_eq!(
        show(&w, "shop.shop")["repos"],
        json!(["example.invalid/team/shop"])
    );
}

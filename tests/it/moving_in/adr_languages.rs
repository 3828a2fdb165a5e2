//! `import adr` on records in other languages, and on what cannot be read.

use super::*;

/// Imports the records, and returns the report and the decisions, sorted by slug.
fn imported(records: &[&str]) -> (Value, Vec<Value>) {
    let w = World::new();
    for (number, record) in (1..).zip(records) {
        put(&w, &format!("adr/{number:04}-a.md"), record);
    }
    let report = committed(&w, "import adr adr");
    let mut decisions = memories(&w);
    decisions.sort_by_key(|decision| slug(decision).to_owned());
    (report, decisions)
}

#[test]
fn a_status_and_a_date_are_read_in_other_languages_and_among_signs() {
    let cases = [
        ("日付: 2024年3月14日\n\n## ステータス\n\n廃止", "deprecated"),
        (
            "Datum: 14. März 2024\n\n## Status\n\nAngenommen",
            "accepted",
        ),
        ("* Statut : accepté\n* Date : 14 mars 2024", "accepted"),
        (
            "**Fecha:** 14 de marzo de 2024\n\n**Estado:** Rechazada",
            "rejected",
        ),
        ("Дата: 14 марта 2024 г.\n\n## Статус\n\nПринято", "accepted"),
        ("- 상태: 승인됨\n- 날짜: 2024년 3월 14일", "accepted"),
        ("날짜: 2024. 3. 14.\n상태: 채택", "accepted"),
        ("日期：2024 年 3 月 14 日\n\n## 状态\n\n已接受", "accepted"),
        ("## Status\n\n✅ Accepted (2024-03-14)", "Accepted"),
        (
            "## Status\n\n:white_check_mark: **Accepted** on March 14, 2024",
            "Accepted",
        ),
        ("## Status\n\n[ACCEPTED] – 2024-03-14", "ACCEPTED"),
        (
            "Date: 2024-03-14\n\n## Options\n\nNone.\n\n### Status: ACCEPTED",
            "ACCEPTED",
        ),
        ("Date: 2024-03-14\n\n## Status\n\n### Accepted", "Accepted"),
    ];
    let records = cases.map(|(head, _)| format!("# Queue\n\n{head}\n"));
    let (report, decisions) = imported(&records.each_ref().map(String::as_str));
    assert_eq!(
        (decisions.len(), &report["not_understood"]),
        (cases.len(), &json!([]))
    );
    for (decision, (_, status)) in decisions.iter().zip(cases) {
        assert_fields(decision, json!({"status": status, "created": "2024-03-14"}));
    }
}

#[test]
fn a_record_is_superseded_in_its_own_language() {
    // What the first record says, what the second says, and how the second then relates to the first.
    let cases = [
        (
            "Status: Ersetzt durch ADR-0002",
            "Status: Angenommen",
            "supersedes",
        ),
        (
            "Status: Angenommen",
            "Status: Ersetzt ADR-0001",
            "supersedes",
        ),
        (
            "Status: Angenommen",
            "- Status: Angenommen\n- Ersetzt: ADR-0001",
            "supersedes",
        ),
        (
            "Statut : Remplacé par l'ADR 0002",
            "Statut : Accepté",
            "supersedes",
        ),
        (
            "Estado: Aceptada",
            "Estado: Aceptada. Sustituye a ADR-0001",
            "supersedes",
        ),
        ("状态：已被 ADR-0002 取代", "状态：已接受", "supersedes"),
        (
            "ステータス: 承認済み",
            "ステータス: 承認済み（ADR-0001 を置き換える）",
            "supersedes",
        ),
        (
            "Status: Ersetzt durch ADR-0002 (teilweise)",
            "Status: Angenommen",
            "connects_to",
        ),
    ];
    for (first, second, relation) in cases {
        let (_, decisions) = imported(&[
            &format!("# MySQL\n\n{first}\n"),
            &format!("# Postgres\n\n{second}\n"),
        ]);
        assert_eq!(
            edges(&decisions[1]),
            [edge(relation, &decisions[0])],
            "{first} {second}"
        );
    }
}

#[test]
fn what_cannot_be_read_is_reported_and_an_empty_file_is_no_decision() {
    let (report, decisions) = imported(&[
        "# Jono\n\nPäivä: 14. maaliskuuta 2024\n\nTila: hyväksytty\n",
        "# Queue\n\nDate: 2024-03-14\n\nステータス: 承認待ち\n",
        "\n",
    ]);
    let expected = [
        "0001-a.md: no status",
        "0001-a.md: no date",
        "0002-a.md: the status \"承認待ち\"",
    ];
    let unclear = items(&report["not_understood"]);
    assert!(
        unclear.len() == 3
            && unclear
                .iter()
                .zip(expected)
                .all(|(line, start)| text(line).starts_with(start)),
        "{unclear:?}"
    );
    assert_fields(&decisions[0], json!({"status": null, "occurred": null}));
    assert_skipped(&report, "0003-a.md");
}

#[test]
fn a_status_that_only_resembles_a_known_one_is_reported_and_retires_nothing() {
    let heads = [
        "Status: Nicht ersetzt durch ADR-0002",
        "ステータス: 採用見送り",
        "상태: 승인 대기",
    ];
    let records = heads.map(|head| format!("# Queue\n\nDate: 2024-03-14\n\n{head}\n"));
    let (report, decisions) = imported(&records.each_ref().map(String::as_str));
    assert_eq!(items(&report["not_understood"]).len(), 3, "{report:#}");
    assert!(decisions.iter().all(|decision| edges(decision).is_empty()));
    let (report, _) = imported(&["---\nstatus: accepted\ndate: soon\n---\n# Queue\n"]);
    assert!(
        text(&report["not_understood"][0]).contains("no date"),
        "{report:#}"
    );
}

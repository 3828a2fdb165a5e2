//! The merge rules, each by `sync` in both orders and by a plain pull.

use serde_json::{Value, json};

use super::*;
use crate::world::{column, sorted};

/// Merges one memory per row of base, one side and the other. Row N gets the slug `ops.nN`.
fn merge_rows(rows: &[[&str; 3]], file: impl Fn(&str, &str) -> String) -> Merged {
    let write = |w: &World, side: usize| {
        for (n, row) in rows.iter().enumerate() {
            let slug = format!("ops.n{n}");
            w.write(&path_of(&slug), file(&slug, row[side]));
        }
    };
    let merged = merge(|w| write(w, 0), |w| write(w, 1), |w| write(w, 2));
    assert!(merged.pulled, "the driver should have merged these");
    merged
}

fn merge_fields(rows: &[[&str; 3]]) -> Merged {
    merge_rows(rows, |slug, fields| note(slug, fields, "Body\n"))
}

fn merge_bodies(rows: &[[&str; 3]]) -> Merged {
    merge_rows(rows, |slug, body| note(slug, "", body))
}

impl Merged {
    fn row(&self, n: usize) -> Value {
        self.w.json(&format!("show ops.n{n}"))
    }

    #[track_caller]
    fn without_conflict(self) -> Self {
        assert_eq!(self.report["conflicts"], json!([]));
        self
    }
}

fn edge(rel: &str, to: &str) -> String {
    format!("  - rel: {rel}\n    to: \"[[{to}]]\"\n")
}

#[test]
fn a_field_changed_on_one_side_takes_that_side() {
    let m = merge_fields(&[
        [
            "title: Old\nwhy: Old\n",
            "title: New\nwhy: Old\n",
            "title: Old\nwhy: Newer\n",
        ],
        [
            "title: Old\nwhy: Old\n",
            "title: Old\n",
            "title: New\nwhy: Old\n",
        ],
        ["", "owner: platform\n", "status: 1.10\n"],
        ["why: Old\n", "why: Same\n", "why: Same\nstatus: open\n"],
    ])
    .without_conflict();
    for (n, key, value) in [
        (0, "title", json!("New")),
        (0, "why", json!("Newer")),
        (1, "title", json!("New")),
        (1, "why", json!(null)),
        (2, "owner", json!("platform")),
        (2, "status", json!("1.10")),
        (3, "why", json!("Same")),
    ] {
        assert_eq!(m.row(n)[key], value, "{key} of row {n}");
    }
}

#[test]
fn a_merge_keeps_comments_key_order_and_quoting() {
    let base = "# Checked in March\nzone:   'eu'  # for now\nwhy: Old\ntitle: Old\n";
    let one = base.replace("why: Old", "why: New");
    let other = base.replace("title: Old", "title: New");
    let m = merge_fields(&[[base, &one, &other]]);
    let expected = note("ops.n0", &base.replace("Old", "New"), "Body\n");
    assert_eq!(m.w.read("ops/ops.n0.md"), expected);
}

#[test]
fn additions_to_and_removals_from_a_list_both_hold() {
    let m = merge_fields(&[
        [
            "tags: [a, b, c]\n",
            "tags: [b, c, d]\n",
            "tags: [a, b, e]\n",
        ],
        ["", "tags: [a, b]\n", "tags: [b, c]\n"],
        ["tags: [a]\n", "", "tags: [a, b]\n"],
        ["tags: a, b\n", "tags:\n  - a\n  - b\n  - c\n", "tags: b\n"],
    ])
    .without_conflict();
    for (n, expected) in ["b d e", "a b c", "b", "b c"].into_iter().enumerate() {
        let row = m.row(n);
        let mut tags = strings(&row["tags"]);
        tags.sort();
        assert_eq!(tags.join(" "), expected, "row {n}");
    }
}

#[test]
fn an_edge_is_known_by_its_relation_and_target() {
    let edges = |items: &[&str]| format!("edges:\n{}", items.concat());
    let [p, q, r] = ["ops.p", "ops.q", "ops.r"].map(|to| edge("depends_on", to));
    let bare = "  - rel: depends_on\n    to: ops.p\n";
    let m = merge_fields(&[
        [&edges(&[&p]), &edges(&[&q]), &edges(&[&p, &r])],
        ["", &edges(&[&p]), &edges(&[bare, &edge("led_to", "ops.p")])],
        [
            &edges(&[&p]),
            &edges(&[&p, "    because: Shared queue\n"]),
            &edges(&[&p, &q]),
        ],
    ])
    .without_conflict();
    assert_eq!(sorted(column(&m.row(0)["edges"], "to")), ["ops.q", "ops.r"]);
    assert_eq!(m.w.read("ops/ops.n1.md").matches("rel:").count(), 2);
    assert_eq!(m.w.read("ops/ops.n2.md").matches("rel:").count(), 2);
    assert_holds(&m.w, &["Shared queue"]);
}

#[test]
fn two_reasons_for_one_edge_are_both_kept() {
    let because = |why| format!("edges:\n{}    because: {why}\n", edge("led_to", "ops.p"));
    let m = merge_fields(&[[&because("Old"), &because("Otter"), &because("Puffin")]]);
    assert_eq!(column(&m.row(0)["edges"], "to"), ["ops.p"]);
    assert_holds(&m.w, &["Otter", "Puffin"]);
}

#[test]
fn mentions_from_two_machines_add_up() {
    let mention =
        |context| format!("mentions:\n  - at: 2026-03-01T00:00:00Z\n    context: {context}\n");
    let m = merge_fields(&[["", &mention("review"), &mention("standup")]]).without_conflict();
    let contexts = sorted(column(&m.row(0)["mentions"], "context"));
    assert_eq!(contexts, ["review", "standup"]);
}

#[test]
fn the_later_updated_and_the_earlier_created_win() {
    let dates = |created, updated| format!("created: {created}\nupdated: {updated}\n");
    let base = dates("2026-01-05T00:00:00Z", "2026-01-05T00:00:00Z");
    let m = merge_fields(&[
        [
            &base,
            &dates("2026-01-03T00:00:00Z", "2026-02-01T00:00:00Z"),
            &dates("2026-01-04T00:00:00Z", "2026-03-01T00:00:00Z"),
        ],
        // As text, these would sort the other way round.
        [
            &base,
            &dates("2026-01-03T00:00:00Z", "2026-03-01T00:00:00Z"),
            &dates("2026-01-02T23:00:00-05:00", "2026-03-01T02:00:00+09:00"),
        ],
    ])
    .without_conflict();
    for row in [m.row(0), m.row(1)] {
        assert_eq!(row["created"], "2026-01-03T00:00:00Z");
        assert_eq!(row["updated"], "2026-03-01T00:00:00Z");
    }
}

#[test]
fn a_body_is_merged_line_by_line_whatever_the_line_ends() {
    let base = "One\nTwo\nThree\nFour\nFive\n";
    let first = base.replace("One", "First");
    let last = base.replace("Five", "Last");
    let m = merge_bodies(&[
        [base, &first, &last],
        [base, &first.replace('\n', "\r\n"), &last],
        [base, &first, last.trim_end()],
        [base, &first, &first.replace("Five", "Last")],
    ])
    .without_conflict();
    for n in 0..4 {
        let row = m.row(n);
        let lines: Vec<_> = text(&row["body"]).lines().collect();
        assert_eq!(lines, ["First", "Two", "Three", "Four", "Last"], "row {n}");
    }
}

#[test]
fn text_added_by_both_sides_at_one_place_is_kept_from_both() {
    let m = merge_bodies(&[
        ["Top\n", "Top\nOtter\n", "Top\nPuffin\n"],
        ["Top\n", "Otter\nTop\n", "Puffin\nTop\n"],
        ["Top\nEnd\n", "Top\nOtter\nEnd\n", "Top\nPuffin\nEnd\n"],
        ["Top", "Top\nOtter", "Top\nPuffin"],
        ["", "Top\nOtter\n", "Puffin\n"],
    ])
    .without_conflict();
    for n in 0..5 {
        let row = m.row(n);
        for word in ["Top", "Otter", "Puffin"] {
            let found = text(&row["body"]).lines().filter(|line| *line == word);
            assert_eq!(found.count(), 1, "{word} in {row}");
        }
    }
}

#[test]
fn a_memory_keeps_its_encoding_through_a_merge() {
    let utf16 = |text: &str| -> Vec<u8> {
        let units = "\u{feff}".encode_utf16().chain(text.encode_utf16());
        units.flat_map(u16::to_le_bytes).collect()
    };
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let write = |w: &World, why: &str, body: &str| {
        w.write(X, utf16(&note("ops.x", why, body)));
        w.write(Y, windows(&note("ops.y", why, body)));
    };
    let m = merge(
        |w| write(w, "why: Old\n", "Old\n"),
        |w| write(w, "why: Café\n", "Old\n"),
        |w| write(w, "why: Old\n", "New\n"),
    );
    assert_eq!(m.w.bytes(X), utf16(&note("ops.x", "why: Café\n", "New\n")));
    assert_eq!(
        m.w.bytes(Y),
        windows(&note("ops.y", "why: Café\n", "New\n"))
    );
}

#[test]
fn a_field_changed_differently_shows_the_later_side_and_keeps_the_other() {
    let why = |why, updated| format!("why: {why}\n{updated}");
    let m = merge_fields(&[
        ["why: Old\n", &why("Otter", EARLY), &why("Puffin", LATE)],
        ["why: Old\n", &why("Otter", LATE), &why("Puffin", EARLY)],
        ["why: Old\n", &why("Otter", LATE), &why("Puffin", LATE)],
    ]);
    assert_eq!(m.report["conflicts"], json!(["ops.n0", "ops.n1", "ops.n2"]));
    for (n, shown, other) in [(0, "Puffin", "Otter"), (1, "Otter", "Puffin")] {
        let row = m.row(n);
        assert_eq!(row["why"], shown);
        assert_eq!(row["conflicts"], json!([{"field": "why", "other": other}]));
    }
    let tie = m.row(2);
    let mut both = [text(&tie["why"]), text(&tie["conflicts"][0]["other"])];
    both.sort();
    assert_eq!(both, ["Otter", "Puffin"]);
}

#[test]
fn a_field_removed_later_keeps_the_text_that_the_other_side_gave_it() {
    let m = merge_fields(&[["why: Old\n", LATE, &format!("why: Otter\n{EARLY}")]]);
    assert_holds(&m.w, &["Otter"]);
}

#[test]
fn the_same_lines_changed_differently_keep_the_whole_other_body() {
    let m = merge(
        |w| put(w, "ops.x", "", "Top\n\nMiddle\n\nEnd\n"),
        |w| put(w, "ops.x", EARLY, "Summit\n\nOtter\n\nEnd\n"),
        |w| put(w, "ops.x", LATE, "Top\n\nPuffin\n\nFoot\n"),
    );
    let x = m.w.json("show ops.x");
    assert_eq!(text(&x["body"]), "Summit\n\nPuffin\n\nFoot");
    assert_eq!(column(&x["conflicts"], "field"), ["body"]);
    assert_eq!(
        column(&x["conflicts"], "other"),
        ["Summit\n\nOtter\n\nFoot"]
    );
}

#[test]
fn a_move_and_an_edit_both_hold() {
    let m = merge(
        x_and_y,
        |w| {
            w.rename(X, "web/ops.x.md");
            w.rename(Y, "ops/birds/renamed.md");
        },
        |w| [X, Y].iter().for_each(|path| w.append(path, "Otter\n")),
    )
    .without_conflict();
    assert_eq!(m.w.slugs("list").len(), 2);
    assert!(m.w.read("web/ops.x.md").ends_with("Walrus\nOtter\n"));
    assert!(m.w.read("ops/birds/renamed.md").ends_with("Heron\nOtter\n"));
}

#[test]
fn moves_to_two_domains_are_a_conflict_of_the_domain() {
    let move_to = |w: &World, path, updated| {
        w.remove(X);
        w.write(path, note("ops.x", updated, "Walrus\n"));
    };
    let m = merge(
        x_and_y,
        |w| move_to(w, "web/ops.x.md", LATE),
        |w| move_to(w, "data/ops.x.md", EARLY),
    );
    let x = m.w.json("show ops.x");
    assert_eq!(x["path"], "web/ops.x.md");
    assert_eq!(
        x["conflicts"],
        json!([{"field": "domain", "other": "data"}])
    );
    assert_eq!(m.w.slugs("list").len(), 2);
}

#[test]
fn a_memory_deleted_on_one_side_stays_if_the_other_edited_or_moved_it() {
    let m = merge(
        x_and_y,
        |w| [X, Y].iter().for_each(|path| w.remove(path)),
        |w| {
            w.append(X, "Otter\n");
            w.rename(Y, "web/ops.y.md");
        },
    );
    assert_eq!(m.w.read(X), note("ops.x", "", "Walrus\nOtter\n"));
    assert_eq!(m.w.json("show ops.y")["domain"], "web");
    let notes = strings(&m.report["notes"]).concat();
    assert!(
        notes.contains("ops.x") && notes.contains("ops.y"),
        "{notes}"
    );
}

#[test]
fn a_deletion_holds_if_the_other_side_left_the_memory_alone_or_deleted_it_too() {
    let m = merge(
        x_and_y,
        |w| [X, Y].iter().for_each(|path| w.remove(path)),
        |w| {
            w.remove(X);
            put(w, "ops.z", "why: Unrelated to both\n", "Otter\n");
        },
    );
    assert_eq!(m.w.slugs("list"), ["ops.z"]);
}

#[test]
fn the_same_text_created_on_both_sides_is_one_memory() {
    let learn = |w: &World, tags, now| {
        let learn = w.cmd("learn 'Deploys freeze' --domain ops --tags");
        learn.arg(tags).env("MEMREPO_NOW", now).ok();
    };
    let m = merge(
        |_| (),
        |w| {
            learn(w, "a", "2026-03-01T00:00:00Z");
            w.write("one.txt", "One\n");
        },
        |w| {
            learn(w, "b", "2026-02-01T00:00:00Z");
            w.write("other.txt", "Other\n");
        },
    )
    .without_conflict();
    assert_eq!(m.w.slugs("list"), ["ops.deploys-freeze"]);
    let memory = m.w.json("show ops.deploys-freeze");
    assert_eq!(memory["created"], "2026-02-01T00:00:00Z");
    assert_eq!(strings(&memory["tags"]).len(), 2);
}

#[test]
fn one_slug_with_two_texts_gives_two_memories_and_edges_follow_their_side() {
    let create = |w: &World, path: &str, text: &str, source: &str| {
        w.write(path, note("ops.new", "", text));
        let edges = format!("edges:\n{}", edge("led_to", "ops.new"));
        put(w, source, &edges, "Source\n");
    };
    for second_path in ["ops/ops.new.md", "web/elsewhere.md"] {
        let m = merge(
            x_and_y,
            |w| create(w, "ops/ops.new.md", "Otter\n", "ops.x"),
            |w| create(w, second_path, "Puffin\n", "ops.y"),
        );
        assert_eq!(m.w.slugs("list").len(), 4);
        let mut slugs = [("ops.x", "Otter"), ("ops.y", "Puffin")].map(|(source, body)| {
            let slug = column(&m.w.cmd("show").arg(source).json()["edges"], "to").concat();
            assert_eq!(text(&m.w.cmd("show").arg(&slug).json()["body"]), body);
            slug
        });
        slugs.sort();
        assert_eq!(slugs[0], "ops.new");
        assert!(slugs[1].starts_with("ops.new-"), "{slugs:?}");
    }
}

#[test]
fn plain_markdown_merges_without_gaining_front_matter() {
    let m = merge(
        |w| w.write("ops/plain.md", "Top\n\nMiddle\n\nEnd\n"),
        |w| replace(w, "ops/plain.md", "Top", "Otter"),
        |w| replace(w, "ops/plain.md", "End", "Puffin"),
    );
    assert_eq!(m.w.read("ops/plain.md"), "Otter\n\nMiddle\n\nPuffin\n");
}

#[test]
fn broken_front_matter_loses_no_word_and_blocks_nothing() {
    let (_remote, a, b) = pair();
    put(&a, "ops.x", "title: [Otter\n", "Walrus\n");
    a.append(Y, "Gannet\n");
    put(&b, "ops.x", "title: Puffin\n", "Walrus\n");
    for w in [&a, &b, &a] {
        w.ok("sync");
    }
    assert_eq!(texts(&a), texts(&b));
    assert_holds(&a, &["Otter", "Puffin", "Gannet"]);
    assert!(!a.read(X).contains("<<<<<<<"));
}

#[test]
fn criss_cross_merges_keep_additions_and_removals() {
    let (_remote, a, b) = pair_with(|w| put(w, "ops.x", "tags: [old]\n", "Walrus\n"));
    for (w, tag) in [(&a, "[old, otter]"), (&b, "[old, puffin]")] {
        replace(w, X, "[old]", tag);
        w.git_commit();
    }
    for (w, peer) in [(&a, &b), (&b, &a)] {
        w.git_cmd("fetch -q").arg(&peer.store).arg("HEAD").ok();
    }
    // Each side drops a tag that only one of the two merge bases has.
    for (w, tags, line) in [(&a, "old, puffin", "Gannet"), (&b, "old, otter", "Tern")] {
        w.git("merge -q --no-edit FETCH_HEAD");
        let (fields, body) = (format!("tags: [{tags}]\n"), format!("Walrus\n{line}\n"));
        put(w, "ops.x", &fields, &body);
    }
    converge(&[&a, &b]);
    assert_eq!(a.git("merge-base --all HEAD^1 HEAD^2").lines().count(), 2);
    assert_eq!(a.json("show ops.x")["tags"], json!(["old"]));
    assert_holds(&a, &["Gannet", "Tern"]);
}

//! The `decision` commands.

use serde_json::json;

use crate::world::{LATER, NOW, World, column, sorted};

#[test]
fn log_records_every_field() {
    let w = World::new();
    let logged = w.json(
        "decision log --domain billing --decision 'Store money as integer cents' \
         --rationale 'Float sums drifted' --recall 'currency rounding' --keywords money,cents --tags db",
    );
    let shown = w.json("decision show billing.store-money-as-integer-cents");
    for decision in [logged, shown] {
        assert_eq!(decision["slug"], "billing.store-money-as-integer-cents");
        assert_eq!(decision["kind"], "decision");
        assert_eq!(decision["title"], "Store money as integer cents");
        assert_eq!(decision["why"], "Float sums drifted");
        assert_eq!(decision["recall"], "currency rounding");
        assert_eq!(decision["keywords"], json!(["money", "cents"]));
        assert_eq!(decision["tags"], json!(["db"]));
    }
    w.assert_clean();
}

#[test]
fn a_rationale_can_be_neither_blank_nor_cleared() {
    let w = World::new();
    w.decide("db", "Postgres", "Known well");
    for args in [
        "decision log --domain db --decision Redis --rationale '  '",
        "decision update db.postgres --rationale ''",
    ] {
        w.refused(args).mentions("rationale");
    }
}

#[test]
fn logging_a_decision_again_never_overwrites_it() {
    let w = World::new();
    w.decide("team", "Standup", "Keeps work visible");
    w.unchanged(|| w.decide("team", "Standup", "Keeps work visible"));
    w.refused("decision log --domain team --decision Standup --rationale 'Another reason'")
        .warns("update");
}

#[test]
fn a_new_name_keeps_the_slug_and_the_edges() {
    let w = World::new();
    w.decide("db", "Files", "Simple");
    w.ok("decision log --domain db --decision Postgres --rationale Safer --supersedes db.files");
    w.ok("decision update db.postgres --name 'Postgres with replicas'");
    let renamed = w.json("decision show 'Postgres with replicas'");
    assert_eq!(renamed["slug"], "db.postgres");
    assert_eq!(renamed["why"], "Safer");
    assert_eq!(column(&renamed["edges"], "to"), ["db.files"]);
}

#[test]
fn update_replaces_lists_and_clears_with_an_empty_value() {
    let w = World::new();
    let decision = w.decide("db", "Postgres", "Known well");
    w.ok("decision update db.postgres --keywords a,b --recall 'sql engine'");
    let updated = w.json("decision update db.postgres --keywords c --status accepted");
    assert_eq!(updated["keywords"], json!(["c"]));
    assert_eq!(updated["recall"], "sql engine");
    assert_eq!(updated["status"], "accepted");

    w.ok("decision update db.postgres --keywords '' --recall ''");
    let file = w.read(&decision.path);
    assert!(
        !file.contains("keywords") && !file.contains("recall"),
        "{file}"
    );
}

#[test]
fn an_update_that_changes_nothing_makes_no_commit() {
    let mut w = World::new();
    w.decide("db", "Postgres", "Known well");
    w.set("MEMREPO_NOW", LATER);
    w.unchanged(|| w.ok("decision update db.postgres --rationale 'Known well'"));
}

#[test]
fn update_after_a_hand_edit_changes_only_its_field_and_the_time() {
    let mut w = World::new();
    let decision = w.decide("db", "Postgres", "Known well");
    let by_hand = format!(
        "---\n# check before the next release\nowner:   platform\nslug: db.postgres\n\
         kind: 'decision'\ntitle: \"Postgres\"  # short on purpose\nversion: 1.10\n\n\
         why: Known well\ndue: 2027-01-05\nextra:\n    nested: [ 007,no ]\n\
         created: {NOW}\nupdated: {NOW}\n---\n\nTrailing spaces  \nand no last newline"
    )
    .replace('\n', "\r\n");
    w.write(&decision.path, &by_hand);
    w.set("MEMREPO_NOW", LATER);
    w.ok("decision update db.postgres --rationale 'Scales far enough'");

    let expected = by_hand
        .replace("Known well", "Scales far enough")
        .replace(&format!("updated: {NOW}"), &format!("updated: {LATER}"));
    assert_eq!(w.read(&decision.path), expected);
    assert_eq!(
        w.git("diff --numstat HEAD~ HEAD"),
        format!("2\t2\t{}", decision.path)
    );
    w.assert_clean();
}

#[test]
fn the_status_archived_hides_a_decision() {
    let w = World::new();
    w.decide("db", "Postgres", "Known well");
    assert_eq!(
        w.json("decision update db.postgres --status archived")["archived"],
        NOW
    );
    for args in ["list", "decision list", "recall postgres"] {
        assert!(w.slugs(args).is_empty(), "{args}");
    }
    assert_eq!(w.slugs("list --archived"), ["db.postgres"]);
    assert_eq!(w.slugs("recall postgres --archived"), ["db.postgres"]);
    assert_eq!(w.json("status")["archived"], 1);
}

#[test]
fn list_and_search_cover_decisions_only() {
    let w = World::new();
    w.ok("decision log --domain db --decision Postgres --rationale Durable --recall relational");
    w.decide("db", "Redis", "Quick");
    w.learn("db", "Postgres is durable and relational");
    assert_eq!(
        sorted(w.slugs("decision list")),
        ["db.postgres", "db.redis"]
    );
    for query in ["postgres", "durable", "relational", "--keyword durable"] {
        assert_eq!(
            w.slugs(&format!("decision search {query}")),
            ["db.postgres"],
            "{query}"
        );
    }
}

#[test]
fn delete_prints_what_goes_and_a_dry_run_keeps_it() {
    let w = World::new();
    let decision = w.decide("db", "Postgres", "Known well");
    w.unchanged(|| w.ok("decision delete db.postgres --dry-run"))
        .prints("db.postgres");
    w.ok("decision delete db.postgres").prints("db.postgres");
    assert!(!w.path(&decision.path).exists());
    w.assert_clean();
}

#[test]
fn deleting_several_decisions_needs_yes_and_is_one_commit() {
    let w = World::new();
    w.decide("web", "Cache pages", "Quick");
    w.decide("web", "Cache images", "Cheap");
    w.decide("web", "Compress", "Small");
    w.learn("web", "Cache note");
    w.refused("decision delete --keyword cache")
        .mentions("--yes")
        .mentions("web.cache-pages");

    w.json("decision delete --keyword cache --yes");
    assert_eq!(w.touched("HEAD").len(), 2);
    assert_eq!(sorted(w.slugs("list")), ["web.cache-note", "web.compress"]);
    w.assert_clean();
}

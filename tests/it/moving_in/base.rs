//! `import base`: a workspace's graph of N-Quads and its `domains.toml`.

use super::*;

const IMPORT: &str = "import base old";
const NS: &str = "http://ops-sys.local/ontology#";
const GRAPH: &str = "old/.base/graph.nq";
const DOMAINS: &str = "old/.base/domains.toml";

pub fn source(w: &World, texts: &[&str]) -> &'static str {
    let notes = texts.iter().enumerate();
    let notes: Vec<_> = notes
        .map(|(n, words)| note(&format!("item-{n}"), words, ""))
        .collect();
    put(w, GRAPH, quads(&notes));
    IMPORT
}

fn note(slug: &str, words: &str, more: &str) -> String {
    format!("note/{slug}; a Note; noteText {words}; relatedTo <domain/ops>; {more}")
}

/// Expands `subject; predicate object; ...` to N-Quads, which come in no stable order. `a` gives
/// the class, `<name>` is a node, and anything else is a literal.
fn quads(nodes: &[impl AsRef<str>]) -> String {
    let typed = |value, kind| format!("\"{value}\"^^<http://www.w3.org/2001/XMLSchema#{kind}>");
    let mut lines = Vec::new();
    for node in nodes {
        let mut parts = node.as_ref().split("; ");
        let subject = parts.next().unwrap();
        for (name, value) in parts.filter_map(|part| part.split_once(' ')) {
            let predicate = match name {
                "a" => "http://www.w3.org/1999/02/22-rdf-syntax-ns#type".into(),
                _ => format!("{NS}{name}"),
            };
            let object = match name {
                "a" => format!("<{NS}{value}>"),
                "mentionCount" => typed(value, "integer"),
                "dueDate" => typed(value, "date"),
                _ if name.ends_with("At") || name.starts_with("last") => typed(value, "dateTime"),
                _ if value.starts_with('<') => format!("<{NS}{}", &value[1..]),
                _ => json!(value).to_string(),
            };
            lines.push(format!(
                "<{NS}{subject}> <{predicate}> {object} <{NS}graph/ws/old> .\n"
            ));
        }
    }
    fastrand::Rng::with_seed(1).shuffle(&mut lines);
    lines.concat()
}

fn imported(nodes: &[impl AsRef<str>], domains: &str) -> World {
    let w = World::new();
    put(&w, GRAPH, quads(nodes));
    put(&w, DOMAINS, domains);
    committed(&w, IMPORT);
    idle(&w, IMPORT);
    w
}

#[test]
fn the_source_is_the_workspace_its_folder_or_its_graph() {
    let sources = ["old", "old/.base", GRAPH];
    for first in sources {
        let w = World::new();
        source(&w, &["Walrus"]);
        put(&w, DOMAINS, "[[domain]]\nname = 'ops'\nrules = ['Heron']");
        committed(&w, &format!("import base {first}"));
        assert_eq!(memories(&w).len(), 2, "{first}");
        for again in sources {
            idle(&w, &format!("import base {again}"));
        }
    }
}

#[test]
fn a_note_keeps_its_type_its_text_and_its_old_id() {
    let cases = [
        (
            "quoted",
            "correction",
            "correction",
            "Say \"no\" | see C:\\new\\table.pdf",
        ),
        (
            "lines",
            "insight",
            "insight",
            "Steps:\n1.\tstop\n---\nkey: value # kept",
        ),
        ("größe-東京", "shift", "shift", "Größe 東京 🐋"),
        (
            "weekly",
            "commitment",
            "commitment",
            "Report weekly <b> . ^^ @en",
        ),
        ("keep-3-years", "decision", "decision-note", "Keep 5 years"),
        ("", "insight", "insight", "🔥"),
    ];
    let notes = cases.map(|(id, kind, _, words)| note(id, words, &format!("noteType {kind}")));
    let w = imported(&notes, "");
    for (id, _, kind, words) in cases {
        let memory = holding(&w, words);
        assert_fields(
            &memory,
            json!({"kind": kind, "body": words, "domain": "ops"}),
        );
        if !id.is_empty() {
            assert_eq!(slug(&show(&w, &format!("note/{id}"))), slug(&memory));
        }
    }
}

#[test]
fn both_texts_of_a_colliding_note_arrive_in_whatever_order_they_are_written() {
    let w = imported(&[note("same", "Walrus", "noteText Heron")], "");
    for words in ["Walrus", "Heron"] {
        assert_eq!(holding(&w, words)["domain"], "ops");
    }
    let graph = fs::read_to_string(w.home.join(GRAPH)).unwrap();
    put(
        &w,
        GRAPH,
        graph.split_inclusive('\n').rev().collect::<String>(),
    );
    idle(&w, IMPORT);
}

#[test]
fn a_note_keeps_its_dates_its_mention_and_its_edges() {
    let more = "createdAt 2026-01-05T10:00:00+01:00; lastRead 2026-03-10T12:00:00+01:00; \
        mentionCount 2; lastMentioned 2026-02-01T10:00:00+01:00; \
        relatedTo <entity/gateway>; relatedTo <project/shop>; relatedTo <entity/undeclared>";
    let nodes = [
        &note("read", "Walrus", more),
        &note("unread", "Heron", "createdAt 2026-01-05T10:00:00+01:00"),
        "entity/gateway; a Entity; name Gateway; hasDomain <domain/ops>",
        "project/shop; a Project; name Shop; status active; hasDomain <domain/shop>",
    ];
    let w = imported(&nodes, "");
    let memory = show(&w, "note/read");
    assert_eq!(memory["created"], "2026-01-05T09:00:00Z");
    assert!(column(&memory["mentions"], "at").contains(&"2026-02-01T09:00:00Z".into()));
    let project = show(&w, "project/shop");
    assert_fields(
        &project,
        json!({"kind": "project", "title": "Shop", "domain": "shop"}),
    );
    for expected in [
        edge("about", &show(&w, "entity/gateway")),
        edge("part_of", &project),
    ] {
        assert!(edges(&memory).contains(&expected), "{memory:#}");
    }

    let line = exported(&w)
        .into_iter()
        .find(|line| slug(line) == slug(&memory));
    assert_eq!(line.unwrap()["last_read"], "2026-03-10");
    let stale = column(&w.json("graph purge --stale")["stale"], "slug");
    assert!(!stale.contains(&slug(&memory).into()), "{stale:?}");
}

#[test]
fn a_decision_keeps_its_slug_its_fields_and_its_successor() {
    let nodes = [
        "domain/data-platform; a Domain; name Data Platform; \
         hasDecision <decision/data-platform.use-cron>; hasDecision <decision/data-platform.use-v1>",
        "decision/data-platform.use-cron; a Decision; name Use cron; rationale It was there; \
         status superseded; supersededBy <decision/data-platform.use-v1>",
        "decision/data-platform.use-v1; a Decision; name Use v2; rationale Lost jobs.\nIt said \"no\".; \
         recall queue worker; decisionKeyword queue; decisionKeyword worker; status active; \
         createdAt 2026-01-05T10:00:00+01:00; updatedAt 2026-01-06T10:00:00-05:00",
    ];
    let w = imported(&nodes, "");
    let decision = show(&w, "data-platform.use-v1");
    let expected = json!({
        "kind": "decision", "domain": "data-platform", "title": "Use v2", "recall": "queue worker",
        "why": "Lost jobs.\nIt said \"no\".", "archived": null,
        "created": "2026-01-05T09:00:00Z", "updated": "2026-01-06T15:00:00Z",
    });
    assert_fields(&decision, expected);
    assert_eq!(strings(&decision["keywords"]), ["queue", "worker"]);
    let old = show(&w, "decision/data-platform.use-cron");
    assert_eq!(edges(&decision), [edge("supersedes", &old)]);
}

#[test]
fn what_was_archived_stays_archived() {
    let nodes = [
        &note("old", "Walrus", "status archived"),
        "decision/ops.old; a Decision; name Heron; rationale Why; status archived",
        "entity/old; a Entity; name Otter; status archived; hasDomain <domain/ops>",
        "reminder/old; a Reminder; name Badger; resurfaceAt 2026-01-01T00:00:00+00:00; \
         status archived; archivedAt 2026-02-01T10:00:00+01:00; archivedReason Done",
    ];
    let w = imported(&nodes, "");
    assert_eq!(memories(&w).len(), 0);
    for id in ["note/old", "decision/ops.old", "entity/old"] {
        assert!(show(&w, id)["archived"].is_string(), "{id}");
    }
    let expected = json!({"archived": "2026-02-01T09:00:00Z", "archived_reason": "Done"});
    assert_fields(&show(&w, "reminder/old"), expected);
}

#[test]
fn entities_goals_and_reminders_keep_their_fields() {
    let nodes = [
        "entity/on-call; a Person; name On call; hasDomain <domain/ops>; relatedTo <project/shop>",
        "entity/bank; a Organization; name Bank A/S; description Pays out; hasDomain <domain/billing>",
        "project/shop; a Project; name Shop; hasDomain <domain/shop>",
        "goal/fast; a Goal; name Fast pages; description under 1 s; status completed",
        "reminder/renew; a Reminder; name Renew; dueDate 2026-03-01; resurfaceAt 2026-03-01T00:00:00+00:00",
        "reminder/call; a Reminder; name Call; resurfaceAt 2027-01-15T09:30:00-05:00",
        "reminder/twice; a Reminder; name Twice; \
         resurfaceAt 2026-05-01T12:00:00+09:00; resurfaceAt 2026-05-01T08:00:00+00:00",
    ];
    let w = imported(&nodes, "");
    for (id, expected) in [
        (
            "entity/on-call",
            json!({"kind": "entity", "entity_type": "person", "domain": "ops"}),
        ),
        (
            "entity/bank",
            json!({"title": "Bank A/S", "entity_type": "organization", "body": "Pays out"}),
        ),
        (
            "goal/fast",
            json!({"kind": "goal", "target": "under 1 s", "status": "completed", "domain": "global"}),
        ),
        (
            "reminder/call",
            json!({"kind": "reminder", "title": "Call", "due": "2027-01-15T14:30:00Z"}),
        ),
        ("reminder/twice", json!({"due": "2026-05-01T08:00:00Z"})),
    ] {
        assert_fields(&show(&w, id), expected);
    }
    assert!(text(&show(&w, "reminder/renew")["due"]).starts_with("2026-03-01"));
    assert_eq!(
        edges(&show(&w, "entity/on-call")),
        [edge("part_of", &show(&w, "project/shop"))]
    );
    assert_eq!(memories(&w).len(), nodes.len());
}

#[test]
fn rules_come_once_from_the_graph_and_the_toml() {
    let nodes = [
        "domain/global; a Domain; name GLOBAL; hasRule <rule/global/0>; hasRule <rule/global/1>",
        "rule/global/0; a Rule; ruleText Keep commits small; source domains.toml",
        "rule/global/1; a Rule; ruleText Dropped from the file; source domains.toml",
        "domain/security; a Domain; name security; hasRule <rule/security/cli-2>",
        "rule/security/cli-2; a Rule; ruleText Rotate keys; rationale They leak; index 2",
    ];
    let toml = "[[domain]]\nname = 'GLOBAL'\nmode = 'always'\n\
        rules = ['Keep commits small', { text = 'Run the tests', rationale = 'CI is slow' }]";
    let w = imported(&nodes, toml);
    for (words, domain, why) in [
        ("Keep commits small", "global", None),
        ("Run the tests", "global", Some("CI is slow")),
        ("Rotate keys", "security", Some("They leak")),
    ] {
        assert_fields(
            &holding(&w, words),
            json!({"kind": "rule", "domain": domain, "why": why}),
        );
    }
    assert_eq!(memories(&w).len(), 3);
    assert_eq!(show(&w, "rule/security/cli-2")["why"], "They leak");
}

#[test]
fn triggers_come_from_the_toml_and_still_fire() {
    let nodes = ["domain/data-platform; a Domain; name Data Platform; promptKeyword dropped"];
    let toml = "[[domain]]\nname = 'Data Platform'\nprompt_keywords = ['etl', 'spark job']\n\
        paths = ['src/jobs']\nexclude = ['etl course']\nrules = ['Walrus']\nrole = 'ignored'\n\
        [[domain]]\nname = 'style'\nmode = 'always'\nkeywords = ['tone']";
    let w = imported(&nodes, toml);
    let expected = json!({
        "title": "Data Platform", "keywords": ["etl", "spark job"], "exclude": ["etl course"],
    });
    assert_fields(&w.json("domain get data-platform"), expected);
    assert_fields(
        &w.json("domain get style"),
        json!({"always": true, "keywords": ["tone"]}),
    );
    w.ok("context 'fix the etl'").prints("Walrus");
    let edit = w.cmd("context --file src/jobs/load.py");
    edit.cwd(repository(&w, "shop")).ok().prints("Walrus");
}

#[test]
fn triggers_join_those_that_a_domain_already_has() {
    let w = World::new();
    w.ok("domain create --name ops --keyword mine");
    source(&w, &["Walrus"]);
    put(
        &w,
        DOMAINS,
        "[[domain]]\nname = 'ops'\nprompt_keywords = ['theirs']",
    );
    committed(&w, IMPORT);
    assert_eq!(
        strings(&w.json("domain get ops")["keywords"]),
        ["mine", "theirs"]
    );
    idle(&w, IMPORT);
}

#[test]
fn the_global_store_has_its_toml_one_folder_up() {
    let w = World::new();
    put(
        &w,
        ".base-gbl/.base/graph.nq",
        quads(&[note("a", "Walrus", "")]),
    );
    put(
        &w,
        ".base-gbl/domains.toml",
        "[[domain]]\nname = 'ops'\nrules = ['Heron']",
    );
    committed(&w, "import base .base-gbl");
    assert_eq!(holding(&w, "Heron")["kind"], "rule");
    assert_eq!(memories(&w).len(), 2);
}

#[test]
fn another_namespace_is_read() {
    let w = World::new();
    let uri = "http://example.invalid/terms#";
    put(
        &w,
        GRAPH,
        quads(&[note("a", "Walrus", "")]).replace(NS, uri),
    );
    put(
        &w,
        "old/.base/base.toml",
        format!("[namespace]\nuri = '{uri}'"),
    );
    committed(&w, IMPORT);
    assert_fields(
        &show(&w, "note/a"),
        json!({"body": "Walrus", "domain": "ops"}),
    );
}

#[test]
fn untyped_subjects_other_classes_and_bad_lines_are_named_and_the_rest_go_on() {
    let w = World::new();
    let others = quads(&[
        "note/ghost; mentionCount 1",
        "task/chore; a Task; name Chore",
    ]);
    let good = quads(&[note("a", "Walrus", "")]);
    put(&w, GRAPH, format!("{others}<cut off\n{good}"));
    let report = committed(&w, IMPORT);
    assert_eq!(memories(&w).len(), 1);
    assert_skipped(&report, "note/ghost");
    let said = format!("{} {}", report["skipped"], report["notes"]).to_lowercase();
    assert!(said.contains("task") && said.contains('4'), "{report:#}");
}

#[test]
fn a_broken_toml_is_named() {
    let w = World::new();
    source(&w, &["Walrus"]);
    put(&w, DOMAINS, "[[domain]\n");
    w.fails(IMPORT).mentions("domains.toml");
}

#[test]
fn a_folder_without_a_graph_is_refused() {
    let w = World::new();
    put(&w, "old/notes.md", "Walrus");
    w.refused(IMPORT).warns("graph.nq");
}

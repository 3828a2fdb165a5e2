//! `import jsonl` of the reference MCP memory server's file.

use super::*;

#[test]
fn entities_come_with_their_observations_and_relations_and_a_second_run_updates_them() {
    let w = World::new();
    let relation = |to: &str, name: &str| json!({"type": "relation", "from": "Shop", "to": to, "relationType": name});
    let entity = |name: &str, seen: &[&str]| json!({"type": "entity", "name": name, "entityType": "service", "observations": seen});
    let write = |seen: &[&str]| {
        let lines = [
            relation("Billing_API", "calls"),
            entity("Shop", seen),
            entity("Billing_API", &[]),
            relation("Billing_API", "pays"),
            relation("Billing_API", "depends_on"),
            relation("Nowhere", "calls"),
        ];
        put(
            &w,
            "memory.jsonl",
            lines.map(|line| line.to_string()).join("\r\n"),
        );
    };
    write(&["Runs on port 80", "Two\nlines"]);
    assert_skipped(&committed(&w, "import jsonl memory.jsonl"), "line 6");
    let shop = show(&w, "Shop");
    assert_fields(
        &shop,
        json!({"kind": "entity", "entity_type": "service", "body": "- Runs on port 80\n- Two\n  lines"}),
    );
    assert_eq!(
        edges(&shop),
        [
            "connects_to inbox.billing-api",
            "depends_on inbox.billing-api"
        ]
    );
    assert_eq!(shop["edges"][0]["because"], "calls; pays");
    idle(&w, "import jsonl memory.jsonl");
    write(&["Runs on port 443"]);
    assert_fields(
        &committed(&w, "import jsonl memory.jsonl"),
        json!({"added": [], "updated": ["inbox.shop"]}),
    );
}

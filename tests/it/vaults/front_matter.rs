//! Front matter in TOML and in JSON.

use super::*;
use crate::world::NOW;

const TOML: &str = "+++\n# Fired twice\ntitle = \"Kiln log\" # working title\ndate = 2021-05-04\ndraft = false\n\n\
    [taxonomies]\ntags = [\"clay\"]\n+++\nCone six.\n";
const JSON: &str =
    "{\n    \"title\": \"Kiln log\",\n    \"date\": \"2021-05-04\",\n    \"weight\": 1.10\n}\n";

#[test]
fn toml_and_json_are_read() {
    let [fenced, bare] = [
        format!("---\n{JSON}---\nCone six.\n"),
        format!("{JSON}\nCone six.\n"),
    ];
    for (key, value) in [
        ("title", "Kiln log"),
        ("created", "2021-05-04"),
        ("body", "Cone six."),
    ] {
        assert_read(
            key,
            &[TOML, &fenced, &bare].map(|text| ("n.md", text, json!(value))),
        );
    }
    let prose = [
        "+++\nJust a line\n+++",
        JSON.trim_end(),
        "{\n  code()\n}\nText",
    ];
    assert_read("body", &prose.map(|text| ("n.md", text, json!(text))));
}

#[test]
fn a_write_keeps_toml_with_its_comments() {
    for line_end in ["\n", "\r\n"] {
        let w = adopted(&[
            ("n.md", TOML.replace('\n', line_end)),
            ("m.md", "Glaze".into()),
        ]);
        w.ok("revise n.md --tags hot --title 'Kiln \"2\"'");
        let added =
            format!("draft = false\nslug = \"inbox.n\"\ntags = [\"hot\"]\nupdated = \"{NOW}\"\n");
        let expected = TOML
            .replace("\"Kiln log\"", "'Kiln \"2\"'")
            .replace("draft = false\n", &added);
        let lines = |text: &str| sorted(text.split_inclusive('\n').map(String::from).collect());
        assert_eq!(
            lines(&w.read("n.md")),
            lines(&expected.replace('\n', line_end))
        );
        w.ok("connect n.md depends_on m.md");
        let memory = show(&w, "n.md");
        assert_eq!(
            (&memory["tags"], &memory["edges"][0]["to"]),
            (&json!(["hot", "clay"]), &json!("inbox.m"))
        );
        assert!(w.read("n.md").starts_with("+++"));
    }
}

#[test]
fn a_write_keeps_json_with_its_layout() {
    for text in [
        format!("---\n{JSON}---\nCone six.\n"),
        format!("{JSON}\nCone six.\n"),
        "---\n{\"weight\": 1.10}\n---\n".into(),
    ] {
        let w = adopted(&[("n.md", &text)]);
        w.ok("revise n.md --tags hot --why 'It: #cracked'");
        w.ok("doctor");
        let (memory, written) = (show(&w, "n.md"), w.read("n.md"));
        assert_eq!(
            (&memory["tags"], &memory["why"]),
            (&json!(["hot"]), &json!("It: #cracked"))
        );
        assert!(
            written.contains("\"weight\": 1.10,") && written[..2] == text[..2],
            "{written}"
        );
    }
}

#[test]
fn broken_toml_is_named_with_its_line_and_not_changed() {
    let w = adopted(&[("n.md", "+++\ntitle = \"A\"\ndate = May\n+++\nText\n")]);
    w.refused("revise n.md --tags hot").warns("n.md:3");
}

//! `config`

use std::fs;

use crate::shortcuts::store;

#[test]
fn config_checks_a_value_and_keeps_the_rest_of_the_file() {
    let w = store();
    let file = w.home.join(".config/memrepo/config.toml");
    fs::write(&file, "# mine\n[sync]\ndelay_seconds = 3 # short\n").unwrap();
    assert_eq!(w.ok("config get hooks.related").stdout, "true\n");
    for (key, value) in [
        ("sync.delay_seconds", "0.5"),
        ("hooks.related", "false"),
        ("query.command", "claude -p \"a\""),
        ("budget.memory_chars", "900"),
    ] {
        w.cmd("config set").arg(key).arg(value).ok();
        assert_eq!(w.cmd("config get").arg(key).ok().stdout.trim(), value);
    }
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.starts_with("# mine\n[sync]\ndelay_seconds = 0.5 # short\n"),
        "{text}"
    );
    w.assert_clean();
    for (args, why) in [
        ("set sync.auto maybe", "true or false"),
        ("set sync.timeout_seconds -1", "whole number"),
        ("get sync.aut", "sync.auto"),
        ("set store nowhere", "no store"),
    ] {
        w.fails(&format!("config {args}")).warns(why);
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), text);
}

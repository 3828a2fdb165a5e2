//! What is never committed unasked: secrets, conflict markers, mass deletions and huge files.

use std::fs::File;

use crate::world::{World, column, fake_token};

const MARKERS: &str = "<<<<<<< ours\nOne\n=======\nTwo\n>>>>>>> theirs\n";

#[test]
fn a_likely_secret_is_refused_and_never_echoed() {
    let w = World::new();
    let mut rng = fastrand::Rng::with_seed(44);
    let access_key = ["AK", "IA"].concat() + &(0..16).map(|_| rng.uppercase()).collect::<String>();
    let key_body: String = (0..64).map(|_| rng.alphanumeric()).collect();
    let label = ["RSA PRIVATE", "KEY"].join(" ");
    let private_key = format!("-----BEGIN {label}-----\n{key_body}\n-----END {label}-----");

    for (secret, value) in [
        (&fake_token(), &fake_token()),
        (&access_key, &access_key),
        (&private_key, &key_body),
    ] {
        let learn = w.cmd("learn --domain ops").arg(format!("Use {secret}"));
        let out = w.unchanged(|| learn.exits(1));
        // A slug made from the text would leak it in lower case.
        out.warns("--allow-secret")
            .omits(&value[4..])
            .omits(&value[4..].to_lowercase());
    }
}

#[test]
fn every_field_is_checked_for_secrets() {
    let w = World::new();
    w.learn("ops", "Note");
    w.decide("ops", "Choice", "Because");
    let token = fake_token();
    for args in [
        "learn Other --domain ops --why",
        "learn Other --domain ops --tags",
        "learn --update ops.note --text",
        "decision log --domain ops --rationale Because --decision",
        "decision update ops.choice --json --recall",
    ] {
        w.refused(&format!("{args} {token}"))
            .omits(&token)
            .omits(&token[4..].to_lowercase());
    }
}

#[test]
fn allow_secret_records_it_and_later_writes_go_on() {
    let w = World::new();
    w.cmd("learn 'Revoked key' --domain ops --allow-secret --why")
        .arg(fake_token())
        .ok();
    assert!(w.git("show HEAD").contains(&fake_token()));
    w.learn("ops", "Next");
    w.assert_clean();
}

#[test]
fn hashes_ids_and_talk_of_secrets_pass() {
    let w = World::new();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut hex = |n| (0..n).map(|_| rng.digit(16)).collect::<String>();
    for body in [
        format!("Fixed in commit {}", hex(40)),
        format!("The image is sha256:{}", hex(64)),
        format!(
            "Request {}-{}-4{}-a{}-{}",
            hex(8),
            hex(4),
            hex(3),
            hex(3),
            hex(12)
        ),
        "Tokens start with ghp_ and the password is in the vault".into(),
        "See task-queue-risk-assessment-for-the-next-quarter-and-beyond".into(),
    ] {
        w.learn("ops", &body);
    }
    w.assert_clean();
}

#[test]
fn a_secret_in_a_hand_edit_is_held_while_other_writes_go_on() {
    let w = World::new();
    let token = fake_token();
    w.write("ops/key.md", format!("# Deploy key\n\n{token}\n"));
    w.write("ops/fine.md", "Fine\n");
    w.ok("learn Other --domain ops")
        .warns("ops/key.md")
        .omits(&token);
    assert_eq!(w.git("status --porcelain"), "?? ops/key.md");

    w.ok("status").omits(&token);
    assert!(w.ok("status --json").omits(&token).json()["pending"][0]["held"].is_string());
    w.refused("commit").mentions("--allow-secret").omits(&token);
    // Not even an unreferenced blob may hold it.
    assert!(
        !w.git("cat-file --batch-all-objects --batch")
            .contains(&token)
    );

    w.ok("commit --allow-secret");
    w.assert_clean();
}

#[test]
fn changing_a_held_file_does_not_slip_it_into_a_commit() {
    let w = World::new();
    let decision = w.decide("ops", "Choice", "Because");
    let original = w.read(&decision.path);
    for held in [&fake_token(), MARKERS] {
        w.write(&decision.path, format!("{original}{held}"));
        w.refused("decision update ops.choice --status accepted");
    }
}

#[test]
fn conflict_markers_are_held_and_the_rest_is_committed() {
    let w = World::new();
    w.write("ops/torn.md", MARKERS);
    w.write("ops/heading.md", "Heading\n=======\n\n> quoted\n");
    let done = w.fails("commit --json").json();
    assert_eq!(column(&done["held"], "path"), ["ops/torn.md"]);
    assert_eq!(w.touched("HEAD"), ["ops/heading.md"]);

    w.ok("learn Other --domain ops").warns("ops/torn.md");
    assert_eq!(w.git("status --porcelain"), "?? ops/torn.md");
    w.write("ops/torn.md", "One and two\n");
    w.ok("commit");
    w.assert_clean();
}

#[test]
fn markers_left_by_a_stash_pop_are_never_committed() {
    let w = World::new();
    // Git's own text merge is used, so that the markers appear whatever driver the store sets up.
    w.write(".git/info/attributes", "* merge=text\n");
    w.write("ops/x.md", "Base\n");
    w.git_commit();
    w.write("ops/x.md", "Stashed\n");
    w.git("stash -q");
    w.write("ops/x.md", "Committed\n");
    w.git_commit();
    w.git_cmd("stash pop").exits(1);
    let torn = w.read("ops/x.md");
    assert!(torn.contains("<<<<<<<"));

    w.ok("learn Other --domain ops").warns("ops/x.md");
    assert_eq!(w.git("show HEAD:ops/x.md"), "Committed");
    assert_eq!(w.read("ops/x.md"), torn);
}

fn store_of(memories: usize) -> World {
    let w = World::new();
    for n in 0..memories {
        w.write(
            &format!("ops/n{n}.md"),
            format!("---\nslug: ops.n{n}\n---\nNote {n}\n"),
        );
    }
    w.git_commit();
    w
}

#[test]
fn a_mass_deletion_is_twenty_five_or_most_of_the_store() {
    for (total, deleted, held) in [
        (2, 2, false),
        (6, 3, false),
        (5, 3, true),
        (60, 24, false),
        (60, 25, true),
    ] {
        let w = store_of(total);
        (0..deleted).for_each(|n| w.remove(&format!("ops/n{n}.md")));
        if held {
            w.refused("commit").mentions("--allow-mass-delete");
            w.ok("commit --allow-mass-delete");
        } else {
            w.ok("commit");
        }
        assert_eq!(w.touched("HEAD").len(), deleted, "{deleted} of {total}");
        w.assert_clean();
    }
}

#[test]
fn a_write_never_commits_a_mass_deletion() {
    let w = store_of(4);
    std::fs::remove_dir_all(w.path("ops")).unwrap();
    w.ok("learn Other --domain web")
        .warns("--allow-mass-delete");
    assert_eq!(w.git("ls-tree --name-only HEAD:ops").lines().count(), 4);
    assert_eq!(column(&w.json("status")["pending"], "held").len(), 4);
}

#[test]
fn moving_a_whole_folder_is_not_a_mass_deletion() {
    let w = store_of(30);
    w.rename("ops", "platform");
    w.ok("commit");
    w.assert_clean();
}

#[test]
fn a_huge_attachment_is_held() {
    let w = World::new();
    // A sparse file, which takes no room on disk.
    File::create(w.path("video.bin"))
        .unwrap()
        .set_len(200 << 20)
        .unwrap();
    w.ok("learn Other --domain ops").warns("video.bin");
    assert_eq!(w.git("status --porcelain"), "?? video.bin");
}

#[test]
fn the_advice_after_a_mass_deletion_spares_other_hand_edits() {
    let w = World::new();
    let notes = ["Walrus", "Heron", "Otter", "Tern"].map(|text| w.learn("ops", text));
    notes[1..].iter().for_each(|note| w.remove(&note.path));
    w.append(&notes[0].path, "By hand\n");
    let advice = w.json("status")["pending"].to_string();
    let command = advice.split("`git ").nth(1).unwrap().split('`').next();
    w.git_cmd(command.unwrap()).run();
    assert_eq!(w.slugs("list").len(), 4);
    assert!(w.read(&notes[0].path).contains("By hand"));
}

#[test]
fn markers_in_a_script_are_committed() {
    let w = World::new();
    let path = ".obsidian/plugins/git/main.js";
    w.write(path, format!("const sample = `\n{MARKERS}`;\n"));
    w.ok("commit");
    assert_eq!(w.touched("HEAD"), [path]);
    w.assert_clean();
}

#[test]
fn a_script_that_git_left_unmerged_is_held() {
    let w = World::new();
    w.write(".git/info/attributes", "* merge=text\n");
    w.write("main.js", "base();\n");
    w.git_commit();
    w.write("main.js", "stashed();\n");
    w.git("stash -q");
    w.write("main.js", "committed();\n");
    w.git_commit();
    w.git_cmd("stash pop").exits(1);
    w.refused("commit").mentions("main.js");
    assert!(w.read("main.js").contains("<<<<<<<"));
}

#[test]
fn a_token_inside_a_binary_file_is_held_back() {
    let w = World::new();
    w.write(
        "ops/a.db",
        [
            b"\0\xFF\x01abc\x80",
            crate::world::fake_token().as_bytes(),
            b"\x02",
        ]
        .concat(),
    );
    w.fails("commit").warns("likely secret");
}

#[test]
fn a_password_in_an_address_is_refused_and_a_placeholder_is_not() {
    let w = World::new();
    let address =
        |password: &str| format!("Staging is postgres://admin:{password}@db.internal/app");
    let refused = w.unchanged(|| w.cmd("learn").arg(address("Zq7Kestrel93xw")).exits(1));
    refused.warns("likely secret").omits("Kestrel");
    for placeholder in ["$DB_PASSWORD", "<password>", "********"] {
        w.cmd("learn")
            .arg(address(placeholder))
            .ok()
            .omits("may be a secret");
    }
}

#[test]
fn what_is_only_likely_is_warned_of_once_and_doctor_lists_both_sorts() {
    let w = World::new();
    let slug = w.learn("ops", "The router").slug;
    let revised = w.ok(&format!(
        "revise {slug} --body 'The router password is Zq7Kestrel93xw'"
    ));
    revised.warns("may be a secret").warns("memrepo erase");
    w.ok(&format!("revise {slug} --tags home"))
        .omits("may be a secret");
    w.write("ops/token.md", format!("# Token\n\n{}\n", fake_token()));
    w.git_commit();
    w.ok("revise ops.token --tags ci");
    let report = w.cmd("doctor").run();
    report
        .prints("ops/token.md")
        .warns(&slug)
        .prints("erase")
        .omits(&fake_token());
}

#[test]
fn allowing_a_secret_in_a_command_does_not_hand_over_a_typed_one() {
    let w = World::new();
    let note = w.learn("ops", "Otter");
    w.append(&note.path, &fake_token());
    w.refused("revise ops.otter --why Because --allow-secret")
        .mentions("commit --allow-secret");
}

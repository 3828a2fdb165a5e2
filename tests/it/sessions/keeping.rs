//! What is kept of sessions, and what stays gone.

use super::*;
use crate::world::fake_token;

#[test]
fn no_secret_is_kept_and_only_the_user_can_read_the_rest() {
    let (w, shop) = keeper();
    let (token, password) = (fake_token(), "Tr0ub4dor;x9Qz7");
    let key = [
        "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7",
        "q8Lw3Zt5Rn1Xc7Vb9Km2Jh4Gf6Ds8Ap0Oi3Uy5Tr7Ew9",
    ];
    let pem = format!(
        "-----BEGIN {0} KEY-----\r\n{1}\r\n-----END {0} KEY-----",
        "PRIVATE",
        key.join("\r\n")
    );
    let session = Claude::new(&w, &shop, "secrets", YESTERDAY)
        .asks(&format!(
            "Log in. The password is {password} and the key:\n{pem}"
        ))
        .runs(
            &format!("curl -H 'Authorization: {token}'"),
            &format!("Exit code 22\nerror: {token} was refused"),
        )
        .says(&format!("I tried {password} twice."));
    assert!(shown(&w, "secrets").contains("I tried [secret] twice"));
    session.says(&format!("Later, {password} again."));
    assert!(shown(&w, "secrets").contains("Later, [secret] again"));
    for secret in [&token[4..24], "Tr0ub4dor", "x9Qz7", key[0], key[1]] {
        assert!(
            !kept(&w).to_lowercase().contains(&secret.to_lowercase()),
            "{secret}"
        );
    }
    Agent::new(&w).inside(&shop).prompt("Hello");
    #[cfg(unix)]
    for folder in [digests(&w), digests(&w).with_file_name("sessions-state")] {
        for entry in walkdir::WalkDir::new(folder).into_iter().flatten() {
            let mode = std::os::unix::fs::MetadataExt::mode(&entry.metadata().unwrap());
            assert_eq!(mode & 0o077, 0, "{entry:?}");
        }
    }
    w.program("git", "init -q").ok();
    w.program("git", "status --porcelain -uall .local")
        .ok()
        .omits("sessions");
    w.ok("export").omits("Log in");
}

#[test]
fn a_deleted_digest_is_made_again_neither_from_its_transcript_nor_from_a_fork() {
    let (w, shop) = keeper();
    let ids = ["erased", "removed", "stays"];
    let sessions =
        ids.map(|id| Claude::new(&w, &shop, id, YESTERDAY).asks(&format!("About the {id}wombat")));
    let file = digests(&w).join(text(&w.json("show sessions:removed")["path"]));
    w.ok("erase sessions:erased").prints("Nothing has changed");
    w.cmd("erase sessions:erased --yes")
        .env("MEMREPO_AGENT", "codex")
        .exits(1);
    assert_eq!(listed(&w).len(), 3);
    w.ok("erase sessions:erased --yes").prints("Erased");
    fs::remove_file(file).unwrap();
    for (session, id) in sessions.into_iter().zip(ids) {
        let file = session.asks(&format!("More of the {id}wombat")).file;
        fs::copy(&file, file.with_file_name(format!("fork-of-{id}.jsonl"))).unwrap();
    }
    assert_eq!(listed(&w), ["stays"]);
    assert!(!kept(&w).contains("erasedwombat") && !kept(&w).contains("removedwombat"));
    fs::remove_dir_all(digests(&w)).unwrap();
    assert_eq!(listed(&w), [""; 0]);
}

#[test]
fn an_erased_text_leaves_the_digests_and_does_not_come_back() {
    let w = World::new();
    let shop = repo(&w, "shop");
    let line = "The landlord of the warehouse is in arrears";
    let memory = w.learn("shop", line).slug;
    w.learn("shop", "The gate opens to quokka4471");
    let session = Claude::new(&w, &shop, "told", YESTERDAY)
        .asks("Say quokka4471, then numbat9902")
        .says(line);
    w.ok("erase --text quokka4471 --yes");
    w.ok("config set sessions.keep true");
    w.ok("erase --text numbat9902")
        .prints("digests of past sessions");
    assert!(kept(&w).contains("numbat9902"));
    w.ok("erase --text numbat9902 --yes").prints("Erased");
    w.ok(&format!("erase {memory} --yes"));
    session.asks("Again: numbat9902");
    assert!(shown(&w, "told").contains("Again: [erased]"));
    for gone in ["quokka", "numbat", "landlord"] {
        assert!(!kept(&w).contains(gone), "{gone}");
    }
    w.fails("erase --text nowhere-at-all --yes");
}

#[test]
fn another_repository_at_the_same_path_inherits_no_session() {
    let (w, _) = keeper();
    let app = w.home.join("app");
    let make = |subject: &str| {
        w.program("git", "init -q -b main app").ok();
        w.program(
            "git",
            "-c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m",
        )
        .arg(subject)
        .cwd(&app)
        .ok();
    };
    make("First");
    Claude::new(&w, &app, "old", YESTERDAY).asks("The old project");
    Agent::new(&w)
        .inside(&app)
        .start()
        .says(&["The old project"]);
    fs::rename(&app, w.home.join("moved")).unwrap();
    make("Another");
    Agent::new(&w).inside(&app).start().omits("The old project");
}

#[test]
fn old_and_excluded_sessions_are_not_kept_and_a_digest_outlives_its_transcript() {
    let (w, shop) = keeper();
    let client = repo(&w, "client");
    Claude::new(&w, &shop, "ancient", "2025-01-01T10:00:00Z").asks("Long ago");
    let old = Claude::new(&w, &shop, "old", "2026-01-01T10:00:00Z").asks("In January");
    Claude::new(&w, &client.join("src"), "client", YESTERDAY).asks("Under contract");
    let swept = Claude::new(&w, &shop, "swept", YESTERDAY)
        .asks("Read in time")
        .file;
    assert_eq!(listed(&w).len(), 3);
    fs::remove_file(swept).unwrap();
    w.ok("config set sessions.days 30");
    w.ok("config set sessions.exclude ~/client/src");
    Claude::new(&w, &client.join("src"), "client-again", YESTERDAY).asks("Under contract");
    assert_eq!(listed(&w), ["swept"]);
    assert!(!kept(&w).contains("contract") && !kept(&w).contains("januari"));
    Claude {
        time: YESTERDAY.parse().unwrap(),
        ..old
    }
    .asks("Resumed");
    assert!(!shown(&w, "old").contains("January"));
    w.ok("config set sessions.keep false")
        .warns("delete that folder");
    Agent::new(&w).inside(&shop).start().omits("sessions:");
}

#[test]
fn a_hand_edit_shows_at_once_and_a_damaged_index_is_made_again() {
    let (w, shop) = keeper();
    let session = Claude::new(&w, &shop, "edited", YESTERDAY).asks("About the wombat");
    let file = digests(&w).join(text(&w.json("show sessions:edited")["path"]));
    let edited = fs::read_to_string(&file)
        .unwrap()
        .replace("wombat", "quokka")
        .replace("agent:", "note: Mine\nagent:");
    fs::write(&file, edited.replace('\n', "\r\n")).unwrap();
    session.says("More");
    assert_eq!(
        column(&w.json("recall quokka --from sessions"), "session"),
        ["edited"]
    );
    assert!(!kept(&w).contains("wombat") && kept(&w).contains("note: Mine"));
    fs::write(
        digests(&w).join(".index.db"),
        "Not a database, and long enough to be taken for one.".repeat(99),
    )
    .unwrap();
    assert_eq!(listed(&w), ["edited"]);
}

#[test]
fn a_hook_reads_only_part_of_a_backlog_and_the_newest_first() {
    let (w, shop) = keeper();
    for number in 0..70 {
        Claude::new(&w, &shop, &format!("s{number}"), YESTERDAY).asks("Earlier work");
    }
    let newest = Claude::new(&w, &shop, "newest", "2026-03-12T08:00:00Z")
        .asks("The latest work")
        .file;
    let soon = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
    fs::File::options()
        .write(true)
        .open(newest)
        .unwrap()
        .set_modified(soon)
        .unwrap();
    let counts = [(); 3].map(|()| {
        Agent::new(&w)
            .inside(&shop)
            .start()
            .says(&["The latest work"]);
        fs::read_dir(digests(&w))
            .unwrap()
            .flatten()
            .filter(|file| file.path().extension().is_some_and(|end| end == "md"))
            .count()
    });
    assert_eq!(counts, [32, 64, 71]);
}

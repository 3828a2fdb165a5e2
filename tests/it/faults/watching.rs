//! A running server sees what was saved just before the request.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use serde_json::json;

use crate::agents::{Mcp, PATIENCE, ids};
use crate::world::memories::{seed, store};
use crate::world::{World, column};

/// Gives the slugs that a search for one word finds.
type Search = Box<dyn FnMut(&str) -> BTreeSet<String>>;

fn mcp(w: &World) -> Search {
    let mut mcp = Mcp::new(w);
    Box::new(move |word| {
        let found = mcp.call("search", json!({"query": word}));
        ids(&found["nodes"]).into_iter().collect()
    })
}

struct Site(Child);

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn web(w: &World) -> Search {
    let mut site = Site(w.cmd("browse --port 0 --no-open").spawn().child);
    let mut line = String::new();
    let stdout = site.0.stdout.as_mut().unwrap();
    BufReader::new(stdout).read_line(&mut line).unwrap();
    let host = line.split('/').nth(2).expect(&line).to_owned();
    Box::new(move |word| {
        let _running = &site;
        let mut stream = TcpStream::connect(&host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = format!("GET /search?q={word} HTTP/1.0\r\nHost: {host}\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        let mut page = String::new();
        stream.read_to_string(&mut page).unwrap();
        assert_eq!(page.split(' ').nth(1), Some("200"), "{page}");
        let links = page.split("href=\"/m/").skip(1);
        links
            .map(|rest| rest.split('"').next().unwrap().to_owned())
            .collect()
    })
}

#[track_caller]
fn assert_finds(search: &mut Search, word: &str, slugs: &[&str]) {
    assert_eq!(Vec::from_iter(search(word)), slugs, "a search for {word}");
}

fn sees_each_change(start: fn(&World) -> Search) {
    let w = World::new();
    w.write("ops/stays.md", "Bystander\n");
    let search = &mut start(&w);
    for n in 0..15 {
        w.write("ops/a.md", "Walrus\n");
        assert_finds(search, "walrus", &["ops.a"]);
        // This edit keeps the file's size and inode, and may fall in the same clock tick.
        w.write("ops/a.md", "Gannet\n");
        assert_finds(search, "gannet", &["ops.a"]);
        w.write("ops/.a.swap", "Puffin\n");
        w.rename("ops/.a.swap", "ops/a.md");
        assert_finds(search, "puffin", &["ops.a"]);
        w.rename("ops/a.md", "ops/b.md");
        assert_finds(search, "puffin", &["ops.b"]);
        w.write(".gitignore", "b.md\n");
        assert_finds(search, "puffin", &[]);
        w.write(".gitignore", "");
        assert_finds(search, "puffin", &["ops.b"]);
        w.remove("ops/b.md");
        assert_finds(search, "puffin", &[]);

        // Every other round brings back a folder's name that the server has known.
        let (old, new) = (format!("old{}", n / 2), format!("new{}", n / 2));
        w.write(&format!("{old}/sub/c.md"), "Heron\n");
        assert_finds(search, "heron", &[&format!("{old}.sub-c")]);
        w.rename(&old, &new);
        assert_finds(search, "heron", &[&format!("{new}.sub-c")]);
        w.write(&format!("{new}/sub/c.md"), "Otter\n");
        assert_finds(search, "otter", &[&format!("{new}.sub-c")]);
        fs::remove_dir_all(w.path(&new)).unwrap();
        assert_finds(search, "otter", &[]);

        let learned = w.learn("ops", "Skua");
        assert_finds(search, "skua", &[&learned.slug]);
        w.git("reset -q --hard HEAD~");
        assert_finds(search, "skua", &[]);
    }
}

fn sees_a_burst(start: fn(&World) -> Search) {
    let w = World::new();
    w.write("ops/first.md", "Walrus\n");
    let search = &mut start(&w);
    assert_finds(search, "walrus", &["ops.first"]);

    // The burst has more files than a server follows one by one.
    let burst: Vec<_> = (0..2500).map(|n| format!("ops/n{n}.md")).collect();
    w.write("ops/first.md", "Gannet\n");
    burst.iter().for_each(|path| w.write(path, "Filler\n"));
    w.write("ops/last.md", "Gannet\n");
    assert_finds(search, "gannet", &["ops.first", "ops.last"]);

    // These writes to only two files raise more events than the system queues.
    for n in 0..10_000 {
        w.write(&burst[n % 2], "Filler\n");
    }
    w.write("ops/last.md", "Puffin\n");
    assert_finds(search, "puffin", &["ops.last"]);

    burst.iter().for_each(|path| w.remove(path));
    assert_finds(search, "filler", &[]);
    w.write("ops/last.md", "Heron\n");
    assert_finds(search, "heron", &["ops.last"]);
}

#[test]
fn the_mcp_server_sees_each_change_at_once() {
    sees_each_change(mcp);
}

#[test]
fn the_web_view_sees_each_change_at_once() {
    sees_each_change(web);
}

#[test]
fn the_mcp_server_sees_a_burst_of_changes() {
    sees_a_burst(mcp);
}

#[test]
fn the_web_view_sees_a_burst_of_changes() {
    sees_a_burst(web);
}

#[test]
fn a_server_that_cannot_watch_scans() {
    sees_each_change(|w| {
        // A file stands where the watcher would keep its markers.
        w.write(".git/memrepo/watch", "");
        mcp(w)
    });
}

/// Starts a server that is never asked anything, and returns it with a search that uses the command line.
#[cfg(target_os = "linux")]
fn beside_a_server(w: &World) -> (Mcp, Search) {
    let server = Mcp::new(w);
    crate::agents::wait_for("the watcher", || {
        w.path(".git/memrepo/watch/address").exists()
    });
    let home = w.home.clone();
    let search = move |word: &str| {
        let mut recall = std::process::Command::new(crate::world::BIN);
        let found = recall
            .env_clear()
            .env("HOME", &home)
            .current_dir(&home)
            .args(["recall", "--json", word])
            .output()
            .unwrap();
        crate::world::column(&serde_json::from_slice(&found.stdout).unwrap(), "slug")
            .into_iter()
            .collect()
    };
    (server, Box::new(search))
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_beside_a_server_sees_each_change_at_once() {
    sees_each_change(|w| {
        let (server, mut search) = beside_a_server(w);
        Box::new(move |word| {
            let _running = &server;
            search(word)
        })
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_command_relies_on_the_watcher_only_while_that_answers() {
    let w = World::new();
    w.write("ops/a.md", "Walrus\n");
    let link = w.home.join("link");
    fs::hard_link(w.path("ops/a.md"), &link).unwrap();
    let (server, mut search) = beside_a_server(&w);
    // No watcher sees a change through a hard link, so missing one shows that there was no scan.
    let mut round = 0;
    crate::agents::wait_for("a command that does not scan", || {
        round += 1;
        fs::write(&link, format!("Walrus {round}x\n")).unwrap();
        search(&format!("{round}x")).is_empty()
    });
    w.write(".git/info/exclude", "a.md\n");
    assert_finds(&mut search, "walrus", &[]);
    w.git("add --force ops/a.md");
    assert_finds(&mut search, "walrus", &["ops.a"]);
    for (signal, word) in [("STOP", "gannet"), ("CONT", "puffin"), ("KILL", "heron")] {
        w.program("sh", &format!("-c 'kill -{signal} {}'", server.child.id()))
            .ok();
        // These are more questions than the watcher's queue holds.
        for n in 0..12 {
            w.write("ops/b.md", format!("{word}{n}\n"));
            assert_finds(&mut search, &format!("{word}{n}"), &["ops.b"]);
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_copy_of_a_watched_store_has_no_socket_and_sees_its_own_edits() {
    let w = World::new();
    w.write("ops/a.md", "Walrus\n");
    let (_server, mut search) = beside_a_server(&w);
    assert_finds(&mut search, "walrus", &["ops.a"]);
    w.program("sh", "-c 'test -z \"$(find ~/memrepo -type s)\" && mv ~/memrepo ~/first && cp -a ~/first ~/memrepo'").ok();
    for word in ["gannet", "puffin", "heron"] {
        w.write("ops/a.md", format!("{word}\n"));
        assert_finds(&mut search, word, &["ops.a"]);
    }
}

/// Starts a server, and waits until other commands ask its watcher.
fn watched(w: &World) -> Mcp {
    let mut mcp = Mcp::new(w);
    mcp.call("search", json!({"query": "walrus"}));
    crate::agents::wait_for("the watcher", || {
        w.path(".git/memrepo/watch/address").exists()
    });
    w.ok("list");
    mcp
}

#[test]
fn an_edit_through_a_hard_link_reaches_status_commit_sync_and_a_write() {
    let w = World::new();
    let memory = w.learn("ops", "Target");
    w.program("git", "init -q --bare remote.git").ok();
    w.ok("sync --remote remote.git");
    let link = w.home.join("link.md");
    let _server = watched(&w);
    for (command, says) in [
        ("status", "ops.target.md"),
        ("commit", "1 file"),
        ("sync", "1 sent"),
        ("revise ops.target --append Last", "Updated"),
    ] {
        let _ = fs::remove_file(&link);
        fs::hard_link(w.path(&memory.path), &link).unwrap();
        w.ok("list");
        writeln!(
            fs::File::options().append(true).open(&link).unwrap(),
            "Before {command}"
        )
        .unwrap();
        w.ok(command).prints(says);
    }
    w.assert_clean();
    assert_eq!(w.read(&memory.path).matches("Before").count(), 4);
}

#[test]
fn a_store_that_was_moved_is_not_answered_for_by_the_watcher_of_its_old_place() {
    let w = World::new();
    w.write("ops/a.md", "Walrus\n");
    let mut server = watched(&w);
    let moved = w.home.join("moved");
    fs::rename(&w.store, &moved).unwrap();
    w.program("cp", "-a").arg(&moved).arg(&w.store).ok();
    for word in ["gannet", "puffin", "skua"] {
        fs::write(moved.join("ops/a.md"), word).unwrap();
        w.write("ops/a.md", format!("Other{word}"));
        let found = server.call("search", json!({"query": format!("other{word}")}));
        assert_eq!(ids(&found["nodes"]), ["ops.a"]);
        w.ok("show ops.a").prints(&format!("Other{word}"));
        w.ok("--store moved show ops.a").prints(word).omits("Other");
    }
}

#[test]
fn a_repository_that_is_made_inside_the_store_leaves_it_at_once() {
    let w = World::new();
    w.write("vendor/a.md", "Walrus\n");
    let _server = watched(&w);
    w.ok("recall walrus").prints("vendor.a");
    w.git("init -q vendor");
    w.ok("recall walrus").omits("vendor.a");
}

#[test]
fn a_reader_that_is_overtaken_in_its_scan_hides_no_later_edit() {
    let w = World::new();
    (0..2000).for_each(|number| w.write(&format!("bulk/{number}.md"), "Filler\n"));
    let memory = w.learn("ops", "Target");
    let _server = watched(&w);
    for round in 0..5 {
        // A new folder makes the next reader scan.
        fs::create_dir(w.path(&format!("folder{round}"))).unwrap();
        let mut reader = w.cmd("recall target").spawn();
        let id = reader.child.id();
        let has_one_thread =
            || fs::read_dir(format!("/proc/{id}/task")).is_ok_and(|all| all.count() == 1);
        while has_one_thread() && reader.child.try_wait().unwrap().is_none() {}
        let signal = |name: &str| {
            w.program("sh", "-c")
                .arg(format!("kill -{name} {id}"))
                .run()
        };
        signal("STOP");
        // If the reader was stopped with the index locked, these wait until it goes on.
        let mut others = w.program("sh", "-c").arg(format!(
            "'{0}' revise ops.target --append Round && echo hand{round} >> '{1}' && '{0}' show ops.target",
            crate::world::BIN, w.path(&memory.path).display())).spawn();
        let started = std::time::Instant::now();
        while others.child.try_wait().unwrap().is_none() && started.elapsed().as_secs() < 3 {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        signal("CONT");
        reader.wait();
        others.wait().exited(0);
        w.ok("show ops.target").prints(&format!("hand{round}"));
    }
}

#[test]
fn a_commit_that_lands_after_the_watcher_has_answered_is_read_whole() {
    let w = store(&[("ops.a", "title: Old"), ("ops.b", "title: Old")]);
    let search = &mut mcp(&w);
    for title in ["Heron", "Otter", "Tern"] {
        // The second search finds the index fresh, so that the next reader goes by the watcher.
        (0..2).for_each(|_| drop(search("old")));
        let index = rusqlite::Connection::open(w.path(".git/memrepo/index.db")).unwrap();
        index.execute_batch("BEGIN IMMEDIATE").unwrap();
        seed(&w, "ops.a", &format!("title: {title}"));
        // The reader hears of the first file only, and then waits for the index.
        let reader = w.cmd("list --json").spawn();
        std::thread::sleep(std::time::Duration::from_millis(300));
        seed(&w, "ops.b", &format!("title: {title}"));
        w.git_commit();
        drop(index);
        assert_eq!(column(&reader.wait().json(), "title"), [title; 2]);
    }
}

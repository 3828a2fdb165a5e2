//! memrepo splices its changes into git's index file. Git has to read the result as its own work.

use crate::world::World;

/// Tries each version of git's index, alone and with each extension that git writes: the cached trees, the
/// undone conflicts, the untracked files, the file system monitor and the offset tables.
#[test]
fn git_reads_a_spliced_index_of_every_version_and_extension() {
    for version in 2..=4 {
        let w = World::new();
        let long = format!("ops/{}.md", "long-".repeat(30));
        for path in [
            "ops/a.md",
            "ops/a b/é.md",
            "ops.md",
            "ops-x/b.md",
            "web/c.md",
            &long,
        ] {
            w.write(path, "Walrus\n");
        }
        w.git_commit();
        if version > 2 {
            w.git("update-index --skip-worktree web/c.md");
        }
        let monitor = w.script("monitor", "printf 'token\\0/\\0'");
        for extension in ["TREE", "REUC", "UNTR", "FSMN", "EOIE", "IEOT"] {
            add_extension(&w, extension, &monitor.to_string_lossy().replace('\\', "/"));
            w.git(&format!(
                "update-index --index-version {version} --force-write-index"
            ));
            let index = w.bytes(".git/index");
            assert_eq!(index[7], version);
            assert!(
                index.windows(4).any(|bytes| bytes == extension.as_bytes()),
                "no {extension}"
            );

            let note = w.learn("ops", &format!("Note {extension}"));
            assert_index_is_head(&w);
            w.ok(&format!(
                "revise {} --domain ops-x --reason Moved",
                note.slug
            ));
            assert_index_is_head(&w);
            let mark = if version > 2 { "S" } else { "H" };
            assert_eq!(w.git("ls-files -v web"), format!("{mark} web/c.md"));
        }
    }
}

fn add_extension(w: &World, extension: &str, monitor: &str) {
    let commands = match extension {
        "TREE" => vec!["write-tree".into()],
        "REUC" => {
            let (blob, none) = (w.git("rev-parse HEAD:ops.md"), "0".repeat(40));
            let stages =
                format!("0 {none}\tops.md\n100644 {blob} 2\tops.md\n100644 {blob} 3\tops.md\n");
            w.git_cmd("update-index --index-info").stdin(stages).ok();
            vec!["add ops.md".into()]
        }
        "UNTR" => vec!["config core.untrackedCache true".into()],
        "FSMN" => vec![
            format!("config core.fsmonitor '{monitor}'"),
            "update-index --fsmonitor".into(),
        ],
        "EOIE" => vec!["config index.recordEndOfIndexEntries true".into()],
        _ => vec!["config index.threads 2".into()],
    };
    commands
        .iter()
        .for_each(|command: &String| drop(w.git(command)));
}

#[track_caller]
fn assert_index_is_head(w: &World) {
    let entries = "'--format=%(objectmode) %(objectname) %(path)'";
    assert_eq!(
        w.git(&format!("ls-files {entries}")),
        w.git(&format!("ls-tree -r {entries} HEAD"))
    );
    // `fsck` checks the file's checksum and its cached trees.
    w.git("fsck --strict --no-dangling");
    assert_eq!(w.git("write-tree"), w.git("rev-parse HEAD^{tree}"));
    w.assert_clean();
}

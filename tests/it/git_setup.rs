//! Repositories in unusual states, and those that sign commits.

use crate::skip::skip;
use crate::world::World;

pub fn store() -> World {
    let w = World::new();
    w.learn("ops", "Walrus");
    w
}

/// Checks that a write exits 1, explains itself, changes nothing and keeps the piped text, and that reads
/// still work.
#[track_caller]
pub fn assert_write_refused(w: &World, cause: &str) {
    let out = w.unchanged(|| w.cmd("learn - --domain ops").stdin("Typed once").exits(1));
    w.assert_kept(out.mentions(cause), "Typed once");
    assert_eq!(w.slugs("recall walrus"), ["ops.walrus"]);
}

#[track_caller]
fn assert_blocked(w: &World, cause: &str) {
    assert_write_refused(w, cause);
    w.refused("commit");
    let status = w.json("status");
    assert!(status["blocked"].is_string(), "{status}");
}

/// Makes `side` and the current branch change the same line of a file.
fn diverge(w: &World) {
    w.write(".git/info/attributes", "* merge=text\n");
    w.git("checkout -q -b side");
    w.write("ops/x.md", "Side\n");
    w.git_commit();
    w.git("checkout -q -");
    w.write("ops/x.md", "Main\n");
    w.git_commit();
}

#[test]
fn a_detached_head_blocks_writes_until_it_is_attached() {
    let w = store();
    w.git("checkout -q --detach");
    assert_blocked(&w, "detached");
    w.git("checkout -q -");
    w.learn("ops", "Next");
}

#[test]
fn a_stopped_merge_blocks_writes() {
    let w = store();
    diverge(&w);
    w.git_cmd("merge side").exits(1);
    assert_blocked(&w, "merge");
    assert!(w.path(".git/MERGE_HEAD").exists());
}

#[test]
fn a_stopped_rebase_blocks_writes() {
    let w = store();
    diverge(&w);
    w.git_cmd("rebase side").exits(1);
    assert_blocked(&w, "rebase");
    w.git("rebase --abort");
    w.learn("ops", "Next");
}

#[test]
fn a_sparse_checkout_blocks_writes() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let w = store();
        w.learn("web", "Out of sight");
        w.git(&format!("sparse-checkout set --cone {index} ops .memrepo"));
        assert_blocked(&w, "sparse");
    }
}

#[test]
fn a_split_index_blocks_writes() {
    let w = store();
    w.git("update-index --split-index");
    assert_blocked(&w, "split");
}

fn assert_format_blocked(init_flag: &str, cause: &str) {
    let w = store();
    std::fs::remove_dir_all(w.path(".git")).unwrap();
    if w.git_cmd("init -q").arg(init_flag).run().code != Some(0) {
        return skip(&format!("this git has no {init_flag}"));
    }
    w.git_commit();
    assert_blocked(&w, cause);
}

#[test]
fn reftable_blocks_writes() {
    assert_format_blocked("--ref-format=reftable", "reftable");
}

#[test]
fn sha256_objects_block_writes() {
    assert_format_blocked("--object-format=sha256", "256");
}

#[test]
fn a_foreign_git_lock_is_named_and_never_removed() {
    for locked in ["index", "HEAD", "branch"] {
        let w = store();
        let lock = match locked {
            "branch" => format!("{}.lock", w.git("symbolic-ref HEAD")),
            name => format!("{name}.lock"),
        };
        let path = format!(".git/{lock}");
        w.write(&path, "");
        assert_write_refused(&w, &lock);
        assert_eq!(w.read(&path), "");

        w.remove(&path);
        w.learn("ops", "Next");
        assert_eq!(w.slugs("list").len(), 2);
        w.assert_clean();
    }
}

#[test]
fn commits_carry_the_git_identity_once_there_is_one() {
    let w = store();
    assert_ne!(w.git("log -1 --format=%an"), "");
    w.git("config --global user.name configured");
    w.git("config --global user.email configured@example.invalid");
    w.learn("ops", "Next");
    assert_eq!(
        w.git("log -1 --format='%an %ae'"),
        "configured configured@example.invalid"
    );
}

/// A shell script that stands in for gpg.
pub const SIGNER: &str = r"cat > /dev/null
printf '\n[GNUPG:] SIG_CREATED D 1 8 00 0 0\n' >&2
printf '%s\n' '-----BEGIN PGP SIGNATURE-----' '' mock '-----END PGP SIGNATURE-----'";

fn sign_with(w: &World, script: &str) {
    w.git_cmd("config gpg.program")
        .arg(w.script("mock-gpg", script))
        .ok();
    w.git("config commit.gpgsign true");
}

#[test]
fn commits_are_signed_where_git_would_sign_them() {
    let w = store();
    sign_with(&w, SIGNER);
    w.learn("ops", "Next");
    assert!(w.git("cat-file commit HEAD").contains("\ngpgsig "));
    w.assert_clean();
}

#[test]
fn a_failed_signature_never_gives_an_unsigned_commit() {
    let w = store();
    sign_with(&w, "cat > /dev/null; exit 2");
    assert_write_refused(&w, "gpg");
}

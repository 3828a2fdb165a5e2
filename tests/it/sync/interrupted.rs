//! What a killed git leaves behind, and merges that the user has begun.

use super::*;

/// Runs `cmd` until its git calls the `reference-transaction` hook in `folder` and the shell
/// condition `when` holds. Then kills it, that git and the hook.
#[cfg(unix)]
fn kill_during(w: &World, cmd: crate::world::Cmd, folder: &str, when: &str) {
    use crate::agents::wait_for;
    use crate::world::kill;

    let hook = format!(
        "if {when}; then
    rm \"$0\"; echo $PPID $$ > ~/ids.new; mv ~/ids.new ~/ids; exec sleep 30
fi"
    );
    w.script(&format!("{folder}/reference-transaction"), &hook);
    let mut running = cmd.spawn();
    let ids = w.home.join("ids");
    wait_for("the hook", || ids.exists());
    running.child.kill().unwrap();
    running.child.wait().unwrap();
    for id in fs::read_to_string(ids).unwrap().split_whitespace() {
        kill(id.parse().unwrap());
        // Until it is dead or a zombie, it may still hold a lock.
        let state = || w.program("ps", "-o stat= -p").arg(id).run().stdout;
        wait_for("its end", || {
            matches!(state().trim().get(..1), None | Some("Z"))
        });
    }
}

const REF_LOCK: &str = ".git/refs/remotes/origin/main.lock";

#[cfg(unix)]
#[test]
fn the_sync_after_a_killed_fetch_works_unaided() {
    let (_remote, a, b) = pair();
    a.learn("ops", "Otter");
    a.ok("sync");
    kill_during(&b, b.cmd("sync"), "memrepo/.git/hooks", "[ $1 = prepared ]");
    assert!(b.path(REF_LOCK).exists());
    converge(&[&b, &a]);
    assert_holds(&b, &["Otter"]);
}

#[test]
fn a_ref_lock_that_another_git_left_stays_and_is_named() {
    let (_remote, a, b) = pair();
    a.learn("ops", "Otter");
    a.ok("sync");
    b.write(REF_LOCK, "");
    for _ in 0..2 {
        b.refused("sync").warns("origin/main.lock");
    }
    b.fails("doctor").mentions("origin/main.lock");
    b.remove(REF_LOCK);
    converge(&[&b, &a]);
}

#[cfg(unix)]
#[test]
fn a_killed_clone_can_be_run_again() {
    let (remote, a, _b) = pair();
    let w = World::empty();
    let configure = w.program("git", "config --global core.hooksPath ~/hooks");
    configure.ok();
    let clone = || w.cmd("clone").arg(&remote.host.store);
    let when = "[ $1 = committed ] && grep -q refs/heads/main";
    kill_during(&w, clone(), "hooks", when);
    clone().ok();
    w.learn("ops", "Otter");
    converge(&[&w, &a]);
    assert_holds(&w, &["Walrus", "Otter"]);
}

/// Gives the store a branch `side` with a note of its own, and moves both branches on.
fn branch_off(w: &World) {
    w.git("checkout -q -b side");
    put(w, "ops.side", "", "Narwhal\n");
    w.git_commit();
    w.git("checkout -q -");
    w.learn("ops", "Otter");
}

/// Checks that `args` refuses to finish what git has begun, whose state is in `.git/<state>`.
#[track_caller]
fn assert_left_alone(remote: &Remote, w: &World, args: &str, state: &str) -> crate::world::Out {
    configure(w, "delay_seconds = 0");
    let tip = remote.tip();
    let out = w.refused(args);
    assert!(w.path(".git").join(state).exists(), "{state} is gone");
    assert_eq!(remote.tip(), tip);
    out
}

#[test]
fn sync_never_finishes_the_users_own_merge() {
    for args in ["sync --automatic", "sync"] {
        let (remote, a, _b) = pair();
        branch_off(&a);
        a.git("merge -q --no-commit side");
        assert_left_alone(&remote, &a, args, "MERGE_HEAD").warns("merge");
    }
}

#[test]
fn sync_never_finishes_the_users_own_rebase() {
    for args in ["sync --automatic", "sync"] {
        let (remote, a, _b) = pair();
        branch_off(&a);
        a.git_cmd("rebase side --exec false").exits(1);
        assert_left_alone(&remote, &a, args, "rebase-merge").warns("rebase");
    }
}

#[test]
fn only_a_manual_sync_finishes_a_stopped_pull() {
    for (how, state) in [("--no-rebase", "MERGE_HEAD"), ("--rebase", "rebase-merge")] {
        let (remote, a, b) = pair_with(|w| w.write("ops/chart.png", "PNG\0Walrus"));
        a.write("ops/chart.png", "PNG\0Otter");
        git_push(&a);
        b.write("ops/chart.png", "PNG\0Puffin");
        b.git_commit();
        b.git_cmd("pull -q").arg(how).exits(1);
        assert_left_alone(&remote, &b, "sync --automatic", state);
        converge(&[&b, &a]);
        assert_holds(&a, &["Otter", "Puffin"]);
    }
}

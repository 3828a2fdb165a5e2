//! A team whose main branch takes changes only through review.

use super::*;

#[derive(Clone, Copy, Debug)]
pub enum Landing {
    Merge,
    Squash,
    Rebase,
}

pub const LANDINGS: [Landing; 3] = [Landing::Merge, Landing::Squash, Landing::Rebase];

impl Host {
    pub fn protect_main(&self) {
        let hook = "[ \"$1\" != refs/heads/main ] || [ -n \"$REVIEWER\" ] || { echo protected >&2; exit 1; }";
        self.w.script("shared.git/hooks/update", hook);
    }

    pub fn proposals(&self) -> Vec<String> {
        let branches = self.git("for-each-ref --format=%(refname:short) refs/heads/memrepo");
        branches.lines().map(String::from).collect()
    }

    fn check_out(&self, branch: &str) {
        self.w.git("fetch -q --prune");
        self.w
            .git(&format!("checkout -q -B review origin/{branch}"));
    }

    fn push_to(&self, branch: &str) {
        self.w
            .git_cmd(&format!("push -q origin HEAD:{branch}"))
            .env("REVIEWER", "1")
            .ok();
    }

    /// Commits what the reviewer changes to a branch.
    pub fn edit(&self, branch: &str, change: impl FnOnce(&World)) {
        self.check_out(branch);
        change(&self.w);
        self.w.git_commit();
        self.push_to(branch);
    }

    /// Lands a branch with plain git, as a host would. False if git cannot.
    pub fn land(&self, branch: &str, how: Landing) -> bool {
        let (start, args) = match how {
            Landing::Merge => ("main", format!("merge --no-ff --no-edit origin/{branch}")),
            Landing::Squash => ("main", format!("merge --squash origin/{branch}")),
            Landing::Rebase => (branch, "rebase --force-rebase origin/main".into()),
        };
        self.check_out(start);
        if self.w.git_cmd(&args).run().code != Some(0) {
            self.w.git_cmd("rebase --abort").run();
            self.w.git("reset -q --hard");
            return false;
        }
        if matches!(how, Landing::Squash) {
            self.w.git("commit -q --allow-empty -m 'Add memories'");
        }
        self.push_to("main");
        true
    }

    pub fn delete(&self, branch: &str) {
        self.git(&format!("branch -q -D {branch}"));
    }
}

const HERON: &str = "birds/birds.heron.md";
const TERN: &str = "birds/birds.tern.md";

/// A member who has proposed a change to one memory and a new memory, and the name of the proposal's branch.
fn proposed() -> (Host, World, String) {
    let host = Host::new();
    let founder = host.member("founder");
    founder.ok("learn Heron --why Fish --domain birds --to team");
    founder.ok("sync");
    host.protect_main();
    let w = user("member");
    host.add(&w, "team --propose");
    w.ok("learn --update birds.heron --text 'Heron wades'");
    w.ok("learn Tern --domain birds --to team");
    w.ok("sync").prints("wait for review");
    let [branch] = host.proposals().try_into().unwrap();
    (host, w, branch)
}

/// Checks that the member has just what the main branch has, and that further syncs neither send nor say
/// anything.
#[track_caller]
fn assert_settled(host: &Host, w: &World) {
    let clone = w.home.join(".local/share/memrepo/stores/team");
    assert_eq!(
        git_in(w, &clone, "rev-parse HEAD^{tree}"),
        host.git("rev-parse main^{tree}")
    );
    assert_eq!(git_in(w, &clone, "status --porcelain"), "");
    w.ok("sync").omits("review").omits("conflict");
    assert_eq!(host.proposals(), [""; 0]);
}

#[test]
fn a_protected_branch_leads_to_the_flag_and_changes_work_at_once() {
    let (host, w, _) = proposed();
    w.ok("recall wades").prints("team:birds.heron");
    let tip = host.git("rev-parse main");
    let other = host.member("other");
    other.ok("recall heron").omits("wades");
    other.ok("learn Skua --domain birds --to team");
    other.fails("sync").warns("--propose");
    host.add(&other, "team --propose");
    other.ok("sync");
    assert_eq!(
        (host.proposals().len(), host.git("rev-parse main")),
        (2, tip)
    );
}

#[test]
fn sync_converges_however_a_proposal_lands() {
    for how in LANDINGS {
        for is_deleted in [false, true] {
            println!("{how:?}, deleted: {is_deleted}");
            let (host, w, branch) = proposed();
            w.ok("learn --update birds.tern --text 'Tern dives'");
            w.ok("sync");
            host.edit("main", |host| host.write("birds/gull.md", "Gull\n"));
            assert!(host.land(&branch, how));
            if is_deleted {
                host.delete(&branch);
            }
            w.ok("sync").omits("review").omits("conflict");
            assert_settled(&host, &w);
            assert_eq!(w.slugs("list").len(), 3);
            w.ok("show birds.tern").prints("Tern dives");
        }
    }
}

#[test]
fn what_was_written_since_goes_into_the_next_proposal() {
    for how in LANDINGS {
        let (host, w, branch) = proposed();
        assert!(host.land(&branch, how));
        w.ok("learn --update birds.tern --text 'Tern dives'");
        w.ok("sync").prints("wait for review").omits("conflict");
        let [next] = host.proposals().try_into().unwrap();
        assert_eq!(
            host.git(&format!("diff --name-only main {next}")),
            TERN,
            "{how:?}"
        );
        assert!(host.land(&next, how));
        w.ok("sync");
        assert_settled(&host, &w);
        w.ok("show birds.tern").prints("Tern dives");
    }
}

#[test]
fn the_author_is_told_once_of_what_was_edited_or_dropped() {
    for how in LANDINGS {
        for syncs_between in [false, true] {
            println!("{how:?}, syncs between: {syncs_between}");
            let (host, w, branch) = proposed();
            host.edit(&branch, |host| {
                replace(&host.path(HERON), "wades", "stalks");
                host.remove(TERN);
            });
            let mut told = String::new();
            if syncs_between {
                told += &w.ok("sync").stdout;
            }
            assert!(host.land(&branch, how));
            told += &w.ok("sync").stdout;
            for news in ["birds.heron was edited", "birds.tern was dropped"] {
                assert_eq!(told.matches(news).count(), 1, "{news} in {told}");
            }
            assert_settled(&host, &w);
            w.ok("recall 'heron tern'")
                .prints("Heron stalks")
                .omits("birds.tern");
            let command = told
                .split('`')
                .find(|part| part.contains("show team:birds.tern"))
                .unwrap();
            w.ok(command.strip_prefix("memrepo ").unwrap())
                .prints("Tern");
        }
    }
}

#[test]
fn a_shared_memory_that_was_dropped_can_be_restored() {
    let (host, w, branch) = proposed();
    w.learn("birds", "Skua");
    w.ok("share birds.skua --to team");
    w.ok("sync");
    host.delete(&branch);
    w.ok("sync").prints("`memrepo restore own:birds.skua`");
    w.ok("restore own:birds.skua");
    assert_eq!(names(&w.json("recall skua")), ["own:birds.skua"]);
}

#[test]
fn a_closed_proposal_is_not_made_again() {
    let (host, w, branch) = proposed();
    host.delete(&branch);
    w.ok("learn Skua --domain birds --to team");
    w.ok("sync")
        .prints("birds.heron was dropped")
        .prints("birds.tern was dropped");
    let [next] = host.proposals().try_into().unwrap();
    assert_eq!(
        host.git(&format!("diff --name-only main {next}")),
        "birds/birds.skua.md"
    );
    assert!(host.land(&next, Landing::Merge));
    w.ok("sync");
    assert_settled(&host, &w);
}

#[test]
fn a_later_edit_on_the_main_branch_is_not_taken_for_a_review() {
    // Landing by rebase is left out, since a later edit then looks just like a reviewer's commit.
    for how in [Landing::Merge, Landing::Squash] {
        let (host, w, branch) = proposed();
        assert!(host.land(&branch, how));
        host.delete(&branch);
        host.edit("main", |host| replace(&host.path(HERON), "Fish", "Frogs"));
        w.ok("sync").omits("review");
        assert_settled(&host, &w);
        w.ok("show birds.heron").prints("Frogs").prints("wades");
    }
}

#[test]
fn an_open_proposal_takes_in_the_main_branch_so_that_plain_git_can_land_it() {
    let (host, w, branch) = proposed();
    host.edit("main", |host| replace(&host.path(HERON), "Fish", "Frogs"));
    w.ok("sync").prints("wait for review").omits("edited");
    w.ok("show birds.heron").prints("Frogs").prints("wades");
    assert!(host.land(&branch, Landing::Squash));
    w.ok("sync").omits("review");
    assert_settled(&host, &w);
}

#[test]
fn what_a_background_sync_learned_waits_for_the_next_session() {
    let (host, w, branch) = proposed();
    host.delete(&branch);
    crate::agents::configure(&w, "sync", "delay_seconds", 0);
    w.ok("sync --automatic --store team");
    assert!(
        Agent::new(&w)
            .start()
            .message
            .contains("birds.tern was dropped")
    );
    Agent::new(&w).start().omits("dropped");
}

#[test]
fn a_teammates_same_edit_on_main_leaves_the_proposal_open() {
    for file in [HERON, TERN] {
        let (host, w, branch) = proposed();
        let edited = host.git(&format!("show {branch}:{file}")) + "\n";
        host.edit("main", |host| host.write(file, &edited));
        w.ok("sync").prints("wait for review").omits("in review");
        assert_eq!(host.proposals(), std::slice::from_ref(&branch));
        assert!(host.land(&branch, Landing::Squash));
        w.ok("sync").omits("in review");
        assert_settled(&host, &w);
        w.ok("show birds.tern");
        w.ok("show birds.heron").prints("wades");
    }
}

#[test]
fn a_dropped_change_is_not_proposed_again_with_a_later_edit() {
    let (host, w, branch) = proposed();
    w.ok("revise birds.tern --append Dives");
    w.ok("revise birds.tern --domain seabirds --reason Moved");
    w.ok("learn --update birds.heron --text 'Heron wades slowly'");
    host.delete(&branch);
    let told = w.ok("sync").stdout;
    assert_eq!(told.matches("not proposed again").count(), 2, "{told}");
    assert_settled(&host, &w);
    let show = told
        .split('`')
        .find(|part| part.contains("show team:birds.tern"))
        .unwrap();
    w.ok(show.trim_start_matches("memrepo ")).prints("Dives");
}

#[test]
fn leaving_review_publishes_nothing_that_was_rejected_or_deleted() {
    for syncs_between in [false, true] {
        let (host, w, branch) = proposed();
        host.delete(&branch);
        if syncs_between {
            w.ok("sync");
        }
        w.ok("learn Walrus --domain birds --to team");
        w.ok("learn --remove birds.walrus");
        w.ok("learn Skua --domain birds --to team");
        host.add(&w, "team");
        w.cmd("sync").env("REVIEWER", "1").ok();
        let history = host.git("log -p main");
        assert!(
            history.contains("Skua") && !history.contains("Tern") && !history.contains("wades"),
            "{history}"
        );
        host.assert_lacks("walrus");
        assert_settled(&host, &w);
    }
}

#[test]
fn leaving_review_sends_an_open_proposal_to_main_and_closes_it() {
    let (host, w, _) = proposed();
    host.add(&w, "team");
    w.cmd("sync").env("REVIEWER", "1").ok();
    assert_settled(&host, &w);
    w.ok("show birds.tern");
}

#[test]
fn session_start_keeps_the_news_that_it_has_no_room_for() {
    let (host, w, branch) = proposed();
    for number in 0..11 {
        w.ok(&format!("learn 'Gull {number}' --domain birds --to team"));
    }
    w.ok("sync");
    host.delete(&branch);
    crate::agents::configure(&w, "sync", "delay_seconds", 0);
    w.ok("sync --automatic --store team");
    let start = Agent::new(&w).raw(
        "session-start",
        "SessionStart",
        json!({"source": "startup"}),
    );
    let told = text(&start["systemMessage"]);
    assert_eq!(told.matches("dropped in review").count(), 10);
    assert!(told.contains("3 more"), "{told}");
    assert_eq!(w.ok("sync").stdout.matches("dropped in review").count(), 3);
}

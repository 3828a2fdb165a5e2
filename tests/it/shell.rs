//! What the shell and the terminal get: help, completion and paging.

#[cfg(target_os = "linux")]
use crate::shortcuts::store;
use crate::world::World;
#[cfg(target_os = "linux")]
use crate::world::memories::seed;

#[test]
fn help_fits_one_screen_and_says_how_to_see_every_command() {
    let w = World::empty();
    let help = w.ok("--help").stdout;
    assert!(
        help.lines().count() <= 45 && help.lines().all(|line| line.chars().count() <= 88),
        "{help}"
    );
    assert!(
        help.contains("\n  learn ") && !help.contains("\n  entity ") && help.contains("help --all"),
        "{help}"
    );
    w.ok("help --all")
        .prints("\n  learn ")
        .prints("\n  entity ");
    w.ok("help entity").prints("memrepo entity");
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_slugs_domains_tags_stores_and_still_flags() {
    let w = store();
    let script = r#"eval "$(memrepo completions bash)"
COMP_LINE=$1 COMP_POINT=${#1}; read -ra COMP_WORDS <<<"$1"; [[ $1 == *' ' ]] && COMP_WORDS+=("")
COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); word=${COMP_WORDS[-1]}
_memrepo memrepo "${word##*[:=]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}""#;
    for (line, found) in [
        ("show ops.b", "ops.backups ops.backups-restore"),
        ("show own:bi", "billing.cents"),
        ("connect ops.backups cau", "caused_by"),
        ("connect ops.backups about bi", "billing.cents"),
        ("forget ops.backups bi", "billing.cents"),
        ("learn 'a b' --domain ", "billing ops"),
        ("list --domain=b", "billing"),
        ("list --tag ", "money nightly"),
        ("list --tag money,n", "money,nightly"),
        ("recall --from ", "own"),
        ("recall --lexi", "--lexical"),
        ("reca", "recall"),
    ] {
        let out = w
            .program("bash", "-c")
            .arg(script)
            .arg("bash")
            .arg(format!("memrepo {line}"))
            .ok();
        assert_eq!(out.stdout.trim(), found, "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn only_long_output_on_a_terminal_is_paged() {
    let mut w = store();
    (0..30).for_each(|n| seed(&w, &format!("big.n{n}"), ""));
    let pager = w.script("pager", "echo PAGED; wc -l");
    w.set("PAGER", pager);
    let on_terminal = |args: &str| {
        w.program("script", "-qec")
            .arg(format!("stty rows 20 cols 200; memrepo {args}"))
            .arg("/dev/null")
            .ok()
    };
    on_terminal("list").prints("PAGED").prints("33");
    on_terminal("list -n 3").omits("PAGED");
    on_terminal("list --json").omits("PAGED");
    w.ok("list").omits("PAGED");
}

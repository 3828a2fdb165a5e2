//! Shell completion. clap's scripts know the commands and flags, and ask us for slugs, domains, tags and stores.

use std::collections::BTreeSet;

use clap::{Arg, Command};
use clap_complete::Shell;

use super::app::App;
use super::user_config::{UserConfig, expand_home};
use crate::error::Result;
use crate::format::{Kind, Relation};
use crate::ops::read;
use crate::stores::places;

/// The lines added to Bash's completion function. Bash breaks words at `:` and `=`, so each value is cut down
/// to the part that Bash takes for the current word.
const BASH: &str = r#"    local line=${COMP_LINE:0:COMP_POINT} values
    mapfile -t values < <(memrepo completions bash --line="$line" 2>/dev/null) 2>/dev/null
    if [[ ${#values[@]} -gt 0 ]]; then
        line=${line##* }
        COMPREPLY=("${values[@]#"${line%"$2"}"}")
        return 0
    fi
"#;
const ZSH: &str = r#"    local -a values
    values=(${(f)"$(memrepo completions zsh --line="${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
    if (( $#values )); then
        compadd -a values
        return
    fi
"#;
const FISH: &str = r#"function __memrepo_values
    memrepo completions fish --line=(commandline -cp | string collect) 2>/dev/null | string match -r '.+'
end
complete -c memrepo -n '__memrepo_values >/dev/null' -f -a '(__memrepo_values)'
"#;

pub fn script(shell: Shell, mut command: Command) -> String {
    let mut bytes = Vec::new();
    clap_complete::generate(shell, &mut command, "memrepo", &mut bytes);
    let script = String::from_utf8_lossy(&bytes).into_owned();
    let first =
        |lines: &str| script.replacen("_memrepo() {\n", &format!("_memrepo() {{\n{lines}"), 1);
    match shell {
        Shell::Bash => first(BASH),
        Shell::Zsh => first(ZSH),
        Shell::Fish => {
            let flags: String = flags_with_values(&command)
                .iter()
                .map(|flag| format!(" -l {flag}"))
                .collect();
            format!(
                "{script}{FISH}complete -c memrepo -n '__memrepo_values >/dev/null'{flags} -x -a '(__memrepo_values)'\n"
            )
        }
        _ => script,
    }
}

/// The long flags whose values memrepo completes. Fish needs the list, since it completes a flag's value only
/// from what is declared for that flag.
fn flags_with_values(command: &Command) -> BTreeSet<&str> {
    let own = command
        .get_arguments()
        .filter(|arg| Value::of(arg, &[]).is_some())
        .filter_map(Arg::get_long);
    own.chain(command.get_subcommands().flat_map(flags_with_values))
        .collect()
}

enum Value {
    Slug,
    Domain,
    Tag,
    Store,
    Kind,
    Relation,
    Setting,
}

impl Value {
    fn of(arg: &Arg, commands: &[&str]) -> Option<Self> {
        let name = arg
            .get_value_names()
            .and_then(<[_]>::first)
            .map_or("", |name| name.as_str());
        Some(match (commands, arg.get_long().unwrap_or_default(), name) {
            (_, "tag" | "tags", _) => Self::Tag,
            (_, "kind", _) => Self::Kind,
            (_, _, "STORE" | "DIR|NAME") | (["store", "remove"], "", _) => Self::Store,
            (_, _, "DOMAIN") | (["domain", ..], "", "NAME" | "OLD" | "FROM" | "INTO") => {
                Self::Domain
            }
            (["config", _], "", "KEY") => Self::Setting,
            (_, _, "REL") => Self::Relation,
            (_, _, "REF" | "R" | "FROM" | "TO" | "A" | "B") => Self::Slug,
            _ => return None,
        })
    }
}

/// The completions of a command line's last word, each as a whole word. Empty if memrepo does not complete
/// that argument.
pub fn values(app: &mut App, line: &str) -> Result<Vec<String>> {
    let (before, word) = line.rsplit_once(' ').unwrap_or_default();
    let mut root = (app.describe)();
    root.build();
    let (mut command, mut commands, mut positionals, mut awaited) =
        (&root, Vec::new(), 0, None::<&Arg>);
    let flag = |command: &'_ Command, word: &str| {
        let is_it = |arg: &&Arg| {
            arg.get_long()
                .is_some_and(|long| word.strip_prefix("--") == Some(long))
        };
        command
            .get_arguments()
            .position(|arg| is_it(&arg) && arg.get_action().takes_values())
    };
    let nth = |command, at: Option<usize>| Command::get_arguments(command).nth(at?);
    for word in shlex::split(before).unwrap_or_default().into_iter().skip(1) {
        if let Some(arg) = awaited.take() {
            app.store_flag = (arg.get_id() == "store")
                .then(|| expand_home(word.into()))
                .or(app.store_flag.take());
        } else if word.starts_with('-') {
            awaited = nth(command, flag(command, &word));
        } else if let Some(inner) = command.find_subcommand(&word) {
            command = inner;
            commands.push(inner.get_name());
        } else {
            positionals += 1;
        }
    }
    let joined = word
        .split_once('=')
        .filter(|(name, _)| name.starts_with("--"));
    let arg = match (awaited, joined) {
        (Some(arg), _) => Some(arg),
        (_, Some((name, _))) => nth(command, flag(command, name)),
        _ if word.starts_with('-') => None,
        _ => {
            let many = command
                .get_positionals()
                .find(|arg| matches!(arg.get_action(), clap::ArgAction::Append));
            command.get_positionals().nth(positionals).or(many)
        }
    };
    let Some(value) = arg.and_then(|arg| Value::of(arg, &commands)) else {
        return Ok(Vec::new());
    };
    let typed = joined
        .map_or(word, |(_, typed)| typed)
        .rsplit(',')
        .next()
        .unwrap_or_default();
    let stores = app.stores()?;
    let mut names = match value {
        Value::Store => places(stores.settings())?
            .into_iter()
            .map(|(name, _)| name)
            .collect(),
        Value::Kind => Kind::ALL.iter().map(|kind| kind.name().into()).collect(),
        Value::Relation => Relation::ALL
            .iter()
            .map(|relation| relation.name().into())
            .collect(),
        Value::Setting => UserConfig::default().settings()?.keys().cloned().collect(),
        Value::Slug => stores.read(|view| read::names_beginning(view, typed))?,
        Value::Domain => stores
            .read(|view| view.domain_counts())?
            .into_iter()
            .map(|(name, _)| name)
            .collect(),
        Value::Tag => stores.read(read::tags)?,
    };
    // A name may come from someone else's file, so one that the shell could read as syntax is left out.
    names.retain(|name| {
        name.starts_with(typed)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || ".-_:/".contains(c))
    });
    Ok(names
        .into_iter()
        .map(|name| format!("{}{name}", &word[..word.len() - typed.len()]))
        .collect())
}

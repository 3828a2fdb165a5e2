//! Words the hint of an error in terms of commands and flags.

use crate::error::Hint;

pub fn word(hint: &Hint) -> String {
    match hint {
        Hint::Text(text) => text.clone(),
        Hint::CheckPermissions if super::caller::agent().is_some() => {
            "the agent's sandbox may keep commands from writing there; memrepo's MCP tools, such as `remember`, work all the same".into()
        }
        Hint::CheckPermissions => hint.to_string(),
        Hint::RemoveSecret => "remove it, or pass --allow-secret".into(),
        Hint::GiveDomain => "name one, such as `--domain billing`".into(),
        Hint::GiveName => "give one with --name".into(),
        Hint::GiveDecision => "say what was decided with --decision".into(),
        Hint::GiveRationale => "say why with --rationale".into(),
        Hint::GiveField => "pass a field; --help lists them".into(),
        Hint::GiveTrigger => "pass --keyword, --path, --command, --repo or --exclude".into(),
        Hint::GiveRemote => format!("{hint}, with `memrepo sync --remote URL`"),
        Hint::KeepShown => "use --keep shown".into(),
        Hint::Snooze => "to change its time, use `memrepo reminder snooze`".into(),
        Hint::FindSlug => "`memrepo list` and `memrepo recall` show slugs".into(),
        Hint::ListDomains => "see `memrepo domain list`".into(),
        Hint::ListStores => "see `memrepo store list`".into(),
        Hint::InStore { name } => format!(
            "a command works within one store; give --store {name}, or `memrepo share` the memories to one"
        ),
        Hint::ListReminders => "see `memrepo reminder list`".into(),
        Hint::ListRules { domain } => format!("see `memrepo rule list --domain {domain}`"),
        Hint::Retitle { domain } => format!("{hint}: `memrepo domain update {domain} --title`"),
        Hint::MoveSingly { domain } => format!("{hint}: `memrepo revise REF --domain {domain}`"),
        Hint::ListEdges { slug } => format!("`memrepo show {slug}` lists its edges"),
        Hint::Restore { slug } => format!("bring it back first with `memrepo restore {slug}`"),
        Hint::ChangeRationale { slug } => {
            format!("change it with `memrepo decision update {slug} --rationale ...`")
        }
    }
}

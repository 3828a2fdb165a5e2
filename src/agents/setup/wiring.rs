//! Reports which hosts are set up, and any faults in their setup.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value as Json;

use super::files;
use super::plan::{Offer, Plan};
use crate::agents::hosts::{self, Host};
use crate::agents::launch::{Launch, our_hook};
use crate::agents::setting::{Change, Setting};
use crate::platform::Homes;

#[derive(Serialize)]
pub struct Wiring {
    pub agent: &'static str,
    pub hooks: bool,
    pub server: bool,
    pub fault: Option<String>,
    /// The offers of `setup` that the user has not accepted yet.
    pub offers: Vec<Offer>,
}

/// The hosts that have our hooks or our server.
pub fn wiring(homes: &Homes) -> Vec<Wiring> {
    hosts::ALL
        .iter()
        .filter_map(|host| of(*host, homes))
        .collect()
}

pub fn has_hooks(host: &dyn Host, homes: &Homes) -> bool {
    host.hooks(homes, &Launch::default())
        .iter()
        .any(|setting| match setting.change {
            Change::File(_) => setting.file.exists(),
            _ => !ours_in(&value(setting)).is_empty(),
        })
}

fn value(setting: &Setting) -> Json {
    let text = files::read(&setting.file)
        .ok()
        .flatten()
        .unwrap_or_default();
    setting
        .value_in(&files::parse(&setting.file, &text))
        .clone()
}

/// The command words and the tool matcher of each memrepo hook in an event's list.
fn ours_in(list: &Json) -> Vec<(Vec<String>, Option<&str>)> {
    let groups = list.as_array().into_iter().flatten();
    let hooks = groups.flat_map(|group| {
        let entries = group["hooks"]
            .as_array()
            .map_or(std::slice::from_ref(group), Vec::as_slice);
        entries
            .iter()
            .filter_map(our_hook)
            .map(|words| (words, group["matcher"].as_str()))
    });
    hooks.collect()
}

/// Whether a hook is registered as this release would register it. A different program path, a different
/// store and additional matched tools are allowed, since the user may choose those.
fn is_current(setting: &Setting) -> bool {
    let wanted = match &setting.change {
        Change::Hook(entry) => Json::from([entry.clone()].as_slice()),
        Change::File(text) => {
            return files::read(&setting.file).ok().flatten().as_ref() == Some(text);
        }
        _ => return true,
    };
    let present = value(setting);
    ours_in(&wanted).iter().all(|(command, tools)| {
        ours_in(&present).iter().any(|(words, matcher)| {
            let covers = |tool: &str| {
                matcher
                    .is_none_or(|given| given.split('|').any(|one| [tool, "*", ""].contains(&one)))
            };
            // The four words after the program are `hook NAME --agent HOST`.
            command[1..5].iter().all(|word| words.contains(word))
                && tools.is_none_or(|tools| tools.split('|').all(covers))
        })
    })
}

fn of(host: &'static dyn Host, homes: &Homes) -> Option<Wiring> {
    let server = host
        .server(homes, &Launch::default())
        .first()
        .and_then(|setting| Launch::of_server(&value(setting)));
    let (name, has_hooks, has_server) = (host.name(), has_hooks(host, homes), server.is_some());
    if !has_hooks && !has_server {
        return None;
    }
    let launch = server.unwrap_or(Launch {
        program: "memrepo".into(),
        options: Vec::new(),
    });
    let hooks = host.hooks(homes, &launch);
    let mut programs = vec![launch.program.clone()];
    for setting in &hooks {
        programs.extend(
            ours_in(&value(setting))
                .into_iter()
                .map(|(mut words, _)| words.swap_remove(0)),
        );
    }
    let fault = match programs
        .iter()
        .find(|program| Path::new(program).is_absolute() && !Path::new(program).exists())
    {
        Some(program) => Some(format!("runs {program}, which is gone")),
        None => (has_hooks && !hooks.iter().all(is_current))
            .then(|| "has hooks that are out of date".into()),
    };
    let plan = Plan::new(homes, &launch, PathBuf::new());
    let switched_off = plan.hooks_off_in(host).map(|file| {
        format!(
            "{name} runs no hooks, since {} switches them off",
            file.display()
        )
    });
    let offers = [Offer::AllowTools, Offer::ReplaceMemory]
        .into_iter()
        .filter(|offer| !plan.files_to_change(host, *offer).is_empty());
    Some(Wiring {
        agent: name,
        hooks: has_hooks,
        server: has_server,
        fault: fault
            .map(|fault| format!("{name} {fault}; run `memrepo setup {name}`"))
            .or(switched_off),
        offers: offers.collect(),
    })
}

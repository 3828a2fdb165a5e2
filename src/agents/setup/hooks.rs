//! Our entries among an agent's hooks.

use serde_json::{Value as Json, json};

use super::agent::{Agent, Binding};
use super::files::{self, within};
use super::launch::{Launch, our_hook};
use crate::error::Result;
use crate::format::json::Object;
use crate::ops::read::extended;
use crate::platform::{Homes, IS_WINDOWS};

const HOOK_SECONDS: u32 = 20;

/// One of our hooks as an agent's settings have it.
pub struct Registered {
    pub event: String,
    pub hook: String,
    pub tools: Option<String>,
    pub program: String,
}

pub fn registered(agent: Agent, homes: &Homes) -> Vec<Registered> {
    let settings = agent
        .hooks_file(homes)
        .map(|file| files::settings(&file))
        .unwrap_or_default();
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            let entries = group["hooks"]
                .as_array()
                .map_or(std::slice::from_ref(group), Vec::as_slice);
            found.extend(
                entries
                    .iter()
                    .filter_map(our_hook)
                    .map(|(program, hook)| Registered {
                        event: event.clone(),
                        hook,
                        tools: group["matcher"].as_str().map(str::to_owned),
                        program,
                    }),
            );
        }
    }
    found
}

/// Adds our hooks, or with no `launch` removes them.
pub fn set_hooks(agent: Agent, settings: &mut Object, launch: Option<&Launch>) -> Result<()> {
    if agent == Agent::Cursor && launch.is_some() {
        settings.entry("version").or_insert(json!(1));
    }
    within(settings, "hooks", json!({}), |events| {
        agent.bindings().into_iter().try_for_each(|binding| {
            let wanted = launch.map(|launch| group(agent, binding, launch));
            within(events.as_object_mut()?, binding.0, json!([]), |groups| {
                groups.as_array_mut().map(|groups| set_hook(groups, wanted))
            })
            .ok()
        })
    })
}

/// Cursor lists single hooks, and the others groups of them.
fn group(agent: Agent, (_, hook, tools): Binding, launch: &Launch) -> Json {
    let mut entry = extended(
        json!({ "type": "command" }),
        launch.hook_entry(agent, hook, IS_WINDOWS),
    );
    entry["timeout"] = json!(HOOK_SECONDS * if agent == Agent::Gemini { 1000 } else { 1 });
    let group = if agent == Agent::Cursor {
        entry
    } else {
        json!({ "hooks": [entry] })
    };
    extended(group, json!(tools.map(|tools| json!({ "matcher": tools }))))
}

/// Leaves just `wanted` of ours among an event's groups of hooks.
fn set_hook(groups: &mut Vec<Json>, mut wanted: Option<Json>) {
    groups.retain_mut(|group| {
        if wanted.take_if(|wanted| wanted == group).is_some() {
            return true;
        } else if our_hook(group).is_some() {
            return false;
        }
        let Some(hooks) = group
            .get_mut("hooks")
            .and_then(Json::as_array_mut)
            .filter(|hooks| !hooks.is_empty())
        else {
            return true;
        };
        hooks.retain(|hook| our_hook(hook).is_none());
        !hooks.is_empty()
    });
    groups.extend(wanted);
}

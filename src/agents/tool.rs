//! A call of a tool, in a hook's event or in a transcript. Hosts name the same things differently, so each
//! accessor tries all the names.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::sessions::Action;

const PATCH_START: &str = "*** Begin Patch";
const PATCH_HEADERS: [&str; 4] = [
    "*** Add File: ",
    "*** Update File: ",
    "*** Delete File: ",
    "*** Move to: ",
];

pub struct Tool<'a> {
    pub name: &'a str,
    pub input: &'a Json,
    /// Where the agent works.
    pub folder: &'a Path,
}

impl Tool<'_> {
    /// Whether the tool changes files.
    pub fn is_edit(&self) -> bool {
        let name = self.name.to_lowercase();
        let has_verb = ["edit", "write", "patch", "replace", "create"]
            .iter()
            .any(|verb| name.contains(verb));
        has_verb && !name.contains("todo")
    }

    /// The texts under these keys of the tool's input, whether single or in lists.
    fn inputs(&self, keys: &'static [&str]) -> impl Iterator<Item = &str> {
        let values = keys.iter().map(|key| &self.input[*key]);
        let items = values.flat_map(|value| {
            value
                .as_array()
                .map_or(std::slice::from_ref(value), Vec::as_slice)
        });
        items.filter_map(Json::as_str)
    }

    fn patched(&self) -> impl Iterator<Item = &str> {
        let patches = self
            .inputs(&["command", "cmd", "input", "patch", "patchText"])
            .chain(self.input.as_str());
        patches.flat_map(str::lines).filter_map(|line| {
            PATCH_HEADERS
                .iter()
                .find_map(|header| line.strip_prefix(header))
        })
    }

    /// The files that the tool touches.
    pub fn files(&self) -> Vec<PathBuf> {
        let named = self.inputs(&[
            "file_path",
            "filePath",
            "files",
            "path",
            "notebook_path",
            "absolute_path",
            "paths",
            "include",
        ]);
        named
            .chain(self.patched())
            .map(|file| self.folder.join(file.trim()))
            .collect()
    }

    /// The tool's shell command line, and the folder that it runs in.
    pub fn command(&self) -> Option<(String, PathBuf)> {
        let line = match self.input.get("command").unwrap_or(&self.input["cmd"]) {
            Json::String(line) if !line.starts_with(PATCH_START) => line.clone(),
            Json::Array(_) => shlex::try_join(self.inputs(&["command"])).ok()?,
            _ => return None,
        };
        let below = self
            .inputs(&["dir_path", "workdir", "working_directory"])
            .next();
        Some((line, self.folder.join(below.unwrap_or_default())))
    }

    /// The action that a session's digest records for this call, if any.
    pub fn action(&self) -> Option<Action> {
        let writes_memory = ["remember", "revise"]
            .iter()
            .any(|tool| self.name.ends_with(tool));
        if writes_memory && self.name.contains(env!("CARGO_PKG_NAME")) {
            Some(Action::Save)
        } else if self.is_edit() || self.patched().next().is_some() {
            Some(Action::Edit(self.files()))
        } else {
            self.command().map(|(line, _)| Action::Command(line))
        }
    }
}

/// The texts of a tool's answer, with repeats left out.
pub fn output<'j>(answers: impl IntoIterator<Item = &'j Json>) -> String {
    fn texts<'j>(value: &'j Json, all: &mut Vec<&'j str>) {
        match value {
            Json::String(text) if !all.contains(&text.as_str()) => all.push(text),
            Json::Array(items) => items.iter().for_each(|item| texts(item, all)),
            Json::Object(fields) => fields
                .iter()
                .filter(|(key, _)| *key != "type")
                .for_each(|(_, field)| texts(field, all)),
            _ => {}
        }
    }
    let mut all = Vec::new();
    answers
        .into_iter()
        .for_each(|answer| texts(answer, &mut all));
    all.join("\n")
}

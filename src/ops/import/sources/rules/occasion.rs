//! When a host applies a rules file, going by the file's place and its front matter.

use crate::format::{Key, Memory, path, split_commas};

/// Keys that describe a file, and have no bearing on when it applies.
const DESCRIPTIVE: [&str; 3] = ["name", "description", "title"];
const GLOB_KEYS: [&str; 3] = ["paths", "globs", "applyTo"];

/// One place in which a host loads a file.
#[derive(Clone, PartialEq)]
pub struct Use {
    /// The file's path from the root.
    pub path: String,
    /// The folder that its rules are about, which is empty or ends in `/`.
    pub folder: String,
    /// The occasion of the file that takes this one in, where the host loads the two together.
    pub inherited: Option<Occasion>,
}

#[derive(Clone, PartialEq)]
pub enum Occasion {
    Always,
    /// For the files that these globs match. They are relative to the root.
    Files(Vec<String>),
    /// For the task that the file's description names.
    OnRequest,
    /// Only when a prompt names the file of this name.
    ByName(String),
}

/// The host whose conventions for front matter a file follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Claude,
    Cursor,
    Copilot,
}

impl Dialect {
    pub fn of(file: &str) -> Self {
        match file.to_ascii_lowercase() {
            name if name.ends_with(".mdc") => Self::Cursor,
            name if name.ends_with(".instructions.md") => Self::Copilot,
            _ => Self::Claude,
        }
    }

    /// The only key whose globs the host reads.
    fn glob_key(self) -> &'static str {
        GLOB_KEYS[self as usize]
    }
}

impl Occasion {
    /// When a file applies. If it is loaded in several places, it applies wherever any of them does.
    pub fn of(file: &Memory, uses: &[Use]) -> Self {
        let each = uses.iter().map(|place| Self::at(file, place));
        let widest = each.reduce(|first, second| match (first, second) {
            (Self::Always, _) | (_, Self::Always) => Self::Always,
            (Self::Files(first), Self::Files(second)) => Self::Files([first, second].concat()),
            (files @ Self::Files(_), _) | (_, files @ Self::Files(_)) => files,
            (first, _) => first,
        });
        widest.unwrap_or(Self::Always)
    }

    /// When the files apply that a file takes in with `@path`. None for Claude Code, which loads each on its own terms.
    pub fn for_imports(file: &Memory, place: &Use) -> Option<Self> {
        (Dialect::of(&place.path) != Dialect::Claude).then(|| Self::at(file, place))
    }

    fn at(
        file: &Memory,
        Use {
            path,
            folder,
            inherited,
        }: &Use,
    ) -> Self {
        if let Some(inherited) = inherited {
            return inherited.clone();
        }
        // A folder's name, such as `[id]` or `!old`, must not be read as a pattern.
        let folder = &format!(
            "{}{}",
            if folder.starts_with('!') { "./" } else { "" },
            globset::escape(folder)
        );
        let dialect = Dialect::of(path);
        let mut globs = own_globs(file, path);
        let is_for_all = |glob: &String| ["*", "**", "**/*"].contains(&glob.as_str());
        let has_exclusions = globs.iter().any(|glob| glob.starts_with('!'));
        if (dialect == Dialect::Cursor && file.flag("alwaysApply"))
            || (globs.iter().any(is_for_all) && !has_exclusions)
        {
            globs.clear();
        } else if globs.is_empty() && dialect != Dialect::Claude {
            return if file.text("description").is_some() {
                Self::OnRequest
            } else {
                Self::ByName(path::file_name(path).into())
            };
        }
        match (globs.is_empty(), folder.is_empty()) {
            (true, true) => Self::Always,
            (true, false) => Self::Files(vec![format!("{folder}**")]),
            _ => Self::Files(
                globs
                    .iter()
                    .map(|glob| from_root(glob, folder, dialect))
                    .collect(),
            ),
        }
    }

    /// Sets the keys by which a rule arrives on this occasion.
    pub fn apply(&self, rule: &mut Memory) {
        match self {
            Self::Always => {}
            Self::Files(globs) => rule.add_to_list(Key::Paths, globs.clone()),
            Self::OnRequest => rule.set(Key::OnRequest, true),
            Self::ByName(name) => {
                let short = name.split('.').next().unwrap_or(name);
                rule.add_to_list(Key::Keywords, vec![format!("@{short}"), name.into()]);
            }
        }
    }
}

/// The globs in a file's front matter that its host reads.
pub fn own_globs(file: &Memory, path: &str) -> Vec<String> {
    let items = file.list(Dialect::of(path).glob_key());
    let globs = items.iter().flat_map(|item| split_commas(item));
    globs
        .map(|glob| glob.trim_matches(['"', '\'']).to_owned())
        .collect()
}

/// Rewrites a glob from a rules file in `folder` so that it is relative to the root. A glob with no `/`
/// matches at any depth, except in Cursor.
fn from_root(glob: &str, folder: &str, dialect: Dialect) -> String {
    if let Some(excluded) = glob.strip_prefix('!').filter(|rest| !rest.starts_with('(')) {
        return format!("!{}", from_root(excluded, folder, dialect));
    }
    let is_anchored = glob.contains('/') || glob == "**";
    match folder {
        "" if is_anchored || dialect != Dialect::Cursor => glob.into(),
        "" => format!("./{glob}"),
        _ if glob.starts_with(folder) => glob.into(),
        _ if is_anchored || dialect == Dialect::Cursor => {
            format!(
                "{folder}{}",
                glob.trim_start_matches("./").trim_start_matches('/')
            )
        }
        _ => format!("{folder}**/{glob}"),
    }
}

/// A sentence for each thing in a file's front matter that has no effect.
pub fn not_understood(file: &Memory, path: &str) -> Vec<String> {
    let (dialect, globs, mut found) = (Dialect::of(path), own_globs(file, path), Vec::new());
    for (key, _) in file.fields.iter().filter(|(_, value)| !value.is_empty()) {
        let is_in = |keys: &[&str]| keys.iter().any(|known| known.eq_ignore_ascii_case(key));
        if is_in(&DESCRIPTIVE)
            || is_in(&[dialect.glob_key()])
            || (dialect == Dialect::Cursor && is_in(&["alwaysApply"]))
        {
            continue;
        }
        found.push(match is_in(&GLOB_KEYS) {
            true => format!(
                "its host reads `{}` and not `{key}`, so `{key}` has no effect",
                dialect.glob_key()
            ),
            false => format!("the key `{key}` has no effect"),
        });
    }
    let is_extended = |glob: &&String| {
        ["!(", "@(", "+(", "?(", "*("]
            .iter()
            .any(|sign| glob.contains(sign))
    };
    found.extend(
        globs
            .iter()
            .filter(is_extended)
            .map(|glob| format!("the brackets in `{glob}` are read as part of a name")),
    );
    if !globs.is_empty() && globs.iter().all(|glob| glob.starts_with('!')) {
        found.push("its patterns only exclude files, so it never applies".into());
    } else if !globs.is_sorted_by_key(|glob| glob.starts_with('!')) {
        found.push("a pattern that excludes files also wins over the patterns after it".into());
    }
    found
}

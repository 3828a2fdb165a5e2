//! What a file's place in the store says about it. Paths are relative, with `/`.

use super::slug;

pub const INBOX: &str = "inbox";

/// Markdown outside hidden folders, except the store's own README.
pub fn is_memory(path: &str) -> bool {
    without_extension(path).len() < path.len()
        && !path.eq_ignore_ascii_case("README.md")
        && !path.split('/').any(|part| part.starts_with('.'))
}

pub fn without_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((rest, extension)) if extension.eq_ignore_ascii_case("md") => rest,
        _ => path,
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn stem(path: &str) -> &str {
    without_extension(file_name(path))
}

pub fn domain(path: &str) -> String {
    path.split_once('/')
        .map_or_else(|| INBOX.into(), |(folder, _)| slug::domain(folder))
}

/// The part of the path below the domain's folder.
pub fn below_domain(path: &str) -> &str {
    path.split_once('/').map_or(path, |(_, below)| below)
}

/// `billing/billing.md`
pub fn is_domain_node(path: &str) -> bool {
    path.split_once('/').is_some_and(|(folder, below)| {
        !below.contains('/') && slug::domain(stem(below)) == slug::domain(folder)
    })
}

/// The slug of a file that states none.
pub fn derived_slug(path: &str) -> String {
    let (domain, below) = (domain(path), without_extension(below_domain(path)));
    let name = below.strip_prefix(&format!("{domain}.")).unwrap_or(below);
    slug::of(&domain, name)
}

/// Where a relative link in the file at `from` leads. None if it leaves the store.
pub fn join(from: &str, link: &str) -> Option<String> {
    let mut parts: Vec<&str> = if link.starts_with('/') {
        vec![]
    } else {
        from.split('/').collect()
    };
    parts.pop();
    for part in link.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

/// The path of another file in the same folder.
pub fn beside(path: &str, name: &str) -> String {
    format!("{}{name}", &path[..path.len() - file_name(path).len()])
}

/// `a/b.txt` becomes `a/b<suffix>.txt`.
pub fn with_suffix(path: &str, suffix: &str) -> String {
    match file_name(path)
        .rsplit_once('.')
        .filter(|(stem, _)| !stem.is_empty())
    {
        Some((stem, extension)) => beside(path, &format!("{stem}{suffix}.{extension}")),
        None => format!("{path}{suffix}"),
    }
}

//! Where this program is.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A path that still starts this program after an upgrade. Package managers keep each version in a
/// folder of its own and point a link at the current one, so such a link is preferred.
pub fn own_path() -> Option<&'static Path> {
    static PATH: OnceLock<Option<PathBuf>> = OnceLock::new();
    PATH.get_or_init(find).as_deref()
}

fn find() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    let real = program.canonicalize().ok()?;
    // npm keeps a package in one place, and its link may lead to a launcher after the next upgrade.
    if real.iter().any(|folder| folder == "node_modules") {
        return Some(real);
    }
    let called = PathBuf::from(env::args_os().next().unwrap_or_default());
    let typed = (called.components().count() > 1)
        .then(|| std::path::absolute(&called).ok())
        .flatten();
    let mut name = PathBuf::from(called.file_name().or(program.file_name())?);
    if cfg!(windows) {
        name.set_extension("exe");
    }
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search_path)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(&name));
    let is_link = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|target| target == real)
            && path.ancestors().any(Path::is_symlink)
    };
    Some(
        typed
            .into_iter()
            .chain(on_path)
            .find(is_link)
            .unwrap_or(program),
    )
}

/// Whether a program lies where a runner such as `uvx` or `npx` unpacks it for one run, and later deletes it.
pub fn is_in_cache(program: &Path) -> bool {
    const FOLDERS: [&str; 6] = [
        "_npx",
        "dlx",
        "archive-v0",
        "environments-v2",
        ".cache",
        "Caches",
    ];
    let mut folders = program
        .ancestors()
        .skip(1)
        .filter_map(|folder| folder.file_name()?.to_str());
    let mut named = ["XDG_CACHE_HOME", "UV_CACHE_DIR"]
        .into_iter()
        .filter_map(super::env::variable);
    folders.any(|name| {
        FOLDERS.contains(&name) || name.starts_with("bunx-") || name.starts_with("dlx-")
    }) || named.any(|cache| program.starts_with(cache))
}

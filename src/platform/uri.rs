//! Converts between paths and `file:` URIs.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The file that a URI names. None if this machine has no path for it.
pub fn to_path(uri: &str) -> Option<PathBuf> {
    path_text(uri, cfg!(windows)).map(PathBuf::from)
}

pub fn of_path(path: &Path) -> String {
    uri_text(&path.to_string_lossy(), cfg!(windows))
}

fn path_text(uri: &str, is_windows: bool) -> Option<String> {
    let decoded = percent_decode_str(uri.strip_prefix("file://")?)
        .decode_utf8()
        .ok()?;
    let (host, below) = decoded.split_once('/')?;
    let path = match (host, is_windows) {
        ("" | "localhost", false) => return Some(format!("/{below}")),
        (_, false) => return None,
        // Some editors write a share as `file:////server/share`.
        ("" | "localhost", true) if below.starts_with('/') => {
            format!("//{}", below.trim_start_matches('/'))
        }
        ("" | "localhost", true) => below.into(),
        (server, true) => format!("//{server}/{below}"),
    };
    Some(path.replace('/', "\\"))
}

fn uri_text(path: &str, is_windows: bool) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_')
        .remove(b'~')
        .remove(b':');
    let path = if is_windows {
        path.replace('\\', "/")
    } else {
        path.into()
    };
    // A resolved path on Windows begins with `\\?\`, or for a share with `\\?\UNC\`.
    let with_host = match (
        path.strip_prefix("//?/UNC/"),
        path.strip_prefix("//?/"),
        path.strip_prefix("//"),
    ) {
        (Some(share), ..) | (None, None, Some(share)) if is_windows => share.to_owned(),
        (_, Some(drive), _) if is_windows => format!("/{drive}"),
        _ => format!("/{}", path.trim_start_matches('/')),
    };
    format!("file://{}", utf8_percent_encode(&with_host, ESCAPED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_are_converted_both_ways() {
        for (path, resolved, uri) in [
            (
                r"C:\My notes\a.md",
                r"\\?\C:\My notes\a.md",
                "file:///C:/My%20notes/a.md",
            ),
            (
                r"\\nas\notes\a.md",
                r"\\?\UNC\nas\notes\a.md",
                "file://nas/notes/a.md",
            ),
        ] {
            assert_eq!([path, resolved].map(|path| uri_text(path, true)), [uri; 2]);
            assert_eq!(path_text(uri, true).unwrap(), path);
        }
        assert_eq!(path_text("file:///c%3A/a.md", true).unwrap(), r"c:\a.md");
        assert_eq!(
            path_text("file:////nas/notes", true).unwrap(),
            r"\\nas\notes"
        );
        assert_eq!(path_text("file://localhost/a%20b", false).unwrap(), "/a b");
        assert_eq!(path_text("file://nas/notes", false), None);
    }
}

//! The addresses of pages and images.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Percent-encodes text for use as one component of a URL.
pub fn encoded(text: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub fn memory_url(slug: &str) -> String {
    format!("/m/{}", encoded(slug))
}

pub fn image_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once('.')?.1.to_lowercase().as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "svg" => "image/svg+xml",
        _ => return None,
    })
}

/// The URL for a session reference such as `sessions:NAME#3`. The turn becomes the URL's fragment.
pub fn session_url(reference: &str) -> String {
    let bare = reference
        .split_once(':')
        .map_or(reference, |(_, bare)| bare);
    let (name, turn) = bare
        .split_once('#')
        .map_or((bare, String::new()), |(name, turn)| {
            (name, format!("#turn-{turn}"))
        });
    format!("/sessions/{}{turn}", encoded(name))
}

//! A memory file as text: its encoding, its line ends, and where the front matter lies.

use std::ops::Range;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Source {
    pub text: String,
    pub encoding: Encoding,
    /// Whether some bytes were not valid in the encoding, in which case `text` cannot be written back.
    pub lossy: bool,
}

pub enum Layout {
    BodyOnly,
    Fenced {
        yaml: Range<usize>,
        body_start: usize,
    },
    Unclosed {
        yaml_start: usize,
    },
    Toml {
        toml: Range<usize>,
        body_start: usize,
    },
}

impl Source {
    pub fn decode(bytes: &[u8]) -> Self {
        let (text, found, lossy) = encoding_rs::UTF_8.decode(bytes);
        let encoding = match bytes {
            _ if found == encoding_rs::UTF_16LE => Encoding::Utf16Le,
            _ if found == encoding_rs::UTF_16BE => Encoding::Utf16Be,
            [0xEF, 0xBB, 0xBF, ..] => Encoding::Utf8Bom,
            _ => Encoding::Utf8,
        };
        Self {
            text: text.into_owned(),
            encoding,
            lossy,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let utf16 = || std::iter::once(0xFEFF).chain(self.text.encode_utf16());
        match self.encoding {
            Encoding::Utf8 => self.text.clone().into_bytes(),
            Encoding::Utf8Bom => format!("\u{FEFF}{}", self.text).into_bytes(),
            Encoding::Utf16Le => utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::Utf16Be => utf16().flat_map(u16::to_be_bytes).collect(),
        }
    }

    /// The line end for lines that we add: that of the first line.
    pub fn line_end(&self) -> &'static str {
        match self.text.split_once('\n') {
            Some((first, _)) if first.ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// Finds where the front matter and the body lie. Only blank lines may come before the opening fence.
    pub fn layout(&self) -> Layout {
        let mut lines =
            lines_with_offsets(&self.text).skip_while(|(_, line)| line.trim().is_empty());
        let yaml_start = match lines.next() {
            Some((at, line)) if line.trim_end() == "---" => at + line.len(),
            Some((start, line)) if line.trim_end() == "+++" => {
                let toml = |(at, end): (usize, &str)| Layout::Toml {
                    toml: start + line.len()..at,
                    body_start: at + end.len(),
                };
                return lines
                    .find(|(_, line)| line.trim_end() == "+++")
                    .map_or(Layout::BodyOnly, toml);
            }
            // Hugo takes a JSON object with no fences, which is YAML too.
            Some((start, line)) if line.trim_end() == "{" => {
                let end = lines
                    .find(|(_, line)| line.trim_end() == "}")
                    .map(|(at, line)| at + line.len());
                let is_json = |end: &usize| {
                    serde_json::from_str::<serde::de::IgnoredAny>(&self.text[start..*end]).is_ok()
                };
                let end = end
                    .filter(|_| lines.any(|(_, line)| !line.trim().is_empty()))
                    .filter(is_json);
                return end.map_or(Layout::BodyOnly, |end| Layout::Fenced {
                    yaml: start..end,
                    body_start: end,
                });
            }
            _ => return Layout::BodyOnly,
        };
        match lines.find(|(_, line)| matches!(line.trim_end(), "---" | "...")) {
            Some((at, line)) => Layout::Fenced {
                yaml: yaml_start..at,
                body_start: at + line.len(),
            },
            None => Layout::Unclosed { yaml_start },
        }
    }

    /// Whether the lines end in CR alone, as on classic Mac OS. Git and YAML tools see such a file as one
    /// long line.
    pub fn has_only_cr_line_ends(&self) -> bool {
        !self.text.contains('\n') && self.text.trim_end().contains('\r')
    }

    pub fn line_at(&self, offset: usize) -> usize {
        self.text
            .bytes()
            .take(offset)
            .filter(|byte| *byte == b'\n')
            .count()
            + 1
    }
}

/// Each line with its line end, and where it starts.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let at = *next;
        *next += line.len();
        Some((at, line))
    })
}

/// A body as commands see it: `\n` for line ends, and no blank lines around it.
pub fn tidy_body(raw: &str) -> String {
    let first_line = lines_with_offsets(raw).find(|(_, line)| !line.trim().is_empty());
    let text = first_line.map_or("", |(at, _)| raw[at..].trim_end());
    if !text.contains('\r') {
        return text.to_owned();
    }
    text.split('\n')
        .map(|line| line.trim_end_matches('\r'))
        .collect::<Vec<_>>()
        .join("\n")
}

pub const LONE_CR: &str = "its lines end in CR alone; save it with LF or CRLF line ends";

/// What the merge driver's fallback leaves when memrepo cannot be run.
pub const FALLBACK_MARKER: &str = "<<<<<<< run memrepo sync";

/// The line of the first git conflict marker. Markers in a code fence are a quotation.
pub fn conflict_marker_line(text: &str) -> Option<usize> {
    if !text.contains("<<<<<<<") {
        return None;
    }
    let is_marker = |line: &str, marker| {
        line.strip_prefix(marker)
            .is_some_and(|rest: &str| rest.is_empty() || rest.starts_with(' '))
    };
    let (mut fenced, mut opened) = (false, None);
    for (index, line) in text.lines().enumerate() {
        if line.ends_with(FALLBACK_MARKER) && !line.starts_with([' ', '\t']) && !fenced {
            return Some(index + 1);
        } else if opened.is_some() && is_marker(line, ">>>>>>>") {
            return opened;
        } else if line.starts_with("```") || line.starts_with("~~~") {
            fenced = !fenced;
        } else if !fenced && is_marker(line, "<<<<<<<") {
            opened = opened.or(Some(index + 1));
        }
    }
    None
}

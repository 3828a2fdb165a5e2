//! Where the marker of an earlier erasure stood, in a file that a later one took out.
//!
//! A clone learns an erased text by comparing its own file with the remote's. If it has missed both
//! erasures, the remote has no such file any more. So the later notice says where the marker was, and
//! the clone reads the text from its own copy. The numbers tell nothing of the text, not even its length.

use std::fmt;

use crate::format::marker;
use crate::store::Oid;

#[derive(Debug, Clone, PartialEq)]
pub struct MarkerPlace {
    pub tag: String,
    /// The commit that wrote this version of the file.
    pub commit: Oid,
    /// How many lines stand above the marker, and how many below.
    pub lines: [usize; 2],
    /// How many bytes of its line stand before the marker, and how many after.
    pub bytes: [usize; 2],
}

impl MarkerPlace {
    /// The place of each marker that is alone on its line. With two on a line, it would be unclear where
    /// each replaced text begins and ends.
    pub fn all_in(text: &str, commit: Oid) -> Vec<Self> {
        let lines: Vec<_> = text.split('\n').collect();
        let place = |(above, line): (usize, &&str)| {
            let (before, rest) = line.split_once(&marker::in_text(""))?;
            let (tag, after) = rest.split_at_checked(marker::TAG_DIGITS)?;
            let is_alone = line
                .to_ascii_lowercase()
                .matches(&marker::in_slug(""))
                .count()
                == 1;
            (is_alone && marker::is_marker(&marker::in_slug(tag))).then(|| Self {
                tag: tag.into(),
                commit,
                lines: [above, lines.len() - above - 1],
                bytes: [before.len(), after.len()],
            })
        };
        lines.iter().enumerate().filter_map(place).collect()
    }

    /// The text at this place in the file as it was before the erasure. None if the file's lines do not fit
    /// this place, or if the text there overlaps a marker.
    pub fn text_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        let lines: Vec<_> = text.split('\n').collect();
        let line = lines
            .get(self.lines[0])
            .filter(|_| lines.len() - self.lines[0] - 1 == self.lines[1])?;
        line.get(self.bytes[0]..line.len().checked_sub(self.bytes[1])?)
            .filter(|text| !marker::overlaps(text))
    }

    pub fn parse(trailer: &str) -> Option<Self> {
        let [tag, commit, above, below, before, after] = trailer.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            tag: tag.into(),
            commit: commit.parse().ok()?,
            lines: [above.parse().ok()?, below.parse().ok()?],
            bytes: [before.parse().ok()?, after.parse().ok()?],
        })
    }
}

impl fmt::Display for MarkerPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            tag,
            commit,
            lines: [above, below],
            bytes: [before, after],
        } = self;
        write!(f, "{tag} {commit} {above} {below} {before} {after}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_leads_back_to_the_text_in_the_same_version_only() {
        let marked = "slug: a.erased-ab12\nERASED-ab12 or ERASED-ab12\nIt is ERASED-ab12, señor\n";
        let [place] = &MarkerPlace::all_in(marked, Oid::ZERO_SHA1)[..] else {
            panic!()
        };
        let place = MarkerPlace::parse(&place.to_string()).unwrap();
        let old = "slug: a.oh-my\nOh my or Oh my\nIt is Oh my, señor\n";
        assert_eq!(place.text_in(old), Some("Oh my"));
        assert_eq!(place.text_in(&format!("{old}More\n")), None);
        assert_eq!(place.text_in(marked), None);
    }
}

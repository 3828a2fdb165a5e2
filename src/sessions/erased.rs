//! Knows an erased text again, without keeping it.

use std::ops::Range;

/// Any large odd number would do.
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
/// What stands in a digest in place of an erased text.
pub const ERASED_MARK: &str = "[erased]";

/// The length and a rolling hash of a text.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Fingerprint {
    pub bytes: u32,
    pub hash: i64,
}

fn rolled(hash: u64, byte: u8) -> u64 {
    hash.wrapping_add(byte.into()).wrapping_mul(BASE)
}

impl Fingerprint {
    pub fn of(text: &str) -> Self {
        Self {
            bytes: text.len() as u32,
            hash: text.bytes().fold(0, rolled) as i64,
        }
    }

    /// Where the text stands in another.
    fn places(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (bytes, length) = (text.as_bytes(), self.bytes as usize);
        let (leaving, mut hash) = (BASE.wrapping_pow(self.bytes), 0_u64);
        (0..bytes.len()).filter_map(move |at| {
            let gone = at
                .checked_sub(length)
                .map_or(0, |first| u64::from(bytes[first]));
            hash = rolled(hash.wrapping_sub(gone.wrapping_mul(leaving)), bytes[at]);
            let place = (at + 1).checked_sub(length)?..at + 1;
            (hash as i64 == self.hash && text.get(place.clone()).is_some()).then_some(place)
        })
    }
}

/// Puts a mark in place of each erased text.
pub fn blank(text: &mut String, erased: &[Fingerprint]) {
    for fingerprint in erased {
        let mut places: Vec<_> = fingerprint.places(text).collect();
        places.dedup_by(|later, earlier| later.start < earlier.end);
        for place in places.into_iter().rev() {
            text.replace_range(place, ERASED_MARK);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_erased_text_is_found_at_either_end_and_inside_a_word() {
        let mut text = "añaña, xañañañax, añña, añaña".to_owned();
        blank(&mut text, &[Fingerprint::of("añaña")]);
        assert_eq!(text, "[erased], x[erased]ñax, añña, [erased]");
    }
}

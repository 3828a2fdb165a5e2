//! Recognises erased texts and secrets by hash, so that the texts need not be stored.

use std::ops::Range;

use percent_encoding::percent_decode;
use serde::{Deserialize, Serialize};

/// The multiplier of the rolling hash. Any large odd number would do.
const BASE: u64 = 0x9E37_79B9_7F4A_7C15;
/// What stands in a digest in place of an erased text.
pub const ERASED_MARK: &str = "[erased]";

/// The length and a rolling hash of a text's [`plain_bytes`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub bytes: u32,
    pub hash: i64,
}

fn rolled(hash: u64, byte: u8) -> u64 {
    hash.wrapping_add(byte.into()).wrapping_mul(BASE)
}

/// A text's bytes with percent escapes decoded, backslashes dropped, and each run of white space made one
/// space. Each byte comes with the range of the original text that it stands for.
fn plain_bytes(text: &str) -> Vec<(u8, Range<usize>)> {
    let (bytes, mut plain, mut at) = (text.as_bytes(), Vec::<(u8, Range<usize>)>::new(), 0);
    while let Some(&first) = bytes.get(at) {
        let escape = bytes
            .get(at..at + 3)
            .filter(|escape| first == b'%' && escape[1..].iter().all(u8::is_ascii_hexdigit));
        let (byte, length) = escape
            .and_then(|escape| percent_decode(escape).next())
            .map_or((first, 1), |byte| (byte, 3));
        let byte = if byte.is_ascii_whitespace() {
            b' '
        } else {
            byte
        };
        if byte != b'\\' && (byte != b' ' || plain.last().is_none_or(|(last, _)| *last != b' ')) {
            plain.push((byte, at..at + length));
        }
        at += length;
    }
    plain
}

impl Fingerprint {
    pub fn of(text: &str) -> Self {
        let plain = plain_bytes(text);
        Self {
            bytes: plain.len() as u32,
            hash: plain.iter().fold(0, |hash, (byte, _)| rolled(hash, *byte)) as i64,
        }
    }

    fn places(self, plain: &[(u8, Range<usize>)]) -> impl Iterator<Item = Range<usize>> {
        let (length, leaving, mut hash) =
            (self.bytes as usize, BASE.wrapping_pow(self.bytes), 0_u64);
        (0..plain.len()).filter_map(move |at| {
            let gone = at
                .checked_sub(length)
                .map_or(0, |first| u64::from(plain[first].0));
            hash = rolled(hash.wrapping_sub(gone.wrapping_mul(leaving)), plain[at].0);
            let first = (at + 1)
                .checked_sub(length)
                .filter(|_| hash as i64 == self.hash && length > 0)?;
            Some(plain[first].1.start..plain[at].1.end)
        })
    }
}

/// Replaces with `mark` each part of `text` that matches one of the fingerprints.
pub fn blank(text: &mut String, fingerprints: &[Fingerprint], mark: &str) {
    if fingerprints.is_empty() {
        return;
    }
    let plain = plain_bytes(text);
    let mut places: Vec<_> = fingerprints
        .iter()
        .flat_map(|fingerprint| fingerprint.places(&plain))
        .collect();
    places.retain(|place| text.get(place.clone()).is_some());
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    for place in places.into_iter().rev() {
        text.replace_range(place, mark);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_found_inside_a_word_wrapped_and_escaped() {
        let mut text = "aña b$, xaña\n  b\\$x, añb$, a%C3%B1a%20b%24".to_owned();
        blank(&mut text, &[Fingerprint::of("aña b$")], "_");
        assert_eq!(text, "_, x_x, añb$, _");
    }
}

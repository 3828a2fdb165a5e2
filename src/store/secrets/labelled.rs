//! Finds secrets by the label before them: `DB_PASSWORD=…`, `Bearer …` or "the password is …".

use super::labels::{self, Label};
use super::value::{
    Found, is_generated, is_name, is_placeholder, is_token_char, random_length, run,
};

/// The words that make a `key` secret, as in `API_KEY`. A bare `key` may be that of a cache or a table.
const SECRET_KEYS: [&str; 14] = [
    "api",
    "secret",
    "access",
    "private",
    "account",
    "signing",
    "encryption",
    "master",
    "app",
    "license",
    "auth",
    "admin",
    "service",
    "subscription",
];
/// Words that may follow "the password is" without being a password.
const ORDINARY: &str = "wrong incorrect invalid valid correct empty blank null none nil true false set unset missing optional \
    mandatory weak strong long short secret private secure safe sensitive hidden unknown known random different same there here \
    fine okay old new string str text password sent kept lost stale unique necessary visible available gone elsewhere";

/// The word "is" in the languages of the labels.
const IS: [&str; 15] = [
    "is ", "ist ", "es ", "est ", "é ", "è ", "это ", "— ", "是", "为", "為", "は", "는 ", "은 ",
    "lautet ",
];
const SPACES: &str = " \t\u{A0}\u{202F}\u{3000}";

pub fn find(text: &str) -> impl Iterator<Item = Found<'_>> {
    labels::find(text).filter_map(|(label, place)| {
        let (before, rest) = (&text[..place.start], &text[place.end..]);
        match label {
            Label::Scheme => header(rest),
            _ => judge(label, before, &text[place], assigned(before, rest)?),
        }
    })
}

/// Judges a table's cell by the heading of its column, which ends in `word`.
pub fn under_heading<'t>(
    label: Label,
    before: &str,
    word: &str,
    cell: &'t str,
) -> Option<Found<'t>> {
    let assigned = value_in(cell, Tie::Colon)
        .filter(|assigned| assigned.ends_phrase && !is_word(assigned.value))?;
    judge(label, before, word, assigned)
}

/// Decides whether the value assigned to a label is a secret. `word` is the label as it is spelled in the
/// text, and `before` is all the text before it.
fn judge<'t>(label: Label, before: &str, word: &str, assigned: Assigned<'t>) -> Option<Found<'t>> {
    match label {
        // A bare "pass" counts only before a random value, since "bypass" and "tests pass: 12" are not about
        // passwords.
        Label::Password if word.eq_ignore_ascii_case("pass") && !before.ends_with('_') => {
            password(Assigned {
                tie: Tie::Words,
                ..assigned
            })
            .filter(|found| is_generated(found.value))
        }
        Label::ForeignPassword if is_word(assigned.value) => None,
        Label::Password | Label::ForeignPassword => password(assigned),
        Label::Scheme => None,
        Label::Secret | Label::Token | Label::Key | Label::Signature => {
            key(label, before, assigned)
        }
    }
}

/// How a value is tied to its label.
#[derive(PartialEq)]
enum Tie {
    /// `=` with no space before it, as a shell or a `.env` file has it.
    Setting,
    Equals,
    Colon,
    /// "is", or the space after a flag.
    Words,
}

struct Assigned<'t> {
    tie: Tie,
    value: &'t str,
    is_quoted: bool,
    /// Whether no space follows the value, which shows that it is not just the first word of a sentence.
    ends_phrase: bool,
}

fn skip<'t>(text: &'t str, signs: &str) -> &'t str {
    &text[run(text, |c| signs.contains(c) || SPACES.contains(c)).len()..]
}

/// The value that follows a label, if `rest` ties one to it.
fn assigned<'t>(before: &str, rest: &'t str) -> Option<Assigned<'t>> {
    let after = skip(
        rest.strip_prefix("_BASE")
            .or(rest.strip_prefix("_base"))
            .unwrap_or(rest),
        "\"'`*\\]】",
    );
    let phrase = run(after, |c| !"\n.,;。，".contains(c));
    let is = IS
        .iter()
        .find_map(|is| phrase.strip_prefix(is))
        .or_else(|| {
            let (of, said) = phrase.split_once(" is ")?;
            (["for ", "of ", "to ", "on "]
                .iter()
                .any(|word| of.starts_with(word))
                && of.len() < 50)
                .then_some(said)
        });
    if let Some(text) = after.strip_prefix(['=', '＝']) {
        value_in(
            skip(text, ">"),
            if rest.starts_with('=') {
                Tie::Setting
            } else {
                Tie::Equals
            },
        )
    } else if let Some(text) = after.strip_prefix([':', '：']) {
        // A value on the next line counts only if it looks random, since it may as well be the first item of
        // a list.
        let below = skip(text, "\r")
            .strip_prefix('\n')
            .and_then(|line| value_in(line, Tie::Words));
        value_in(skip(text, "="), Tie::Colon)
            .or(below.filter(|below| below.ends_phrase && is_generated(below.value)))
    } else if let Some(said) = is {
        value_in(skip(&after[phrase.len() - said.len()..], ":："), Tie::Words)
    } else if let Some(next_cell) = after.strip_prefix("| ") {
        value_in(next_cell, Tie::Words)
    } else if rest.starts_with(' ') && before.ends_with("--") {
        value_in(after, Tie::Colon)
    } else if rest.starts_with(' ') && before.ends_with('-') {
        value_in(after, Tie::Words)
    } else {
        // "Password for the router: …" may go on with anything, so only a random value counts.
        let (of, _) = phrase
            .split_once([':', '：'])
            .filter(|(of, _)| rest.starts_with(' ') && of.len() < 50)?;
        value_in(skip(&after[of.len()..], ":："), Tie::Words)
            .filter(|assigned| is_generated(assigned.value))
    }
}

/// The value that a text begins with. None for code, a path or a placeholder.
fn value_in(text: &str, tie: Tie) -> Option<Assigned<'_>> {
    let spaced = skip(text.strip_prefix("**").unwrap_or(text), "");
    let text = &spaced[run(spaced, |c| "\\\"'`“„«「『".contains(c)).len()..];
    // Chinese and Japanese go on after a value with no space.
    let ends_it = |c: char| c.is_whitespace() || "\"'`\\;,»“”".contains(c) || c >= '\u{2E80}';
    let whole = run(text, |c| !ends_it(c));
    // In a query, the next parameter follows.
    let whole = whole
        .split_once('&')
        .filter(|(_, next)| next.contains('='))
        .map_or(whole, |(value, _)| value);
    let value = whole.trim_end_matches(['.', ')', ':']);
    let is_code = whole.ends_with("()")
        || ["://", "::", "->", "[", "("]
            .iter()
            .any(|sign| value.contains(sign) && random_length(value) < 8);
    let is_path = value.starts_with(['/', '~', '.']) && !is_generated(value);
    (value.len() >= 4 && !is_placeholder(whole) && !is_code && !is_path).then(|| Assigned {
        tie,
        value,
        is_quoted: text.len() < spaced.len(),
        ends_phrase: !text[value.len()..].starts_with(' '),
    })
}

fn is_word(value: &str) -> bool {
    value.chars().all(char::is_alphabetic) && random_length(value) == 0
}

fn password(assigned: Assigned) -> Option<Found> {
    let Assigned {
        tie,
        value,
        is_quoted,
        ends_phrase,
    } = assigned;
    let (is_word, lower) = (is_word(value), value.to_lowercase());
    let is_ordinary = ORDINARY.split(' ').any(|word| word == lower)
        || (is_word
            && ["ed", "ing", "ly", "password"]
                .iter()
                .any(|end| lower.ends_with(end)));
    let is_phrase = value.matches('-').count() >= 2 && ends_phrase;
    if is_ordinary || (is_name(value) && !is_phrase) || (is_word && !(ends_phrase || is_quoted)) {
        return None;
    }
    let is_made_up = value.len() >= 8
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic);
    Some(Found {
        what: "a password",
        value,
        is_certain: (tie != Tie::Words && is_generated(value))
            || (tie == Tie::Setting && is_made_up),
    })
}

fn key<'t>(label: Label, before: &str, assigned: Assigned<'t>) -> Option<Found<'t>> {
    let Assigned { tie, value, .. } = assigned;
    let name = before.trim_end_matches([' ', '_', '-']).as_bytes();
    let is_of = |word: &&str| {
        name.rchunks(word.len())
            .next()
            .is_some_and(|end| end.eq_ignore_ascii_case(word.as_bytes()))
    };
    let is_secret = match label {
        Label::Key => SECRET_KEYS.iter().any(is_of),
        Label::Signature => before.ends_with(['&', '?']),
        _ => true,
    };
    // Pagination tokens, public keys and the like grant no access, so they are not secrets.
    let last_word = before
        .trim_end_matches([' ', '_', '-'])
        .rsplit(|c: char| !c.is_ascii_alphabetic())
        .next();
    let is_last_word = |word: &&str| {
        last_word.is_some_and(|last| {
            last.eq_ignore_ascii_case(word)
                || last.ends_with(&format!("{}{}", word[..1].to_uppercase(), &word[1..]))
        })
    };
    let cursors = [
        "page",
        "next",
        "continuation",
        "public",
        "publishable",
        "idempotency",
        "cache",
    ];
    let is_cursor =
        label != Label::Secret && cursors.iter().any(is_of) && cursors.iter().any(is_last_word);
    let is_any_token = label == Label::Token && !SECRET_KEYS.iter().any(is_of);
    if is_any_token && is_address(value) {
        return None;
    }
    let is_variable = before.ends_with('_') && matches!(tie, Tie::Setting | Tie::Equals);
    let is_in_doubt = tie == Tie::Words
        || (is_any_token && !is_variable && (may_be_address(value) || is_identifier(value)));
    let is_certain = is_secret && !is_in_doubt && is_generated(value) && value.len() >= 16;
    let is_likely = (is_secret || is_variable)
        && (is_generated(value)
            || (is_variable
                && is_secret
                && value.len() >= 8
                && !is_name(value)
                && value.contains(char::is_alphabetic)));
    (is_likely && !is_cursor).then_some(Found {
        what: "a key or a token",
        value,
        is_certain,
    })
}

fn header(rest: &str) -> Option<Found<'_>> {
    let value = run(rest, |c| is_token_char(c) || "+/=~".contains(c)).trim_end_matches('.');
    (value.len() >= 16 && is_generated(value)).then_some(Found {
        what: "an authorization header",
        value,
        is_certain: true,
    })
}

/// Whether a value is a public blockchain address, as Ethereum writes it, or in the Bech32 of Bitcoin, Cosmos
/// or Cardano.
fn is_address(value: &str) -> bool {
    let is_hex =
        |digits: &str| digits.len() == 40 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_bech32 = |data: &str| {
        data.len() >= 38
            && data
                .chars()
                .all(|c| "qpzry9x8gf2tvdw0s3jn54khce6mua7l".contains(c))
    };
    value.strip_prefix("0x").is_some_and(is_hex)
        || ["bc1", "cosmos1", "addr1"]
            .iter()
            .any(|start| value.strip_prefix(start).is_some_and(is_bech32))
}

/// Whether a value is Base58 with the length of an address of Solana, Tron or early Bitcoin. A secret can
/// look the same.
fn may_be_address(value: &str) -> bool {
    let is_base58 = value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() && !"0OIl".contains(c));
    is_base58
        && (matches!(value.len(), 43 | 44)
            || (value.len() == 34 && value.starts_with(['T', '1', '3'])))
}

/// Whether a value looks like a name in code, such as `ERC20Upgradeable` or `colorNeutral1Hover`: it has a
/// capital, and most of it is runs of small letters, as in words.
fn is_identifier(value: &str) -> bool {
    let runs = value
        .split(|c: char| !c.is_ascii_lowercase())
        .filter(|run| run.len() >= 4);
    runs.map(str::len).sum::<usize>() * 5 >= value.len() * 3
        && value.contains(|c: char| c.is_ascii_uppercase())
}

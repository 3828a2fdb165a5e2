//! Secrets that a label gives away: `DB_PASSWORD=…`, `Bearer …` or "the password is …".

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::value::{Found, is_generated, is_placeholder, is_token_char, random_length, run};

const PASSWORDS: [&str; 6] = [
    "password",
    "passphrase",
    "passwd",
    "passcode",
    "pwd",
    "pass",
];
const KEYS: [&str; 6] = ["secret", "token", "key", "credentials", "auth", "sig"];
const SCHEMES: [&str; 2] = ["bearer ", "basic "];
const LOGIN_FLAGS: [&str; 3] = [" -u ", " --user ", " -p"];
/// What a `key` has to be of. Alone, it may be that of a cache or a table.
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
/// What may follow "the password is" and be none.
const ORDINARY: &str = "wrong incorrect invalid valid correct empty blank null none nil true false set unset missing optional \
    mandatory weak strong long short secret private secure safe sensitive hidden unknown known random different same there here \
    fine okay old new string str text password sent kept lost stale unique necessary visible available gone elsewhere";

static LABELS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let mut builder = AhoCorasick::builder();
    builder
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest);
    builder
        .build([&PASSWORDS[..], &KEYS, &SCHEMES, &LOGIN_FLAGS].concat())
        .expect("the labels are few and short")
});

pub fn find(text: &str) -> impl Iterator<Item = Found<'_>> {
    LABELS.find_iter(text).filter_map(|label| {
        let (before, rest) = (&text[..label.start()], &text[label.end()..]);
        match label.pattern().as_usize() {
            at if at < PASSWORDS.len() => password(before, &text[label.range()], rest),
            at if at < PASSWORDS.len() + KEYS.len() => {
                key(before, KEYS[at - PASSWORDS.len()], rest)
            }
            at if at < PASSWORDS.len() + KEYS.len() + SCHEMES.len() => header(rest),
            _ => login_flag(before, &text[label.range()], rest),
        }
    })
}

/// How a value is tied to its label.
#[derive(PartialEq)]
enum Tie {
    Equals,
    Colon,
    /// "is", or the space after a flag.
    Words,
}

struct Assigned<'t> {
    tie: Tie,
    value: &'t str,
    is_quoted: bool,
    /// Nothing but a sign or the end of the line follows it.
    ends_phrase: bool,
}

fn assigned<'t>(before: &str, rest: &'t str) -> Option<Assigned<'t>> {
    let skip = |text: &'t str, signs: &str| &text[run(text, |c| signs.contains(c)).len()..];
    let after = skip(
        rest.strip_prefix("_BASE")
            .or(rest.strip_prefix("_base"))
            .unwrap_or(rest),
        "\"'`*\\] \t",
    );
    let line = run(after, |c| !"\n.,;".contains(c));
    let is = line.strip_prefix("is ").or_else(|| {
        let (of, said) = line.split_once(" is ")?;
        (["for ", "of ", "to ", "on "]
            .iter()
            .any(|word| of.starts_with(word))
            && of.len() < 50)
            .then_some(said)
    });
    let (tie, text) = match (after.strip_prefix('='), after.strip_prefix(':'), is) {
        (Some(text), ..) => (Tie::Equals, skip(text, ">")),
        (_, Some(text), _) => (Tie::Colon, skip(text, "=")),
        (.., Some(said)) => (Tie::Words, &after[line.len() - said.len()..]),
        // The next cell of a table.
        _ if after.starts_with("| ") => (Tie::Words, &after[1..]),
        _ if rest.starts_with(' ') && before.ends_with('-') => (Tie::Words, after),
        _ => return None,
    };
    let spaced = skip(text.strip_prefix("**").unwrap_or(text), " \t");
    let text = skip(spaced, "\\\"'`");
    let whole = run(text, |c| !c.is_whitespace() && !"\"'`\\;,".contains(c));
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

/// `DB_PASSWORD`, `settings.token` or `my-secret-name`, which say where a value is.
fn is_name(value: &str) -> bool {
    value.contains(['_', '.', '-'])
        && value
            .chars()
            .all(|c| is_token_char(c) && !c.is_ascii_digit())
        && random_length(value) == 0
}

fn password<'t>(before: &str, label: &str, rest: &'t str) -> Option<Found<'t>> {
    // "Bypass" and "tests pass: 12" are about something else.
    if label.eq_ignore_ascii_case("pass") && !before.ends_with('_') {
        return None;
    }
    let Assigned {
        tie,
        value,
        is_quoted,
        ends_phrase,
    } = assigned(before, rest)?;
    let is_word = value.chars().all(char::is_alphabetic) && random_length(value) == 0;
    let lower = value.to_lowercase();
    let is_ordinary = ORDINARY.split(' ').any(|word| word == lower)
        || (is_word
            && ["ed", "ing", "ly", "password"]
                .iter()
                .any(|end| lower.ends_with(end)));
    let is_setting = tie == Tie::Equals && rest.starts_with('=');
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
        is_certain: (tie != Tie::Words && is_generated(value)) || (is_setting && is_made_up),
    })
}

fn key<'t>(before: &str, label: &str, rest: &'t str) -> Option<Found<'t>> {
    let Assigned { tie, value, .. } = assigned(before, rest)?;
    let name = before.trim_end_matches([' ', '_', '-']).as_bytes();
    let is_of = |word: &&str| {
        name.rchunks(word.len())
            .next()
            .is_some_and(|end| end.eq_ignore_ascii_case(word.as_bytes()))
    };
    let is_secret = match label {
        "key" => SECRET_KEYS.iter().any(is_of),
        "sig" => before.ends_with(['&', '?']),
        _ => true,
    };
    // These tokens mark a place in a list, and open nothing.
    let is_cursor = [
        "page",
        "next",
        "continuation",
        "public",
        "publishable",
        "idempotency",
        "cache",
    ]
    .iter()
    .any(is_of);
    let is_variable = before.ends_with('_') && tie == Tie::Equals;
    let is_certain = is_secret && tie != Tie::Words && is_generated(value) && value.len() >= 16;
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

/// `curl -u user:password` and `mysql -pPASSWORD`.
fn login_flag<'t>(before: &str, flag: &str, rest: &'t str) -> Option<Found<'t>> {
    let line = before
        .as_bytes()
        .rchunks(200)
        .next()?
        .rsplit(|byte| *byte == b'\n')
        .next()?;
    let runs = |program: &str| {
        line.windows(program.len())
            .any(|word| word == program.as_bytes())
    };
    let word = run(rest, |c| !c.is_whitespace() && c != '`').trim_matches(['"', '\'']);
    let value = match flag {
        " -p" => Some(word).filter(|_| runs("mysql") || runs("mariadb"))?,
        _ => word.split_once(':').filter(|_| runs("curl"))?.1,
    };
    (value.len() >= 6
        && !is_placeholder(value)
        && !is_name(value)
        && !value.eq_ignore_ascii_case("password"))
    .then(|| Found {
        what: "a password",
        value,
        is_certain: is_generated(value),
    })
}

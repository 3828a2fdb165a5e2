//! Recognises private keys and well-known token shapes. Hashes and ids have no such prefix.

use std::fmt;

use crate::error::{Error, Hint};

/// Where a secret is and what sort. It never holds the value.
#[derive(Debug, Clone, PartialEq)]
pub struct Secret {
    pub what: &'static str,
    pub line: usize,
}

impl Secret {
    /// For a command's text. It names neither the value nor the slug, which is made from the text.
    pub fn refusal(&self) -> Error {
        Error::new(format!(
            "the text holds a likely secret ({}), and git never forgets",
            self.what
        ))
        .hint(Hint::RemoveSecret)
    }
}

impl fmt::Display for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a likely secret ({}) on line {}", self.what, self.line)
    }
}

/// What it is, how it begins, and the least number of characters that follow.
const TOKENS: [(&str, &[&str], usize); 15] = [
    (
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        30,
    ),
    ("a GitLab token", &["glpat-", "glptt-", "gldt-"], 20),
    ("an AWS access key", &["AKIA", "ASIA"], 16),
    (
        "a Slack token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xapp-"],
        20,
    ),
    ("a Stripe key", &["sk_live_", "rk_live_", "whsec_"], 20),
    (
        "an API key",
        &["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-"],
        20,
    ),
    ("an API key", &["sk-"], 32),
    ("a Google key", &["AIza", "GOCSPX-"], 28),
    ("an npm token", &["npm_"], 36),
    ("a PyPI token", &["pypi-AgE"], 40),
    ("a Hugging Face token", &["hf_"], 34),
    ("a DigitalOcean token", &["dop_v1_", "doo_v1_"], 60),
    ("a Shopify token", &["shpat_", "shpss_"], 32),
    ("a SendGrid key", &["SG."], 60),
    ("an age key", &["AGE-SECRET-KEY-1"], 50),
];

/// The secrets in `text` that `known` does not hold already. A secret that was once allowed does
/// not have to be allowed again at every later edit.
pub fn find_new(text: &str, known: &str) -> Option<Secret> {
    let is_token_char = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let words = text
        .split(|c| !is_token_char(c))
        .filter(|word| word.len() >= 20);
    let words = words.map(|word| word.trim_matches(['.', '-']));
    let tokens = words.filter_map(|word| Some((token_kind(word)?, word)));
    let (what, value) = tokens
        .chain(private_keys(text))
        .find(|(_, value)| !known.contains(value))?;
    let offset = value.as_ptr().addr() - text.as_ptr().addr();
    Some(Secret {
        what,
        line: text[..offset].matches('\n').count() + 1,
    })
}

fn token_kind(word: &str) -> Option<&'static str> {
    if word.starts_with("eyJ")
        && word.contains(".eyJ")
        && word.rsplit('.').next()?.len() >= 32
        && word.matches('.').count() == 2
    {
        return Some("a signed web token");
    }
    TOKENS.iter().find_map(|(what, prefixes, least)| {
        let rest = prefixes
            .iter()
            .find_map(|prefix| word.strip_prefix(prefix))?;
        (rest.len() >= *least && looks_generated(rest) && !word.ends_with("EXAMPLE"))
            .then_some(*what)
    })
}

/// Sets a token apart from a name such as `hf_hub_download_timeout` and from `ghp_xxxx…`.
fn looks_generated(text: &str) -> bool {
    let longest_run = text.split(['_', '-', '.']).map(str::len).max().unwrap_or(0);
    let is_name = longest_run < 16
        && !text.contains(|c: char| c.is_ascii_uppercase())
        && text.matches(char::is_numeric).count() < 8;
    !is_name && !text.chars().all(|c| "xX_-.".contains(c))
}

/// A `PRIVATE KEY` header counts only if key material follows it.
fn private_keys(text: &str) -> impl Iterator<Item = (&'static str, &str)> {
    text.match_indices("PRIVATE KEY").filter_map(|(at, label)| {
        let opened = text[..at]
            .rsplit("-----")
            .next()
            .is_some_and(|head| head.starts_with("BEGIN "));
        let rest = text[at + label.len()..]
            .trim_start_matches(" BLOCK")
            .strip_prefix("-----")?;
        let block = rest.split("-----").next()?;
        let runs = block.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
        let material = runs.take(40).find(|run| run.len() >= 20);
        let is_whole =
            rest[block.len()..].starts_with("-----END") && block.contains(char::is_alphanumeric);
        let value = material.or(is_whole.then_some(block)).filter(|_| opened)?;
        Some(("a private key", value))
    })
}

//! Finds secrets by their own shape: tokens, webhooks, private keys and passwords in URLs.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::value::{self, Found, is_generated, is_placeholder, is_token_char, random_length, run};

pub const PRIVATE_KEY: &str = "a private key";

/// The known kinds of token, each as its description, its prefixes, and the least number of characters after
/// the prefix.
const TOKENS: [(&str, &[&str], usize); 24] = [
    (
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        30,
    ),
    (
        "a GitLab token",
        &["glpat-", "glptt-", "gldt-", "glrt-"],
        20,
    ),
    ("an AWS access key", &["AKIA", "ASIA"], 16),
    (
        "a Slack token",
        &[
            "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-",
        ],
        20,
    ),
    (
        "a Stripe key",
        &["sk_live_", "rk_live_", "sk_test_", "whsec_"],
        20,
    ),
    (
        "an API key",
        &["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-or-"],
        20,
    ),
    (
        "an API key",
        &[
            "sk-", "gsk_", "xai-", "pplx-", "r8_", "lin_api_", "ntn_", "PMAK-", "ATATT3", "dp.pt.",
            "sbp_", "dapi", "xkeysib-",
        ],
        32,
    ),
    ("a Google key", &["AIza", "GOCSPX-", "ya29."], 28),
    ("an npm token", &["npm_"], 36),
    ("a PyPI token", &["pypi-AgE"], 40),
    ("a RubyGems key", &["rubygems_"], 40),
    ("a Docker token", &["dckr_pat_"], 24),
    ("a Hugging Face token", &["hf_"], 34),
    ("a DigitalOcean token", &["dop_v1_", "doo_v1_"], 60),
    ("a Shopify token", &["shpat_", "shpss_"], 32),
    ("a Square token", &["sq0atp-", "sq0csp-"], 22),
    ("a SendGrid key", &["SG."], 60),
    ("a Vault token", &["hvs.", "hvb."], 24),
    ("a Terraform token", &[".atlasv1."], 40),
    ("a Grafana token", &["glsa_", "glc_"], 32),
    ("a Sentry token", &["sntrys_", "sntryu_"], 40),
    ("a Tailscale key", &["tskey-"], 24),
    ("an age key", &["AGE-SECRET-KEY-1"], 50),
    (
        WEBHOOK,
        &[
            "hooks.slack.com/",
            "discord.com/api/webhooks/",
            "discordapp.com/api/webhooks/",
            ".webhook.office.com/",
            "hooks.zapier.com/",
        ],
        20,
    ),
];
const WEBHOOK: &str = "a webhook's address";

/// Reads a secret at a sign such as `://`, given the text before the sign and the text from the sign on.
type Reader = for<'t> fn(&'t str, &'t str) -> Option<Found<'t>>;

const SHAPES: [(&str, Reader); 4] = [
    ("://", url_password),
    ("PRIVATE KEY", private_key),
    ("eyJ", web_token),
    (":AA", telegram_token),
];

fn prefixes() -> impl Iterator<Item = (&'static str, &'static str, usize)> {
    TOKENS
        .iter()
        .flat_map(|(what, prefixes, least)| prefixes.iter().map(|prefix| (*what, *prefix, *least)))
}

static SIGNS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let signs = SHAPES
        .iter()
        .map(|(sign, _)| *sign)
        .chain(prefixes().map(|(_, prefix, _)| prefix));
    let mut builder = AhoCorasick::builder();
    builder
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .build(signs)
        .expect("the signs are few and short")
});

pub fn find(text: &str) -> impl Iterator<Item = Found<'_>> {
    SIGNS.find_overlapping_iter(text).filter_map(|sign| {
        let (before, rest) = text.split_at(sign.start());
        match sign.pattern().as_usize() {
            at if at < SHAPES.len() => SHAPES[at].1(before, rest),
            at => token(before, rest, prefixes().nth(at - SHAPES.len())?),
        }
    })
}

/// Whether a word begins here. Logs and JSON put an escape such as `\n`, `%3D` or a colour before one.
fn begins_word(before: &str) -> bool {
    match before.as_bytes() {
        [.., b'\\', _] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'[' | b'0'..=b'9', b'm'] => before.bytes().rev().take(12).any(|byte| byte == b'['),
        [.., last] => !last.is_ascii_alphanumeric(),
        [] => true,
    }
}

fn token<'t>(
    before: &str,
    text: &'t str,
    (what, prefix, least): (&'static str, &str, usize),
) -> Option<Found<'t>> {
    let body = match prefix {
        _ if what == WEBHOOK => run(&text[prefix.len()..], |c| {
            is_token_char(c) || "/@".contains(c)
        }),
        _ if !begins_word(before) && !prefix.starts_with('.') => return None,
        "AKIA" | "ASIA" | "dapi" | "npm_" | "hf_" => {
            run(&text[prefix.len()..], |c| c.is_ascii_alphanumeric())
        }
        _ => run(&text[prefix.len()..], is_token_char),
    };
    let body = body.split("..").next()?.trim_end_matches(['.', '-']);
    (body.len() >= least && is_generated(body)).then(|| Found {
        what,
        value: &text[..prefix.len() + body.len()],
        is_certain: true,
    })
}

fn url_password<'t>(_: &'t str, text: &'t str) -> Option<Found<'t>> {
    let address = run(&text[3..], |c| !c.is_whitespace() && !"\"'`".contains(c));
    let authority = address.split('/').next()?;
    // A pasted password may hold a slash, which would otherwise end a port and begin a path.
    let (login, host) = authority
        .rsplit_once('@')
        .or_else(|| address.split_once('@'))?;
    let (user, password) = login.split_once(':')?;
    let is_path = password
        .split_once('/')
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok() || random_length(password) < 5);
    if is_placeholder(password)
        || is_path
        || user.contains(['/', '['])
        || user == password
        || !host.starts_with(|c: char| c.is_alphanumeric() || c == '[')
    {
        return None;
    }
    // Manuals write `user:password@`, and a password for a local server guards little.
    let lower = password.to_lowercase();
    let is_sample = ["pass", "pw", "secret", "token"]
        .iter()
        .any(|word| lower.contains(word))
        && lower.chars().all(|c| c.is_alphabetic() || "_-".contains(c));
    let is_local = host.starts_with("localhost") || host.starts_with("127.");
    Some(Found {
        what: "a password in a URL",
        value: password,
        is_certain: is_generated(password) || !(is_sample || is_local || password.len() < 6),
    })
}

/// A `PRIVATE KEY` header counts only if key material follows it.
fn private_key<'t>(before: &'t str, text: &'t str) -> Option<Found<'t>> {
    let sort = before.as_bytes().rchunks(32).next()?;
    sort.windows(7).find(|word| word == b"-BEGIN ")?;
    let rest = text["PRIVATE KEY".len()..]
        .trim_start_matches(" BLOCK")
        .strip_prefix("-----")?;
    let block = rest.split("-----").next()?;
    let mut runs = block
        .split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c))
        .take(value::MAX_BYTES);
    let material = runs.find(|run| run.len() >= 20 && is_generated(run));
    let is_whole = rest[block.len()..].starts_with("-----END")
        && block.contains(char::is_alphanumeric)
        && !is_placeholder(block.trim());
    Some(Found {
        what: PRIVATE_KEY,
        value: material.or(is_whole.then_some(block))?,
        is_certain: true,
    })
}

fn web_token<'t>(before: &'t str, text: &'t str) -> Option<Found<'t>> {
    // The match is at the token's second part, the claims, which may be longer than `MAX_BYTES`. The header
    // is looked for before it.
    let header = before
        .strip_suffix('.')?
        .as_bytes()
        .rchunks(value::MAX_BYTES)
        .next()?;
    header.windows(3).find(|start| start == b"eyJ")?;
    let claims = text.split(|c| !is_token_char(c) || c == '.').next()?;
    let signature = run(text[claims.len()..].strip_prefix('.')?, |c| {
        is_token_char(c) && c != '.'
    });
    (signature.len() >= 32 && is_generated(signature)).then_some(Found {
        what: "a signed web token",
        value: signature,
        is_certain: true,
    })
}

fn telegram_token<'t>(before: &'t str, text: &'t str) -> Option<Found<'t>> {
    let value = run(&text[1..], |c| is_token_char(c) && c != '.');
    let digits = before
        .bytes()
        .rev()
        .take(8)
        .filter(u8::is_ascii_digit)
        .count();
    (digits == 8 && value.len() >= 33 && is_generated(value)).then_some(Found {
        what: "a Telegram token",
        value,
        is_certain: true,
    })
}

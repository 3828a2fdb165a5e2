//! Passwords that a command line gives to a program, as in `mysql -p…` or `curl -u user:…`.

use super::value::{Found, is_generated, is_name, is_placeholder, run};

/// How many bytes before a flag are searched for the name of its program.
const REACH: usize = 200;

/// Where the password is, after the flag.
#[derive(Clone, Copy)]
enum Place {
    /// The password follows the flag with no space. If there is a space, the program prompts for the password
    /// instead.
    Joined,
    /// The password follows the flag, with or without a space.
    Next,
    /// The password follows this character in the flag's argument, as in `user:password`.
    After(char),
}

/// A flag without its first dash, the programs that take a password by it, and where the password is.
/// A program matches by its beginning, so `ldap` covers `ldapsearch`.
const FLAGS: [(&str, &str, Place); 14] = [
    ("p", "mysql mariadb 7z rar unrar", Place::Joined),
    // `login` stands for docker, podman, helm, az, oc and the like.
    ("p", "sshpass login mongo cqlsh cypher-shell", Place::Next),
    ("P", "sqlcmd bcp mosquitto ipmitool zip unzip", Place::Next),
    ("a", "redis-cli valkey-cli", Place::Next),
    ("w", "ldap", Place::Next),
    ("k ", "openssl", Place::Next),
    ("-pass ", "redis-cli valkey-cli", Place::Next),
    ("storepass ", "keytool jarsigner", Place::Next),
    ("keypass ", "keytool jarsigner", Place::Next),
    ("pass", "openssl", Place::After(':')),
    ("u", "curl", Place::After(':')),
    ("-user ", "curl", Place::After(':')),
    ("a ", "http", Place::After(':')),
    ("U", "smbclient rpcclient", Place::After('%')),
];

pub fn find(text: &str) -> impl Iterator<Item = Found<'_>> {
    text.match_indices(" -").filter_map(|(at, start)| {
        let before = (at.saturating_sub(REACH)..=at).find_map(|from| text.get(from..at))?;
        let rest = &text[at + start.len()..];
        FLAGS.iter().find_map(|(flag, programs, place)| {
            // Short flags may share one dash, as in `curl -sSu`.
            let shared = run(rest, |c| "sSfLkvi".contains(c)).len() * usize::from(*flag == "u");
            let rest = rest[shared..]
                .strip_prefix(flag)
                .filter(|_| runs(before, programs))?;
            password(rest, *place)
        })
    })
}

/// Whether the last command in `before` has a word that starts with one of the space-separated `programs`.
fn runs(before: &str, programs: &str) -> bool {
    let is_continued = |at: usize| before[..at].trim_end_matches('\r').ends_with('\\');
    let start = before
        .rmatch_indices(['\n', '|', ';', '&'])
        .find(|(at, _)| !is_continued(*at));
    let mut words = before[start.map_or(0, |(at, _)| at + 1)..]
        .split(|c: char| " `/(\"'".contains(c) || !c.is_ascii());
    // A flag after `ssh`, `scp` or `rsync` belongs to that program, and not to the `sshpass` that starts it.
    !words.clone().any(|word| {
        ["ssh", "scp", "rsync"].contains(&word)
            && programs.contains("sshpass")
            && before.contains("sshpass")
    }) && words.any(|word| {
        !word.ends_with(':') && programs.split(' ').any(|program| word.starts_with(program))
    })
}

fn password(rest: &str, place: Place) -> Option<Found<'_>> {
    let word = |text| {
        run(text, |c| !c.is_whitespace() && c != '`' && c < '\u{2E80}').trim_matches(['"', '\''])
    };
    let value = match place {
        Place::Joined => word(rest),
        Place::Next => word(rest.strip_prefix(' ').unwrap_or(rest)),
        // The flag may go on, as `-pass` does in `-passin`.
        Place::After(sign) => {
            let next = rest[run(rest, |c| !c.is_whitespace()).len()..]
                .strip_prefix(' ')
                .map(word);
            let (user, value) = word(rest)
                .split_once(sign)
                .or_else(|| next?.split_once(sign))?;
            Some(value)
                .filter(|_| !["env", "file", "fd"].contains(&user) && !value.starts_with("//"))?
        }
    };
    let is_port = value.chars().all(|c| c.is_ascii_digit() || c == ':') && value.contains(':');
    let is_password = value.len() >= 6
        && !value.starts_with('-')
        && !is_port
        && !is_placeholder(value)
        && !is_name(value);
    (is_password && !value.eq_ignore_ascii_case("password")).then(|| Found {
        what: "a password",
        value,
        is_certain: is_generated(value),
    })
}

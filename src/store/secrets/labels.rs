//! The words that say that a secret follows, in the languages that people write to their agents.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Label {
    Password,
    /// "Password" in a language whose ordinary words we cannot tell from a password.
    ForeignPassword,
    /// `secret`, `credentials` and the like.
    Secret,
    /// `token`, which may also mean a blockchain token, whose address is public.
    Token,
    /// `key`, which without a word such as `api` before it may be the key of a cache or a table.
    Key,
    /// The signature in a URL's query.
    Signature,
    /// `Bearer` or `Basic`, in an HTTP header.
    Scheme,
}

/// The comma-separated words of each label. The search ignores case only for ASCII letters, so a word with
/// other letters is listed in each of its spellings.
const WORDS: [(Label, &str); 7] = [
    (
        Label::Password,
        "password,passphrase,passwd,passcode,pwd,pass",
    ),
    (
        Label::ForeignPassword,
        "密码,密碼,口令,パスワード,暗証番号,비밀번호,패스워드,암호,пароль,Пароль,ПАРОЛЬ,passwort,kennwort,\
        contraseña,CONTRASEÑA,contrasena,senha,palavra-passe,mot de passe,wachtwoord,hasło,haslo,heslo,\
        lösenord,passord,adgangskode,salasana,jelszó,parola,şifre,Şifre,ŞİFRE,mật khẩu,kata sandi,รหัสผ่าน,\
        पासवर्ड,كلمة المرور,كلمة السر,رمز عبور,סיסמה,κωδικός,Κωδικός",
    ),
    (
        Label::Secret,
        "secret,credentials,auth,密钥,秘钥,密鑰,シークレット,секрет,Секрет",
    ),
    (Label::Token, "token,令牌,トークン,토큰,токен,Токен"),
    (Label::Key, "key,キー,키,ключ,Ключ,schlüssel"),
    (Label::Signature, "sig"),
    (Label::Scheme, "bearer ,basic "),
];

static SEARCH: LazyLock<(AhoCorasick, Vec<Label>)> = LazyLock::new(|| {
    let all = WORDS
        .iter()
        .flat_map(|(label, words)| words.split(',').map(|word| (word, *label)));
    let (words, labels): (Vec<_>, _) = all.unzip();
    let mut builder = AhoCorasick::builder();
    builder
        .kind(Some(AhoCorasickKind::ContiguousNFA))
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest);
    (
        builder.build(words).expect("the labels are few and short"),
        labels,
    )
});

/// Each label in a text, with its place. It may be the end of a longer word, as in `DB_PASSWORD`.
pub fn find(text: &str) -> impl Iterator<Item = (Label, Range<usize>)> {
    let (search, labels) = &*SEARCH;
    search
        .find_iter(text)
        .map(|found| (labels[found.pattern()], found.range()))
}

//! The secrets here are made from a seed, so that no scanner finds one in the source.

use super::{all_new, find_new};

/// Templates of secrets, one a line. `{a20}` stands for 20 letters and digits. `h` is hexadecimal, `U` upper
/// case, `b` base64, `u` its form for URLs, `d` digits and `p` a password with signs.
const SHAPES: &str = r#"gh|p_{a36}
github_|pat_{a22}_{a59}
gl|pat-{u20}
AK|IA{U16}
aws_secret_access_key = {b40}
AWS_SESSION_TOKEN={b120}
xo|xb-{d12}-{d13}-{a24}
https://hooks.sl|ack.com/services/T{U8}/B{U10}/{a24}
https://disc|ord.com/api/webhooks/{d18}/{u68}
https://corp.webhook.off|ice.com/webhookb2/{h8}-{h4}-{h12}/IncomingWebhook/{h32}
sk_|live_{a24}
sk-|ant-api03-{u93}
sk-|proj-{u120}
sk-|{a48}
AI|za{u35}
ya|29.{u100}
np|m_{a36}
py|pi-AgE{u80}
h|f_{a34}
do|p_v1_{h64}
S|G.{u22}.{u43}
hv|s.{u90}
dckr_|pat_{u27}
{a14}.atlas|v1.{a67}
{d10}:A|A{u33}
ey|J{a20}.eyJ{u600}.{u43}
-----BEGIN RSA PRIV|ATE KEY-----\n{b64}
postgres://admin:{p14}@db.internal:5432/app
mongodb+srv://app:{a16}@cluster0.mongodb.net/
redis://:{h32}@cache:6379
amqps://svc:Winter{d4}@mq.corp.net
DB_PASSWORD={p12}
export STRIPE_SECRET="{a32}"
SECRET_KEY_BASE={h64}
DATADOG_API_KEY={h32}
TWILIO_AUTH_TOKEN={h32}
HEROKU_API_KEY={h8}-{h4}-{h4}-{h4}-{h12}
"client_secret": "{u40}"
  password: {p16}
Authorization: Bearer {u40}
Authorization: Basic {b28}
X-Api-Key: {a32}
DefaultEndpointsProtocol=https;AccountName=x;AccountKey={b86}==;
https://x.blob.core.windows.net/c?sv=2024&sig={a44}%3D
Server=db;User Id=sa;Pwd={p12};
https://api.corp.net/v1/items?access_token={a32}&page=2
curl -u deploy:{a18} https://ci.corp.net
mysql -u root -p{a12} shop
deploy --token {a32}
//registry.corp.net/:_authToken={a36}
The password is {p10}
the wifi password for the office is sunflower{d2}.
Log in as admin with {p12}
The key to the backups is in the safe: {h64}"#;

const HARMLESS: [&str; 33] = [
    "token: 0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48",
    "密码：见保险库。Passwort: vergessen, пароль: неизвестен, パスワードは必須です",
    "docker login -u me && docker run -p 8080:8080 web; ssh -p 220022 host; mysql -p shopdb",
    "openssl rsa -passin env:KEY_PASSWORD, or mkdir -p build/debug2",
    "| User | Password |\n|---|---|\n| app | in the vault |\n| ci | `$CI_PASSWORD` |\n| guest | required |",
    "| Key | Commit |\n|---|---|\n| 9b74c9897bac770ffc029102a200c5de | 3f786850e387 |",
    "name,token\nusdc,0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48",
    "http://localhost:3000/a1B2c3/@scope and https://host/x:y1Z2w3v/@me",
    "| Password | Description |\n| token | 128000 |",
    "ASIA-PACIFIC-REGION-SALES-2026 and ASIA_PACIFIC_ROLLOUT_PLAN.md",
    "the branch sk-1234-Fix-the-login-redirect-on-Safari-mobile",
    "npm_package_devDependencies_typescript_version and hf_hub_download_timeout_seconds_default",
    "sk-ant-api03-YOUR-API-KEY-GOES-HERE or sk-ant-api03-xxxxxxxxxxxxxxxxxxxxxxxx",
    "xoxb-YOUR-BOT-TOKEN-GOES-HERE, sk_live_REPLACE_WITH_YOUR_KEY",
    "AKIAIOSFODNN7EXAMPLE",
    "postgres://app:${DB_PASSWORD}@db/app and postgres://postgres:postgres@localhost",
    "https://user:<password>@host and ssh://git@host:22/repo",
    "DB_PASSWORD=$DB_PASSWORD\nAPI_KEY=<your key>\nTOKEN=\nSECRET=changeme",
    "GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}",
    "password = os.environ[\"DB_PASSWORD\"]",
    "token = get_token(); secret = settings.client_secret",
    "The password is stored in the vault, and the old password is wrong.",
    "password: required",
    "Authorization: Bearer $TOKEN, or Bearer YOUR_ACCESS_TOKEN_HERE",
    "Basic authentication/authorization is enough",
    "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
    "cache key: 9b74c9897bac770ffc029102a200c5de",
    "request id 123e4567-e89b-12d3-a456-426614174000",
    "-----BEGIN PRIVATE KEY-----\n...\n-----END PRIVATE KEY-----",
    "max_tokens=4096, token: 128000, tests pass: 1234",
    "https://hooks.slack.com/services/T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX",
    "private_key: ~/.ssh/id_ed25519",
    "postgres://admin:ERASED-1a2b@db and DB_PASSWORD=ERASED-1a2b",
];

fn filled(shape: &str, rng: &mut fastrand::Rng) -> String {
    let shape = shape.replace('|', "").replace("\\n", "\n");
    let mut parts = shape.split('{');
    let mut text = parts.next().unwrap().to_owned();
    for (slot, rest) in parts.map(|part| part.split_once('}').unwrap()) {
        let letters: String = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
        let alphabet = match &slot[..1] {
            "h" => "0123456789abcdef".into(),
            "U" => letters[26..].into(),
            "d" => letters[52..].into(),
            "b" => letters + "+/",
            "u" => letters + "-_",
            "p" => letters + "!#*+^",
            _ => letters,
        };
        let length: usize = slot[1..].parse().unwrap();
        text.extend(
            (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])),
        );
        text += rest;
    }
    text
}

#[test]
fn nine_in_ten_made_up_secrets_are_refused_or_warned_of() {
    const DRAWS: usize = 50;
    let (mut rng, mut refused, mut seen) = (fastrand::Rng::with_seed(19), 0, 0);
    for shape in SHAPES.lines() {
        let found: Vec<_> = (0..DRAWS)
            .map(|_| all_new(&filled(shape, &mut rng), ""))
            .collect();
        let here = found.iter().filter(|secrets| !secrets.is_empty()).count();
        refused += found
            .iter()
            .filter(|secrets| secrets.iter().any(|secret| secret.is_certain))
            .count();
        seen += here;
        if here < DRAWS {
            println!("{here} of {DRAWS}: {shape}");
        }
    }
    let all = SHAPES.lines().count() * DRAWS;
    println!(
        "of {all}, {refused} refused and {} warned of",
        seen - refused
    );
    assert!(seen * 10 >= all * 9 && refused * 10 >= all * 8);
}

#[test]
fn names_and_placeholders_pass_without_a_word() {
    let flagged: Vec<_> = HARMLESS
        .iter()
        .filter(|text| !all_new(text, "").is_empty())
        .collect();
    assert!(flagged.is_empty(), "{flagged:#?}");
}

#[test]
fn a_token_is_found_whatever_stands_before_it() {
    let token = filled("gh|p_{a36}", &mut fastrand::Rng::with_seed(1));
    for before in ["\\n", "_", "%3D", "\x1b[32m", "...", "--", "é", "\\u003d"] {
        let found = find_new(&format!("one\ntwo{before}{token}"), "");
        assert_eq!(found.map(|secret| secret.line), Some(2), "{before}");
    }
}

#[test]
fn no_text_makes_the_scan_panic() {
    let mut rng = fastrand::Rng::with_seed(2);
    for shape in SHAPES
        .lines()
        .chain(["password is 語語語語 curl -u é:é", "密码：é,pass\na,b"])
    {
        for _ in 0..50 {
            let mut chars: Vec<_> = filled(shape, &mut rng).chars().collect();
            chars.insert(
                rng.usize(..=chars.len()),
                rng.choice(['語', '\n', ':', '@', '.']).unwrap(),
            );
            chars.truncate(rng.usize(..=chars.len() * 2));
            let text: String = chars.into_iter().collect();
            assert!(all_new(&text, &text).is_empty(), "{text}");
        }
    }
}

#[test]
fn a_password_with_a_slash_or_in_a_table_is_seen() {
    for text in [
        "postgres://admin:Zq7/Kx9#Wm4Tp@db/x",
        "| password | Zq7Kx9Wm4Tp |",
    ] {
        assert_eq!(all_new(text, "").len(), 1, "{text}");
    }
}

fn is_refused(text: &str) -> bool {
    find_new(&text.replace('§', "Vq7kd2Lm9xTz4Rb8"), "").is_some()
}

#[test]
fn a_label_counts_in_other_languages_and_with_other_signs() {
    for text in [
        "password：§",
        "密码：§，然后登录",
        "パスワード: 「§」",
        "비밀번호: §",
        "Пароль: §",
        "Passwort: §",
        "CONTRASEÑA=§",
        "mot de passe\u{A0}: §",
        "API密钥：§",
        "APIキー: §",
    ] {
        assert!(is_refused(text), "{text}");
    }
    for text in [
        "数据库密码是Vq7kd2Lm9xTz4Rb8。",
        "пароль от базы: Vq7kd2Lm9xTz4Rb8",
        "Das Passwort ist Sommer2026!",
    ] {
        assert_eq!(all_new(text, "").len(), 1, "{text}");
    }
}

#[test]
fn a_password_that_a_program_is_given_is_refused() {
    for text in [
        "sshpass -p § ssh -p 22 host",
        "docker login -u me \\\n  -p '§' registry",
        "`redis-cli -h cache -a §`",
        "/opt/bin/sqlcmd -U sa -P §",
        "ldapsearch -D cn=admin -w §",
        "7z x -p§ backup.7z",
        "smbclient //nas/share -U me%§",
        "openssl rsa -passin pass:§",
        "keytool -list -storepass §",
        "curl -ume:§ https://ci.corp.net",
        "curl -sSu me:§ https://ci.corp.net",
        "用mysql -p§登录",
        "docker login --password §",
    ] {
        assert!(is_refused(text), "{text}");
    }
}

#[test]
fn a_password_in_a_column_is_refused() {
    for text in [
        "| Host | DB password | Note |\n|---|---|---|\n| a | none | |\n| b | `§` | new |",
        "| 用户 | **密码** |\r\n|---|---|\r\n| root | § |\r\n",
        "url,user,password\nhttps://a.example,me,\"§\"",
        "| Host | **Password** (prod) |\n|---|---|\n| a \\| b | § |",
        "Service\tAPI key\nmail\t§",
    ] {
        assert!(is_refused(text), "{text}");
    }
}

#[test]
fn an_address_passes_only_as_a_blockchains_token() {
    assert!(!is_refused(
        "token: EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
    ));
    assert!(is_refused(
        "api token: 0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48"
    ));
}

#[test]
fn a_name_that_only_ends_like_a_cursors_is_still_a_secret() {
    assert!(is_refused("STATUSPAGE_TOKEN=§") && is_refused("CACHE_SECRET=§"));
    assert!(!is_refused("nextPageToken=§") && !is_refused("page_token=§"));
}

#[test]
fn a_name_in_code_is_not_refused() {
    for text in [
        "token: ERC20Upgradeable",
        "| Token | Value |\n|---|---|\n| colorNeutralForeground1Hover | #fff |",
        "sshpass -f pw scp -p Report2024Q3v2.pdf host:",
    ] {
        assert!(!is_refused(text), "{text}");
    }
}

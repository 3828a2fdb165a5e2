//! Fetches or copies a model, tries it, and only then puts it in the place of the old one.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::Value as Json;
use sha1::{Digest, Sha1};

use super::{CARD, Card, Model, WEIGHTS, json, math};
use crate::error::{AtPath, Error, Result, bail};
use crate::format::digest;
use crate::platform::{self, process};
use crate::search::vectors::{Encoder, Scale};

pub const USUAL: &str = "intfloat/e5-small-v2";
pub const HUB: &str = "https://huggingface.co";
const REQUIRED: [&str; 3] = ["config.json", "vocab.txt", WEIGHTS];
const OPTIONAL: [&str; 3] = [
    "tokenizer_config.json",
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
];

/// A question, a statement that answers it, and that statement in other words. Each model has its
/// own range of cosines, and these measure it.
const PROBES: [[&str; 3]; 10] = [
    [
        "When can we ship?",
        "Releases go out on Tuesday mornings.",
        "We release on Tuesdays, before noon.",
    ],
    [
        "Where is customer data kept?",
        "All accounts live in one Postgres cluster.",
        "A single Postgres cluster stores every account.",
    ],
    [
        "What food should I avoid?",
        "The doctor confirmed an allergy to peanuts.",
        "A peanut allergy was diagnosed.",
    ],
    [
        "How do users sign in?",
        "Authentication goes through the company's identity provider.",
        "The corporate identity provider handles logins.",
    ],
    [
        "Why was the page slow?",
        "A missing index made each request scan the whole table.",
        "Requests did full table scans because an index was absent.",
    ],
    [
        "How much is the rent?",
        "The flat costs 900 a month.",
        "Each month the apartment is 900.",
    ],
    [
        "Which instrument does she play?",
        "Violin lessons are on Thursday evenings.",
        "Every Thursday night there is a violin class.",
    ],
    [
        "How should code be formatted?",
        "Indent with four spaces, never tabs.",
        "Tabs are banned; use four spaces for indentation.",
    ],
    [
        "Who pays for travel?",
        "The client reimburses flights and hotels.",
        "Air fares and lodging are billed to the client.",
    ],
    [
        "What happens if the disk fails?",
        "Nightly backups are copied to another region.",
        "Each night a backup is sent to a second region.",
    ],
];

pub type Progress<'a> = &'a dyn Fn(&str, usize, usize);

/// `source` is a folder, or a name on the hub at `endpoint`.
pub fn install(source: &str, endpoint: &str, folder: &Path, progress: Progress) -> Result<Card> {
    let parent = folder.parent().unwrap_or(folder);
    let scratch = fs::create_dir_all(parent)
        .and_then(|()| tempfile::tempdir_in(parent))
        .at(parent)?;
    let new = scratch.path().join("new");
    fs::create_dir_all(new.join("1_Pooling")).at(&new)?;
    let (is_folder, mut hash) = (Path::new(source).is_dir(), Sha1::new());
    for name in REQUIRED.into_iter().chain(OPTIONAL) {
        let input = if is_folder {
            open(&Path::new(source).join(name))?
        } else {
            request(endpoint, source, name)?
        };
        match input {
            Some((input, size)) => copy(input, size, &new.join(name), &mut hash, progress)
                .map_err(|error| error.within(name).hint("try again; nothing was changed"))?,
            None if OPTIONAL.contains(&name) => {}
            None => {
                bail!("{source} has no {name}";
                    "name a BERT model that has {}, such as {USUAL}", REQUIRED.join(", "))
            }
        }
    }
    let name = Path::new(source)
        .canonicalize()
        .ok()
        .filter(|_| is_folder)
        .and_then(|real| Some(real.file_name()?.display().to_string()));
    let card =
        describe(&new, name.unwrap_or(source.into()), &hash.finalize()).map_err(|error| {
            error
                .within(source)
                .hint(format!("name a BERT model, such as {USUAL}"))
        })?;
    fs::write(
        new.join(CARD),
        serde_json::to_vec_pretty(&card).map_err(std::io::Error::from)?,
    )
    .at(&new)?;
    platform::flush(
        REQUIRED
            .iter()
            .chain(&[CARD])
            .map(|name| new.join(name))
            .collect(),
    )?;
    if folder.exists() {
        fs::rename(folder, scratch.path().join("old")).at(folder)?;
    }
    fs::rename(&new, folder).at(folder).map(|()| card)
}

/// A file's content and size. None if there is no such file.
type Input = Option<(Box<dyn Read>, u64)>;

fn open(file: &Path) -> Result<Input> {
    file.is_file()
        .then(|| {
            Ok((
                Box::new(File::open(file).at(file)?) as _,
                file.metadata().at(file)?.len(),
            ))
        })
        .transpose()
}

fn request(endpoint: &str, model: &str, file: &str) -> Result<Input> {
    let is_part = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    if model.split('/').count() > 2 || !model.split('/').all(is_part) {
        bail!("{model:?} is neither a folder nor the name of a model"; "write it like {USUAL}");
    }
    #[expect(deprecated, reason = "public files need no post-quantum secrecy")]
    let ciphers = rustls::crypto::ring::default_provider();
    let tls = ureq::tls::TlsConfig::builder()
        .root_certs(ureq::tls::RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(ciphers.into())
        .build();
    let timeout = Some(Duration::from_secs(120));
    let agent = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(timeout)
        .timeout_recv_body(Some(Duration::from_secs(7200)))
        .build()
        .new_agent();
    match agent
        .get(format!(
            "{}/{model}/resolve/main/{file}",
            endpoint.trim_end_matches('/')
        ))
        .call()
    {
        Ok(response) => {
            let size = response.body().content_length().unwrap_or(0);
            Ok(Some((Box::new(response.into_body().into_reader()), size)))
        }
        Err(ureq::Error::StatusCode(401 | 403 | 404)) => Ok(None),
        Err(error) => {
            bail!("cannot fetch {model} from {endpoint}: {error}";
                "check the network, or download its files and give their folder")
        }
    }
}

fn copy(
    mut input: Box<dyn Read>,
    size: u64,
    to: &Path,
    hash: &mut Sha1,
    progress: Progress,
) -> Result<()> {
    let (mut output, mut chunk, mut done) = (File::create(to)?, vec![0; 1 << 16], 0);
    while let length @ 1.. = input.read(&mut chunk)? {
        output.write_all(&chunk[..length])?;
        hash.update(&chunk[..length]);
        done += length;
        progress(
            "Fetching the model, in KiB",
            done >> 10,
            (size >> 10) as usize,
        );
    }
    Ok(())
}

fn describe(folder: &Path, name: String, hash: &[u8]) -> Result<Card> {
    let [tokenizer, pooling, usage] =
        OPTIONAL.map(|file| json::<Json>(&folder.join(file)).unwrap_or_default());
    // The E5 models were trained with these prefixes, and their files do not say so.
    let is_e5 = name
        .to_lowercase()
        .split(['/', '-', '_'])
        .any(|part| part == "e5");
    let prefix = |keys: &[&str], e5: &str| {
        keys.iter()
            .find_map(|key| usage["prompts"][key].as_str())
            .unwrap_or(if is_e5 { e5 } else { "" })
            .to_owned()
    };
    let question_prefix = prefix(&["query"], "query: ");
    let passage_prefix = prefix(&["passage", "document"], "passage: ");
    let model = Model::open(
        folder,
        Card {
            id: digest([hash, passage_prefix.as_bytes()].concat())[..16].into(),
            lower_case: tokenizer["do_lower_case"].as_bool().unwrap_or(true),
            pools_first: pooling["pooling_mode_cls_token"] == true,
            name,
            question_prefix,
            passage_prefix,
            ..Card::default()
        },
    )?;
    Ok(Card {
        dimensions: model.dimensions(),
        scale: measure(&model)?,
        ..model.card
    })
}

fn measure(model: &Model) -> Result<Scale> {
    let vectors = process::map_in_parallel(&PROBES, |texts| {
        let prefixes = [
            &model.card.question_prefix,
            &model.card.passage_prefix,
            &model.card.passage_prefix,
        ];
        [0, 1, 2].map(|at| {
            model
                .vectors(prefixes[at], &model.tokenizer.words(texts[at]).concat(), 1)
                .concat()
        })
    });
    let levels = |role: usize| {
        let related: f32 = vectors
            .iter()
            .map(|probe| math::dot(&probe[role], &probe[1]))
            .sum();
        let all: f32 = vectors
            .iter()
            .flat_map(|a| vectors.iter().map(|b| math::dot(&a[role], &b[1])))
            .sum();
        let unrelated = (all - related) / (PROBES.len() * (PROBES.len() - 1)) as f32;
        [
            unrelated,
            (related / PROBES.len() as f32).max(unrelated + 0.01),
        ]
    };
    let scale = Scale {
        question: levels(0),
        passage: levels(2),
    };
    if !scale.question[0].is_finite() {
        return Err(Error::new("its weights give no numbers"));
    }
    Ok(scale)
}

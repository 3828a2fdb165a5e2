//! Fetches or copies a model, tries it, and only then puts it in the place of the old one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::hub::{self, Hub, Progress};
use super::{CARD, Card, Model, WEIGHTS, json, math, text, tokenizer};
use crate::error::{AtPath, Error, Result, bail};
use crate::format::digest;
use crate::platform::{self, process};
use crate::search::vectors::{Encoder, Scale};

pub const USUAL: &str = "intfloat/e5-small-v2";
pub const MULTILINGUAL: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
pub const RERANKER: &str = "cross-encoder/ms-marco-MiniLM-L6-v2";
/// The hub commit that is installed for each known model, which is the one that was benchmarked.
const PINNED: [(&str, &str); 3] = [
    (USUAL, "ffb93f3bd4047442299a41ebb6fa998a38507c52"),
    (MULTILINGUAL, "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"),
    (RERANKER, "233902d25c440f23af6f7d6e94d2946bac0bee0a"),
];
/// The SHA-256 of the usual model's weights.
const USUAL_WEIGHTS: &str = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1";
const REQUIRED: [&str; 2] = ["config.json", WEIGHTS];
const OPTIONAL: [&str; 3] = [
    "tokenizer_config.json",
    "1_Pooling/config.json",
    "config_sentence_transformers.json",
];
const README: &str = "README.md";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Encoder,
    Reranker,
}

/// Sample texts for measuring a model's range of cosines, which differs between models. Each holds a
/// question, a statement that answers it, and that statement in other words.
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

/// Installs a model in `folder`, replacing any that is there. `source` is a local folder, or a model's name
/// on the hub.
pub fn install(
    source: &str,
    role: Role,
    hub: &Hub,
    folder: &Path,
    progress: Progress,
) -> Result<Card> {
    let parent = folder.parent().unwrap_or(folder);
    let scratch = fs::create_dir_all(parent)
        .and_then(|()| tempfile::tempdir_in(parent))
        .at(parent)?;
    let new = scratch.path().join("new");
    fs::create_dir_all(new.join("1_Pooling")).at(&new)?;
    let local = Path::new(source)
        .canonicalize()
        .ok()
        .filter(|real| real.is_dir());
    let pinned = PINNED
        .iter()
        .find(|(name, _)| *name == source)
        .map(|(_, commit)| *commit);
    let snapshot = local
        .is_none()
        .then(|| hub.snapshot(source, pinned, scratch.path()))
        .transpose()?;
    let mut copies = Vec::new();
    let mut copy = |name: &str| {
        let found = match &snapshot {
            Some(snapshot) => snapshot.file(name, progress)?,
            None => Some(Path::new(source).join(name)).filter(|file| file.is_file()),
        };
        let Some(found) = found else { return Ok(false) };
        // `fs::copy` is avoided, since it would keep the read-only mode of a file from a cache.
        std::io::copy(
            &mut fs::File::open(&found).at(&found)?,
            &mut fs::File::create(new.join(name)).at(&new)?,
        )
        .at(&found)?;
        copies.push(new.join(name));
        Ok::<_, Error>(true)
    };
    let usual = if role == Role::Encoder {
        USUAL
    } else {
        RERANKER
    };
    for names in [&REQUIRED[..1], &tokenizer::FILES, &REQUIRED[1..]] {
        if !names.iter().try_fold(false, |has_one, name| {
            Ok::<_, Error>(has_one || copy(name)?)
        })? {
            bail!("{source} has no {}", names.join(" or "); "name a BERT model such as {usual}");
        }
    }
    OPTIONAL
        .iter()
        .chain(&[README])
        .try_for_each(|name| copy(name).map(drop))?;
    align(&new.join(WEIGHTS))?;
    let name = local
        .as_ref()
        .and_then(|real| Some(real.file_name()?.display().to_string()));
    let card = describe(&new, name.unwrap_or(source.into()), role, &copies);
    let card = card.map_err(|error| {
        error
            .within(source)
            .hint(format!("name a BERT model such as {usual}"))
    })?;
    fs::write(
        new.join(CARD),
        serde_json::to_vec_pretty(&card).map_err(std::io::Error::from)?,
    )
    .at(&new)?;
    platform::flush([copies, vec![new.join(CARD)]].concat())?;
    if folder.exists() {
        fs::rename(folder, scratch.path().join("old")).at(folder)?;
    }
    fs::rename(&new, folder).at(folder).map(|()| card)
}

/// Pads the header of a weights file to a multiple of 8 bytes. The weights are memory-mapped and so must be
/// aligned, but older files have a header of any length.
fn align(weights: &Path) -> Result<()> {
    let bytes = fs::read(weights).at(weights)?;
    let parts = bytes
        .split_first_chunk()
        .and_then(|(length, rest)| rest.split_at_checked(u64::from_le_bytes(*length) as usize));
    let Some((header, data)) = parts.filter(|(header, _)| !header.len().is_multiple_of(8)) else {
        return Ok(());
    };
    let length = header.len().next_multiple_of(8);
    fs::write(
        weights,
        [
            &(length as u64).to_le_bytes(),
            header,
            &[b' '; 8][..length - header.len()],
            data,
        ]
        .concat(),
    )
    .at(weights)
}

/// Whether a model is of the E5 family, judging by its name, README or weights. Those models were trained
/// with prefixes, which their configuration files do not mention.
fn is_e5(folder: &Path, name: &str) -> Result<bool> {
    let readme = text(&folder.join(README)).unwrap_or_default();
    Ok(name
        .to_lowercase()
        .split(['/', '-', '_'])
        .any(|part| part == "e5")
        || (readme.contains("\"query: \"") && readme.contains("\"passage: \""))
        || hub::has_hash(&folder.join(WEIGHTS), USUAL_WEIGHTS)?)
}

fn describe(folder: &Path, name: String, role: Role, files: &[PathBuf]) -> Result<Card> {
    let [tokenizer, pooling, usage] =
        OPTIONAL.map(|file| json::<Json>(&folder.join(file)).unwrap_or_default());
    let is_e5 = role == Role::Encoder && is_e5(folder, &name)?;
    let mut hashes = String::new();
    for file in files.iter().filter(|file| !file.ends_with(README)) {
        hashes += &digest(fs::read(file).at(file)?);
    }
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
            id: digest(hashes + &passage_prefix)[..16].into(),
            lower_case: tokenizer["do_lower_case"].as_bool().unwrap_or(true),
            pools_first: pooling["pooling_mode_cls_token"] == true,
            name,
            question_prefix,
            passage_prefix,
            ..Card::default()
        },
    )?;
    match (role, model.bert.classify(&[model.tokenizer.first], 1)) {
        (Role::Reranker, None) => bail!("it does not score pairs of texts, as a reranker has to"),
        (Role::Encoder, Some(_)) => bail!("it is a reranker, which `--reranker` installs"),
        _ => {}
    }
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
        [0, 1, 2].map(|at| model.vectors(prefixes[at], texts[at], 1).concat())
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
        return Err(Error::new(
            "its weights seem damaged, since it gives NaN or infinity",
        ));
    }
    Ok(scale)
}

//! Memories as vectors, cached by model and content. The cache is a file of its own in the git dir,
//! so it outlives the index and is never committed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{AtPath, Result};
use crate::index::Id;
use crate::store::StateFile;
use crate::store::{FileLock, Store, write_atomically};

/// Turns text into vectors of length 1.
pub trait Encoder: Send + Sync {
    /// The model's id, which differs between any two models that give different vectors.
    fn id(&self) -> &str;
    fn dimensions(&self) -> usize;
    /// The vector of a question, or None if the text means nothing to the model.
    fn question(&self, text: &str) -> Option<Vec<f32>>;
    /// One vector for each piece of the text, and at least one.
    fn passage(&self, text: &str) -> Vec<Vec<f32>>;
    fn scale(&self) -> Scale;
}

/// Reads a question together with each passage, which is slower than comparing vectors, and more exact.
pub trait Reranker: Send + Sync {
    /// A score from 0 to 1 for each passage. The best passage gets 1.
    fn scores(&self, question: &str, passages: &[String]) -> Vec<f64>;
}

/// Loads the installed reranker, if there is one.
pub type RerankerSource = Arc<dyn Fn() -> Result<Option<Arc<dyn Reranker>>> + Send + Sync>;

/// The cosines that a model gives to texts which are unrelated, and to those which are related.
#[derive(Debug, Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Scale {
    pub question: [f32; 2],
    pub passage: [f32; 2],
}

/// The least similarity for a hit that shares no word with the query, where 0 is the model's score
/// for unrelated texts and 1 for related ones.
const LEAST_RELATED: f32 = 0.9;
const CENTRING: f32 = 0.5;
const MEAN_SAMPLE: usize = 1_000;
/// The size in bytes of a record's header, which holds the text's key, the factor that scales the vector's
/// bytes, and how many more pieces of the same text follow.
const HEAD: usize = 16;

pub struct Vectors {
    path: PathBuf,
    record: usize,
    bytes: Vec<u8>,
    /// The range in `bytes` of each text's records, by the text's key.
    by_key: FxHashMap<i64, std::ops::Range<usize>>,
}

fn number(record: &[u8], at: usize) -> [u8; 4] {
    std::array::from_fn(|byte| record[at + byte])
}

/// The cosine of the vectors in two records. The products are summed as integers, so that the compiler may
/// add them in any order.
fn cosine(a: &[u8], b: &[u8]) -> f32 {
    let products = a[HEAD..]
        .iter()
        .zip(&b[HEAD..])
        .map(|(&a, &b)| i32::from(i16::from(a as i8) * i16::from(b as i8)));
    products.sum::<i32>() as f32
        * f32::from_le_bytes(number(a, 8))
        * f32::from_le_bytes(number(b, 8))
}

/// Encodes a vector as a record with one byte for each dimension. That loses little precision, and a search
/// reads a quarter as much as it would with floats.
fn record(key: i64, vector: &[f32], following: usize) -> Vec<u8> {
    let factor = vector
        .iter()
        .fold(f32::MIN_POSITIVE, |most, value| most.max(value.abs()))
        / 127.0;
    let head = [
        &key.to_le_bytes()[..],
        &factor.to_le_bytes(),
        &(following as u32).to_le_bytes(),
    ]
    .concat();
    head.into_iter()
        .chain(
            vector
                .iter()
                .map(|value| (value / factor).round() as i8 as u8),
        )
        .collect()
}

impl Vectors {
    pub fn new(store: &Store, encoder: &dyn Encoder) -> Self {
        let path = store.state(StateFile::Vectors).join(encoder.id());
        Self {
            path,
            record: HEAD + encoder.dimensions(),
            bytes: Vec::new(),
            by_key: FxHashMap::default(),
        }
    }

    /// Loads the vectors that other processes have added. A cache that cannot be read counts as empty.
    pub fn refresh(&mut self) {
        let _ = File::open(&self.path).and_then(|mut file| self.read_on(&mut file));
    }

    fn read_on(&mut self, file: &mut File) -> std::io::Result<()> {
        // The file may have been rewritten since, so the last record known is read again.
        let known = self.bytes.len().saturating_sub(self.record);
        let last = self.bytes.split_off(known);
        file.seek(SeekFrom::Start(known as u64))
            .and_then(|_| file.read_to_end(&mut self.bytes))?;
        if !self.bytes[known..].starts_with(&last) {
            (self.bytes, self.by_key) = Default::default();
            return self.read_on(file);
        }
        self.note_records(known + last.len());
        Ok(())
    }

    /// Adds the records from the offset `start` on to `by_key`. A last text that was only half written is
    /// dropped.
    fn note_records(&mut self, mut start: usize) {
        for end in (start + self.record..=self.bytes.len()).step_by(self.record) {
            let record = &self.bytes[end - self.record..end];
            if number(record, 12) == [0; 4] {
                self.by_key.insert(
                    i64::from_le_bytes(std::array::from_fn(|byte| record[byte])),
                    start..end,
                );
                start = end;
            }
        }
        self.bytes.truncate(start);
    }

    pub fn has(&self, key: i64) -> bool {
        self.by_key.contains_key(&key)
    }

    /// Adds vectors to the cache. This process can use them even if saving them fails.
    pub fn add(&mut self, texts: &[(i64, Vec<Vec<f32>>)]) -> Result<()> {
        let records = texts.iter().flat_map(|(key, pieces)| {
            pieces
                .iter()
                .enumerate()
                .flat_map(|(at, piece)| record(*key, piece, pieces.len() - 1 - at))
        });
        let records: Vec<u8> = records.collect();
        let saved =
            std::fs::create_dir_all(self.path.parent().unwrap_or(&self.path)).and_then(|()| {
                let lock = FileLock::take(&self.path, std::time::Duration::from_secs(30))?;
                let mut lock = lock.ok_or(std::io::ErrorKind::TimedOut)?;
                let file = &mut lock.file;
                self.read_on(file)?;
                file.set_len(self.bytes.len() as u64)?;
                file.seek(SeekFrom::End(0))
                    .and_then(|_| file.write_all(&records))
            });
        let start = self.bytes.len();
        self.bytes.extend(records);
        self.note_records(start);
        saved.at(&self.path)
    }

    /// Rewrites the file once most of it is for texts that are gone.
    pub fn prune(&mut self, in_use: &FxHashSet<i64>) -> Result<()> {
        if self.by_key.len() > 2 * in_use.len() + 1000 {
            self.keep_only(in_use)?;
        }
        Ok(())
    }

    /// Rewrites the file with only the vectors of the texts in `in_use`, from what this process has read of
    /// it.
    pub fn keep_only(&mut self, in_use: &FxHashSet<i64>) -> Result<()> {
        let kept = self
            .by_key
            .iter()
            .filter(|(key, _)| in_use.contains(key))
            .flat_map(|(_, range)| &self.bytes[range.clone()]);
        write_atomically(&self.path, &kept.copied().collect::<Vec<_>>())?;
        self.refresh();
        Ok(())
    }

    fn pieces(&self, key: i64) -> Option<std::slice::Chunks<'_, u8>> {
        Some(self.bytes[self.by_key.get(&key)?.clone()].chunks(self.record))
    }

    /// The similarity of two texts, from 0 for unrelated texts to 1 for identical ones, judged by their first
    /// pieces. None if either has no vector.
    pub fn likeness(&self, a: i64, b: i64, scale: Scale) -> Option<f32> {
        let cosine = cosine(self.pieces(a)?.next()?, self.pieces(b)?.next()?);
        let [unrelated, related] = scale.passage;
        // Scaled so that two wordings of one statement score 0.7.
        Some(
            if cosine < related {
                0.7 * (cosine - unrelated) / (related - unrelated)
            } else {
                0.7 + 0.3 * (cosine - related) / (1.0 - related)
            }
            .min(1.0),
        )
    }

    /// Subtracts part of the store's mean vector from a question, because a text that is near to all others
    /// would otherwise be near to every question too. Returns the result as a record, and an offset that
    /// restores the usual level of the cosines.
    fn centred(&self, question: &[f32], contents: &[(Id, i64)]) -> (Vec<u8>, f32) {
        let sample = contents.iter().step_by(contents.len() / MEAN_SAMPLE + 1);
        let sample: Vec<_> = sample
            .filter_map(|(_, key)| self.pieces(*key)?.next())
            .collect();
        let mut mean = vec![0.0; question.len()];
        for piece in &sample {
            let factor = f32::from_le_bytes(number(piece, 8)) / sample.len() as f32;
            for (sum, &byte) in mean.iter_mut().zip(&piece[HEAD..]) {
                *sum += factor * f32::from(byte as i8);
            }
        }
        // In a small store the mean is just its subject, so less of it is subtracted.
        let share = CENTRING * sample.len() as f32 / (sample.len() + 20) as f32;
        let moved: Vec<_> = question
            .iter()
            .zip(&mean)
            .map(|(own, mean)| own - share * mean)
            .collect();
        (
            record(0, &moved, 0),
            share * mean.iter().map(|value| value * value).sum::<f32>(),
        )
    }

    /// The similarity of each memory to a question, which is that of the memory's nearest piece.
    pub fn similarities(
        &self,
        question: &[f32],
        contents: &[(Id, i64)],
        scale: Scale,
    ) -> Similarities {
        let (question, offset) = self.centred(question, contents);
        let cosines: FxHashMap<_, _> = contents
            .iter()
            .filter_map(|(id, key)| {
                Some((
                    *id,
                    self.pieces(*key)?
                        .map(|piece| cosine(piece, &question) + offset)
                        .fold(-1.0, f32::max),
                ))
            })
            .collect();
        let [unrelated, related] = scale.question;
        // A small store says little about what is usual, so the model's own level counts as ten
        // memories.
        let usual =
            (cosines.values().sum::<f32>() + 10.0 * unrelated) / (cosines.len() + 10) as f32;
        let floor = unrelated + LEAST_RELATED * (related - unrelated);
        Similarities {
            best: cosines
                .values()
                .copied()
                .fold(floor, f32::max)
                .max(usual + 1e-3),
            usual,
            floor,
            cosines,
        }
    }
}

/// How near each memory is to one question.
pub struct Similarities {
    cosines: FxHashMap<Id, f32>,
    usual: f32,
    best: f32,
    floor: f32,
}

impl Similarities {
    /// A memory's similarity to the question, from 0 for an average memory up to 1 for the nearest. None if
    /// the memory has no vector.
    pub fn of(&self, id: Id) -> Option<f64> {
        Some(f64::from((self.cosines.get(&id)? - self.usual) / (self.best - self.usual)).max(0.0))
    }

    pub fn near_enough(&self) -> Vec<(Id, f64)> {
        self.cosines
            .iter()
            .filter(|(_, cosine)| {
                **cosine >= self.floor.max(self.usual + (self.best - self.usual) / 3.0)
            })
            .map(|(id, cosine)| (*id, f64::from(*cosine)))
            .collect()
    }
}

/// Loads the installed model, if there is one. Its argument is the model in use, which it returns if that is
/// still the installed one.
pub type ModelSource =
    Arc<dyn Fn(Option<&Arc<dyn Encoder>>) -> Result<Option<Arc<dyn Encoder>>> + Send + Sync>;

pub struct Embeddings {
    pub encoder: Arc<dyn Encoder>,
    pub vectors: Vectors,
}

impl Embeddings {
    /// The entries of `contents` that have no vector yet, with only one entry for each distinct text.
    pub fn backlog(&self, contents: &[(Id, i64)]) -> Vec<(Id, i64)> {
        let mut seen = FxHashSet::default();
        contents
            .iter()
            .copied()
            .filter(|(_, key)| !self.vectors.has(*key) && seen.insert(*key))
            .collect()
    }
}

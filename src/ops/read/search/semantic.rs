//! Search by meaning, where a model is installed. Writes never use it.

use std::sync::Arc;

use crate::error::Result;
use crate::format::wording;
use crate::index::{Id, Row};
use crate::platform::process;
use crate::search::vectors::Encoder;
use crate::search::{Embeddings, Reranker, Similarities, Vectors};
use crate::store::StateFile;
use crate::stores::Stores;
use crate::stores::View;
use crate::text::count;

/// The largest backlog that a search embeds by itself, which takes about a second.
const SMALL_BACKLOG: usize = 32;
const SMALL_BACKLOG_CHARS: usize = 12_000;
/// The number of texts after which vectors are saved, so that little is lost to an interruption.
const SAVED_TOGETHER: usize = 32;

#[cfg(feature = "model")]
#[derive(Debug, Default, serde::Serialize)]
pub struct Embedded {
    pub embedded: usize,
    pub waiting: usize,
}

/// Runs `work` with the model's embeddings, and each memory with the key of its vectors. None if there is no
/// model.
fn with_model<T>(
    view: &View,
    work: impl FnOnce(&mut Embeddings, &[(Id, i64)]) -> Result<T>,
) -> Result<Option<T>> {
    let Some(source) = view
        .settings()
        .model
        .as_ref()
        .filter(|_| view.first().exists())
    else {
        return Ok(None);
    };
    let mut slot = view.first().embeddings().borrow_mut();
    let encoder =
        source(slot.as_ref().map(|embeddings| &embeddings.encoder)).unwrap_or_else(|error| {
            view.notice(format!(
                "the model is left out: {}; run `memrepo model install` again",
                error.message
            ));
            None
        });
    slot.take_if(|embeddings| {
        encoder
            .as_ref()
            .is_none_or(|encoder| encoder.id() != embeddings.encoder.id())
    });
    let Some(encoder) = encoder else {
        return Ok(None);
    };
    let embeddings = slot.get_or_insert_with(|| Embeddings {
        vectors: Vectors::new(view.first().store, &*encoder),
        encoder,
    });
    embeddings.vectors.refresh();
    work(embeddings, &view.index.content_keys()?).map(Some)
}

/// Texts that wait for their vectors. Embedding them needs no store, so a server can go on answering.
pub struct Backlog {
    encoder: Arc<dyn Encoder>,
    texts: Vec<(i64, String)>,
}

impl Backlog {
    fn of(view: &View, embeddings: &Embeddings, waiting: &[(Id, i64)]) -> Result<Self> {
        let text = |(id, key): &(Id, i64)| {
            Ok((
                *key,
                wording::full_text(&view.index.entry(view.index.row(*id)?)?.memory),
            ))
        };
        let mut texts = waiting.iter().map(text).collect::<Result<Vec<_>>>()?;
        // The longest go first, so that no core is still working on a long text when the others have
        // finished.
        texts.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        Ok(Self {
            encoder: embeddings.encoder.clone(),
            texts,
        })
    }

    /// The next batch of texts to embed, if any are waiting.
    pub fn next(view: &View) -> Result<Option<Self>> {
        let some = with_model(view, |embeddings, contents| {
            let waiting = embeddings.backlog(contents);
            Self::of(
                view,
                embeddings,
                &waiting[..waiting.len().min(SAVED_TOGETHER)],
            )
        });
        Ok(some?.filter(|backlog| !backlog.texts.is_empty()))
    }

    /// Embeds the texts on one core, leaving the others to the user. Returns a function that saves the
    /// vectors.
    pub fn embed_slowly(self) -> impl FnOnce(&View) -> Result<()> {
        let done: Vec<_> = self
            .texts
            .iter()
            .map(|(key, text)| (*key, self.encoder.passage(text)))
            .collect();
        move |view| {
            let save = |embeddings: &mut Embeddings, _: &_| match embeddings.encoder.id()
                == self.encoder.id()
            {
                true => embeddings.vectors.add(&done),
                false => Ok(()),
            };
            with_model(view, save).map(drop)
        }
    }
}

fn embed(view: &View, embeddings: &mut Embeddings, backlog: &[(Id, i64)]) -> Result<()> {
    for (round, batch) in backlog.chunks(SAVED_TOGETHER).enumerate() {
        let Backlog { encoder, texts } = Backlog::of(view, embeddings, batch)?;
        embeddings
            .vectors
            .add(&process::map_in_parallel(&texts, |(key, text)| {
                (*key, encoder.passage(text))
            }))?;
        view.report(
            "Embedding",
            round * SAVED_TOGETHER + batch.len(),
            backlog.len(),
        );
    }
    Ok(())
}

fn embed_small_backlog(
    view: &View,
    embeddings: &mut Embeddings,
    contents: &[(Id, i64)],
) -> Result<()> {
    let backlog = embeddings.backlog(contents);
    let chars = backlog
        .iter()
        .take(SMALL_BACKLOG)
        .map(|(id, _)| Ok(view.index.row(*id)?.chars))
        .sum::<Result<usize>>()?;
    if backlog.len() > SMALL_BACKLOG || chars > SMALL_BACKLOG_CHARS {
        view.notice(format!(
            "{} can be found only by words until you run `memrepo index`",
            count(backlog.len(), "memory")
        ));
    } else {
        // A store that cannot be written can still be searched.
        let _ = embed(view, embeddings, &backlog);
    }
    Ok(())
}

/// Reads the cached vectors into memory, before an erasure deletes their file. False if there are none.
pub fn hold_vectors(view: &View) -> Result<bool> {
    Ok(view.first().store.state(StateFile::Vectors).exists()
        && with_model(view, |_, _| Ok(()))?.is_some())
}

/// Saves the vectors that `hold_vectors` read, for the texts that are still in the store.
pub fn save_held_vectors(view: &View) -> Result<()> {
    let in_use = view
        .index
        .content_keys()?
        .into_iter()
        .map(|(_, key)| key)
        .collect();
    let mut held = view.first().embeddings().borrow_mut();
    held.as_mut()
        .map_or(Ok(()), |held| held.vectors.keep_only(&in_use))
}

/// Embeds every text that has no vectors yet, and returns how many there were.
pub fn embed_all(view: &View) -> Result<usize> {
    let done = with_model(view, |embeddings, contents| {
        let backlog = embeddings.backlog(contents);
        embed(view, embeddings, &backlog)?;
        embeddings
            .vectors
            .prune(&contents.iter().map(|(_, key)| *key).collect())?;
        Ok(backlog.len())
    });
    Ok(done?.unwrap_or(0))
}

#[cfg(feature = "model")]
pub fn embedded(view: &View) -> Result<Embedded> {
    let counts = with_model(view, |embeddings, contents| {
        let embedded = contents
            .iter()
            .filter(|(_, key)| embeddings.vectors.has(*key))
            .count();
        Ok(Embedded {
            embedded,
            waiting: contents.len() - embedded,
        })
    });
    Ok(counts?.unwrap_or_default())
}

pub fn similarities(view: &View, question: &str) -> Result<Option<Similarities>> {
    let found = with_model(view, |embeddings, contents| {
        embed_small_backlog(view, embeddings, contents)?;
        Ok(embeddings.encoder.question(question).map(|vector| {
            embeddings
                .vectors
                .similarities(&vector, contents, embeddings.encoder.scale())
        }))
    });
    Ok(found?.flatten())
}

/// The pairs of memories within a domain whose similarity in meaning is at least `least`, as positions in
/// `rows` with that similarity.
pub fn similar_in_meaning(
    view: &View,
    rows: &[Row],
    least: f64,
) -> Result<Vec<(usize, usize, f64)>> {
    /// Each memory is compared with this many that were written before it.
    const REACH: usize = 2_000;
    let pairs = with_model(view, |embeddings, contents| {
        embed_small_backlog(view, embeddings, contents)?;
        let keys: rustc_hash::FxHashMap<_, _> = contents.iter().copied().collect();
        let mut order: Vec<_> = rows
            .iter()
            .enumerate()
            .filter_map(|(at, row)| Some((&row.domain, row.created, at, *keys.get(&row.id)?)))
            .collect();
        order.sort();
        let (scale, places) = (embeddings.encoder.scale(), Vec::from_iter(0..order.len()));
        let found = process::map_in_parallel(&places, |&place| {
            let (domain, _, a, key) = order[place];
            let earlier = order[..place]
                .iter()
                .rev()
                .take(REACH)
                .take_while(|other| other.0 == domain);
            let scored = earlier.filter_map(|&(_, _, b, other)| {
                Some((
                    a.min(b),
                    a.max(b),
                    f64::from(embeddings.vectors.likeness(key, other, scale)?),
                ))
            });
            scored
                .filter(|pair| pair.2 >= least)
                .take(20)
                .collect::<Vec<_>>()
        });
        Ok(found.concat())
    });
    Ok(pairs?.unwrap_or_default())
}

/// The memories that say what this one does, in whatever words. The nearest come first.
pub fn paraphrases(view: &View, id: Id) -> Result<Vec<Id>> {
    const LEAST: f32 = 0.5;
    /// How far above the median a likeness also has to be, since long memories about one project are all
    /// somewhat alike.
    const LEAD: f32 = 0.25;
    let found = with_model(view, |embeddings, contents| {
        embed_small_backlog(view, embeddings, contents)?;
        let (scale, own) = (
            embeddings.encoder.scale(),
            contents.iter().find(|(other, _)| *other == id),
        );
        let likeness = |(other, key): &(Id, i64)| {
            Some((embeddings.vectors.likeness(own?.1, *key, scale)?, *other))
        };
        let mut near: Vec<_> = contents
            .iter()
            .filter_map(likeness)
            .filter(|(_, other)| *other != id)
            .collect();
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        let usual = near
            .get(near.len() / 2)
            .filter(|_| near.len() > 10)
            .map_or(0.0, |median| median.0);
        near.retain(|(likeness, _)| *likeness >= LEAST.max(usual + LEAD));
        Ok(near.into_iter().map(|(_, id)| id).collect())
    });
    Ok(found?.unwrap_or_default())
}

pub fn reranker(view: &View) -> Option<Arc<dyn Reranker>> {
    view.settings().reranker.as_ref()?().unwrap_or_else(|error| {
        view.notice(format!(
            "the reranker is left out: {}; run `memrepo model install --reranker` again",
            error.message
        ));
        None
    })
}

/// Whether a model is installed and loads. It reads nothing of the store.
pub fn has_model(stores: &Stores) -> bool {
    let held = stores.first().embeddings().borrow();
    let held = held.as_ref().map(|held| &held.encoder);
    let source = stores.settings().model.as_ref();
    source.is_some_and(|load| load(held).is_ok_and(|model| model.is_some()))
}

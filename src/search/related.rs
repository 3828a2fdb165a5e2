//! Finds the memories that a prompt or an error may be about, each with a confidence.
//!
//! A search may always answer with its best hits. A hook has to stay quiet unless the evidence is
//! good. So this ranks as a search does, and then gathers the evidence for the first few hits.

use rustc_hash::FxHashMap;

use super::chatter::is_chatter;
use super::confidence::Evidence;
use super::postings::Word;
use super::rank::{self, Ranked, Scorer};
use crate::error::Result;
use crate::index::{Field, Filter, Index, Posting, Row, Terms, languages, words};
use crate::text::is_error_code;

/// The most words of a text that are looked up, since each look-up reads the word's occurrences.
const MAX_WORDS: usize = 48;
/// A word with this many occurrences is skipped, since it says little and would take long to read.
const MAX_OCCURRENCES: u32 = 3_000;
const SHORTLIST: usize = 60;
const MAX_HITS: usize = 3;

/// The weight of each stem of a query. Rarer stems weigh more.
pub type Weights = FxHashMap<String, f64>;

pub struct Hit {
    pub row: Row,
    pub evidence: Evidence,
    /// How likely it is that the text is about this memory, from 0 to 1.
    pub confidence: f64,
}

#[derive(Default)]
pub struct Related {
    /// The top hits, best first, however low their confidence is.
    pub hits: Vec<Hit>,
    pub weights: Weights,
}

/// The distinct stems of the words that may name a text's subject.
pub fn subject_terms(text: &str, terms: &mut Terms) -> Vec<String> {
    let folded = words::fold(text);
    let found = terms.significant_words(&folded).into_iter();
    found
        .filter(|(word, _)| !is_chatter(word))
        .map(|(_, term)| term)
        .collect()
}

/// The words of a text, as the index knows them.
struct Query {
    words: Vec<Word>,
    /// The weight of each word. A word that only one memory holds weighs about 1, whatever the size of the
    /// store.
    weights: Vec<f64>,
    /// The stems of all the text's subject words, including those that were not looked up.
    terms: Vec<String>,
}

/// Finds the few memories that the sentences are most likely about, among those that pass `filter` and
/// `may_come`.
pub fn find(
    index: &Index,
    sentences: &[&str],
    filter: &Filter,
    preferred: &[String],
    may_come: impl Fn(&Row) -> Result<bool>,
) -> Result<Related> {
    let mut terms = Terms::default();
    let Some(query) = Query::look_up(index, sentences, &mut terms)? else {
        return Ok(Related::default());
    };
    let scorer = Scorer {
        words: &query.words,
        weights: &query.weights,
    };
    let mut rows = rank::shortlist(
        index,
        scorer.rough().into_iter().collect(),
        filter,
        SHORTLIST,
    )?;
    let usual_chars = rank::median_chars(&rows);
    rows.retain(|row| {
        query
            .matches(row)
            .iter()
            .filter(|postings| !postings.is_empty())
            .count()
            > 1
            || query.shares_error_code(row)
    });
    let mut ranked: Vec<_> = rows
        .into_iter()
        .map(|row| scorer.full(row, usual_chars))
        .collect();
    rank::weigh_by_origin(index, &mut ranked, preferred)?;
    ranked.sort_by_key(|found| !query.shares_error_code(&found.row));
    let mut hits = Vec::new();
    for found in &ranked {
        if hits.len() < MAX_HITS && may_come(&found.row)? {
            let evidence = query.evidence(found, &ranked, &mut terms);
            let confidence = if query.shares_error_code(&found.row) {
                1.0
            } else {
                evidence.confidence()
            };
            hits.push(Hit {
                row: found.row.clone(),
                confidence,
                evidence,
            });
        }
    }
    let stems = query.words.into_iter().flat_map(|word| word.terms);
    Ok(Related {
        hits,
        weights: stems.zip(query.weights).collect(),
    })
}

impl Query {
    /// Looks up the subject words of the sentences in the index. None if there are fewer than two.
    fn look_up(index: &Index, sentences: &[&str], terms: &mut Terms) -> Result<Option<Self>> {
        let text = sentences.join("\n");
        let all = subject_terms(&text, terms);
        if all.len() < 2 {
            return Ok(None);
        }
        let as_written = sentences
            .iter()
            .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        let codes: Vec<_> = as_written
            .filter(|word| is_error_code(word))
            .flat_map(|code| terms.significant(code))
            .collect();
        let sentences: Vec<_> = sentences
            .iter()
            .map(|text| subject_terms(text, terms))
            .collect();
        // The sentences take turns, so that a long first one does not use up `MAX_WORDS`.
        let mut chosen = Vec::new();
        for term in
            (0..MAX_WORDS).flat_map(|at| sentences.iter().filter_map(move |terms| terms.get(at)))
        {
            chosen.extend((chosen.len() < MAX_WORDS && !chosen.contains(&term)).then_some(term));
        }
        let (memories, mut words, mut weights) =
            (rank::size(index)? as f64, Vec::new(), Vec::new());
        let other_terms = languages::other_terms(index, &text, terms)?;
        for term in all.iter().filter(|term| chosen.contains(term)) {
            let others = other_terms.get(term).cloned().unwrap_or_default();
            let postings =
                index.postings_of_any(&[vec![term.clone()], others].concat(), MAX_OCCURRENCES)?;
            if postings.len() >= MAX_OCCURRENCES as usize {
                continue;
            }
            let holders = postings.chunk_by(|a, b| a.id == b.id).count() as f64;
            // A small store says little about which words are rare, so both sizes are padded.
            weights.push(
                (1.0 + (memories + 5.5 - holders) / (holders + 0.5)).ln() / (memories + 50.0).ln(),
            );
            words.push(Word {
                terms: vec![term.clone()],
                postings,
                is_identifier: codes.contains(term),
                is_guess: false,
            });
        }
        Ok(Some(Self {
            words,
            weights,
            terms: all,
        }))
    }

    /// Each query word's occurrences in a memory, not counting those in its date.
    fn matches(&self, row: &Row) -> Vec<&[Posting]> {
        // The words of a memory's date sort last.
        let in_text =
            |postings: &[Posting]| postings.partition_point(|posting| posting.field != Field::Date);
        let all = self.words.iter().map(|word| word.postings_in(row.id));
        all.map(|postings| &postings[..in_text(postings)]).collect()
    }

    fn evidence(&self, found: &Ranked, ranked: &[Ranked], terms: &mut Terms) -> Evidence {
        let (matches, weights) = (self.matches(&found.row), &self.weights);
        let total: f64 = weights.iter().sum();
        let pairs =
            (1..matches.len()).filter(|at| rank::times_followed(matches[at - 1], matches[*at]) > 0);
        let matched = matches
            .iter()
            .zip(weights)
            .filter(|(postings, _)| !postings.is_empty());
        let title = subject_terms(&found.row.title, terms);
        let unknown = self.words.iter().filter(|word| word.postings.is_empty());
        Evidence {
            title: title
                .iter()
                .filter(|term| self.terms.contains(term))
                .count() as f64
                / (title.len() + 1) as f64,
            pairs: (pairs
                .map(|at| weights[at - 1].min(weights[at]))
                .sum::<f64>()
                / total)
                .sqrt(),
            lead: 1.0 - ranked.get(9).map_or(0.0, |tenth| tenth.score) / found.score,
            passage: rank::best_passage(&matches, weights).ln_1p(),
            score: (found.score / total + 0.1).ln(),
            unknown: unknown.count() as f64 / self.words.len() as f64,
            rarest: matched.map(|(_, weight)| *weight).fold(0.0, f64::max),
        }
    }

    /// Whether a memory shares an error code with the text, such as `TS2741` or `E0502`, that few other
    /// memories have.
    fn shares_error_code(&self, row: &Row) -> bool {
        let is_shared = |word: &&Word| word.is_identifier && !word.postings_in(row.id).is_empty();
        self.words
            .iter()
            .filter(is_shared)
            .any(|word| word.postings.chunk_by(|a, b| a.id == b.id).count() <= MAX_HITS)
    }
}

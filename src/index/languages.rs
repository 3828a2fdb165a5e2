//! Finds a word in its other forms, in languages that are written in Latin letters as English is.
//!
//! One word does not show its language, so every word gets its English stem. A memory whose common words show
//! another language is also indexed by that language's stems, which carry a prefix such as `@@de:`. A query
//! tries the stems of each language that the index has. An English store has none, and ranks as it would
//! without.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::pool::Index;
use super::words::{self, Shape, Terms, is_stop_word};
use crate::error::Result;

/// A text's language is told from this many words at its start.
const SAMPLE_WORDS: usize = 60;
/// The prefix of these languages' terms. No word of a text begins with it.
const MARK: &str = "@@";

pub struct Language {
    code: &'static str,
    algorithm: Algorithm,
    /// The language's commonest words, without those that mean something in English or in code.
    common: &'static str,
}

const fn language(code: &'static str, algorithm: Algorithm, common: &'static str) -> Language {
    Language {
        code,
        algorithm,
        common,
    }
}

static ALL: [Language; 13] = [
    language(
        "de",
        Algorithm::German,
        "aber alle auch auf aus bei beim bitte das dass dem den der des die durch ein eine einem einen einer für ich im immer ist kein keine mit muss müssen nach nicht nie noch nur oder sich sind soll über und vom von vor wenn werden wie wir wird zu zum zur",
    ),
    language(
        "es",
        Algorithm::Spanish,
        "al antes cada como con cuando de debe del desde el en es esta este está hay la las lo los más nunca para pero por que se siempre sobre su sus todas todos un una y",
    ),
    language(
        "fr",
        Algorithm::French,
        "au aux avant avec ce ces cette chaque dans de des doit du elle en est et il jamais je la le les mais ne nous ou pas pour que qui sont sur toujours tous toutes un une vous",
    ),
    language(
        "pt",
        Algorithm::Portuguese,
        "antes ao aos cada com como da das de deve dos em está mais na nas nos não nunca os para pela pelo por quando que se sempre são todas todos um uma é",
    ),
    language(
        "it",
        Algorithm::Italian,
        "alla anche che con da degli dei del della delle deve di gli il la le lo mai nei nel nella ogni più prima sempre si sono sul sulla tutte tutti un una è",
    ),
    language(
        "nl",
        Algorithm::Dutch,
        "aan alle altijd bij dat de deze die dit een en geen het ik maar moet naar niet nooit ook op te uit van voor wij worden wordt zijn",
    ),
    language(
        "sv",
        Algorithm::Swedish,
        "aldrig alla alltid att av det en ett från för inte måste och på ska som vi är",
    ),
    language(
        "da",
        Algorithm::Danish,
        "af aldrig alle altid det en er et fra ikke og på skal som til vi",
    ),
    language(
        "no",
        Algorithm::Norwegian,
        "aldri alle alltid av det en er et fra ikke må og på skal som til vi",
    ),
    language(
        "fi",
        Algorithm::Finnish,
        "aina ei ennen että jos kaikki kanssa koskaan kun mutta ovat sekä tai tämä vain",
    ),
    language(
        "tr",
        Algorithm::Turkish,
        "ama asla bir bu daha değil gibi için ile olarak sonra tüm ve veya önce",
    ),
    language(
        "ro",
        Algorithm::Romanian,
        "ca cu de din este la mereu nu pe pentru sau se sunt să trebuie un în și",
    ),
    language(
        "hu",
        Algorithm::Hungarian,
        "az csak egy előtt hogy kell minden mindig nem soha után vagy és",
    ),
];

/// For each common word, a bit for each language that has it.
static COMMON: LazyLock<FxHashMap<&str, u16>> = LazyLock::new(|| {
    let mut common = FxHashMap::default();
    for (at, language) in ALL.iter().enumerate() {
        for word in language.common.split(' ') {
            *common.entry(word).or_default() |= 1 << at;
        }
    }
    common
});

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let is_letter =
        |c: char| c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c);
    text.split(move |c| !is_letter(c))
        .filter(|word| !word.is_empty())
}

/// A word in lower case with its accents, which the stemmers need.
fn lower(word: &str) -> String {
    word.nfc().collect::<String>().to_lowercase()
}

/// The languages that a text is likeliest to be in, or none if it seems to be English. Related languages
/// share their commonest words, so a short text may give several.
pub fn of(text: &str) -> Vec<&'static Language> {
    let (mut votes, mut english) = ([0; ALL.len()], 0);
    // Paths and identifiers, such as `de/index.html`, say nothing about the language.
    let plain = text
        .split_whitespace()
        .take(SAMPLE_WORDS)
        .map(|word| word.trim_matches(['.', ',', ':', '!', '?', '¿', '¡']))
        // Abbreviations such as `MIT` and `OS` only look like common words.
        .filter(|word| !word.chars().skip(1).any(char::is_uppercase));
    for word in plain.map(|word| {
        if word.is_ascii() {
            word.to_ascii_lowercase()
        } else {
            lower(word)
        }
    }) {
        english += usize::from(word.len() > 1 && is_stop_word(&word));
        if let Some(bits) = COMMON.get(&*word) {
            (0..ALL.len()).for_each(|at| votes[at] += usize::from(bits >> at & 1));
        }
    }
    let most = votes
        .into_iter()
        .max()
        .filter(|most| *most > 0 && *most >= english);
    ALL.iter()
        .zip(votes)
        .filter(|(_, own)| Some(*own) == most)
        .map(|(language, _)| language)
        .collect()
}

impl Language {
    fn stem(&self, word: &str) -> String {
        words::fold(&Stemmer::create(self.algorithm).stem(&lower(word)))
    }

    /// The term under which the forms of a word are indexed. Short words, numbers and other scripts have
    /// none.
    fn term(&self, word: &str) -> Option<String> {
        let is_latin = word.chars().all(|c| c < '\u{370}' && !c.is_numeric());
        (is_latin && (4..=60).contains(&word.len()))
            .then(|| format!("{MARK}{}:{}", self.code, self.stem(word)))
    }
}

/// The terms that a text is indexed by in these languages, with a space after each.
pub fn terms(text: &str, languages: &[&Language]) -> String {
    let each = languages
        .iter()
        .flat_map(|language| words_of(text).filter_map(|word| language.term(word)));
    each.map(|term| term + " ").collect()
}

/// The languages that some memory is in.
pub fn in_index(index: &Index) -> Result<Vec<&'static Language>> {
    let (mut found, mut start) = (Vec::new(), MARK.to_owned());
    while let Some(term) = index.next_term(&start, MARK)? {
        let code = term[MARK.len()..].split(':').next().unwrap_or_default();
        found.extend(ALL.iter().find(|language| language.code == code));
        // `;` sorts right after `:`, and so after every term of this language.
        start = format!("{MARK}{code};");
    }
    Ok(found)
}

/// Maps the usual term of each word of a query to that word's terms in the index's other languages.
pub fn other_terms(
    index: &Index,
    query: &str,
    terms: &mut Terms,
) -> Result<FxHashMap<String, Vec<String>>> {
    let (languages, mut found) = (in_index(index)?, FxHashMap::default());
    for word in words_of(query).take(if languages.is_empty() { 0 } else { 500 }) {
        let usual = terms.term(&words::fold(word), Shape::Word).into_owned();
        found.insert(
            usual,
            languages
                .iter()
                .filter_map(|language| language.term(word))
                .collect(),
        );
    }
    Ok(found)
}

/// A text that is not in English, in which a phrase can be looked for in any of its grammatical forms.
pub struct Inflected {
    /// Each language that the text may be in, with the stems of its words. A language of None means that the
    /// stemmer is chosen by each word's script.
    readings: Vec<(Option<&'static Language>, Vec<String>)>,
}

impl Inflected {
    /// Stems a text in each language that it may be in. A text that shows no language, and has no English
    /// words either, is read in the languages of the index.
    pub fn new(index: &Index, text: &str) -> Result<Self> {
        let mut languages = of(text);
        if languages.is_empty()
            && !words_of(text)
                .any(|word| word.len() > 2 && is_stop_word(&word.to_ascii_lowercase()))
        {
            languages = in_index(index)?;
        }
        let by_script = text
            .chars()
            .any(|c| words::stemmer_of_script(c).is_some())
            .then_some(None);
        let readings = languages.into_iter().map(Some).chain(by_script);
        Ok(Self {
            readings: readings
                .map(|language| (language, stems(text, language)))
                .collect(),
        })
    }

    pub fn has_phrase(&self, phrase: &str) -> bool {
        // A phrase with signs, such as `c++` or `@team`, is a name and has no other forms.
        let is_plain = phrase
            .chars()
            .all(|c| c.is_alphabetic() || " -'".contains(c));
        self.readings
            .iter()
            .filter(|_| is_plain)
            .any(|(language, own)| {
                let wanted = stems(phrase, *language);
                !wanted.is_empty() && own.windows(wanted.len()).any(|run| run == wanted)
            })
    }
}

fn stems(text: &str, language: Option<&Language>) -> Vec<String> {
    let stem = |word: &str| match language {
        // Short words are left whole, or the keyword `log` would match the Spanish `logo`.
        Some(language) if word.chars().count() > 5 => language.stem(word),
        _ => words::stem_by_script(&words::fold(word)).into_owned(),
    };
    words_of(text).take(2_000).map(stem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_shows_its_language_by_its_common_words() {
        let codes = |text| {
            of(text)
                .iter()
                .map(|language| language.code)
                .collect::<Vec<_>>()
        };
        assert_eq!(codes("Die Datenbanken werden nachts gesichert"), ["de"]);
        assert_eq!(
            codes("Las migraciones se revisan antes del despliegue"),
            ["es"]
        );
        assert!(codes("The workers die when the queue is full").is_empty());
        assert!(codes("Use MIT licence, OS keychain").is_empty());
        assert!(codes("Serve de/index.html").is_empty());
    }
}

//! Tells which sentences of a prompt may state something lasting.
//!
//! Few prompts state anything lasting, and those mostly do so in one clause of a request. An agent judges
//! each sentence that is found, so the cues can afford to be broad.

use super::request;
use crate::text::{has_phrase, phrase_key};

/// How a prompt that corrects the agent begins, in several languages.
const OPENINGS: &str = "no,|no.|no!|no i |nope|wrong|not that|nein|falsch|non,|não,|nee,|нет|не так|неправильно|\
    違う|違います|ちがう|いや、|いいえ|そうじゃな|不对|不對|不是|不要|错了|아니";
/// Openings that look like a correction, but only decline an offer.
const POLITE: &str =
    "no, thank|no, that's fine|no, that's all|no, that is all|no, that is fine|no, that's it";
/// Phrases that are a cue anywhere in a sentence.
const PHRASES: &str = "claude.md|agents.md|gemini.md|cursorrules|remember that|remember to|remember this|remember:|you remember|keep in mind|memorize|\
    from now on|going forward|in future|in the future|next time|from here on|every time you|whenever you|whenever we|\
    i told you|already told you|have told you|i've told you|already said|i said|keep telling|how many times do|\
    that's wrong|that is wrong|got it wrong|not what i|\
    we don't|we do not|we dont|we never|we always|we only|we use|we prefer|we explicitly|we decided|we agreed|\
    you should never|you should always|should never|should always|don't ever|do not ever|don't use|do not use|dont use|\
    i prefer|i'd prefer|i would prefer|i'd rather|i would rather|i rather|i don't like|i dont like|i don't want|i dont want|i hate|\
    no reason to|no need to|no need for|convention|as a rule|in general|by default we|our policy|source of truth|instead of";
/// Words that are a cue only at the start of an order: "never use X", but not "it never returns".
const ORDERS: &str = "never|always|stop|avoid|prefer|keep our|only use|only ever|don't|do not|dont";
/// The words that may precede an order in its clause.
const LEAD_INS: &str = "actually please and also but ok oh btw just so let's lets we you i";

/// The sentences of a prompt that have a cue.
pub fn lasting_sentences(prompt: &str) -> Vec<&str> {
    let sentences = request::prose(prompt).into_iter().enumerate();
    let lasting =
        sentences.filter(|(number, sentence)| has_cue(&phrase_key(sentence), *number == 0));
    lasting.map(|(_, sentence)| sentence).collect()
}

fn has_cue(sentence: &str, is_first: bool) -> bool {
    let begins_with = |openings: &str| {
        openings
            .split('|')
            .any(|opening| sentence.starts_with(opening))
    };
    (is_first && begins_with(OPENINGS) && !begins_with(POLITE))
        || PHRASES
            .split('|')
            .any(|phrase| has_phrase(sentence, phrase))
        || sentence.split([',', ':', ';']).any(is_order)
        || (sentence.starts_with("use ") && sentence.contains(", not "))
}

fn is_order(clause: &str) -> bool {
    let words = clause
        .split_whitespace()
        .skip_while(|word| LEAD_INS.split(' ').any(|lead_in| lead_in == *word));
    let clause = words.collect::<Vec<_>>().join(" ");
    let is_idiom = [
        "never mind",
        "don't worry",
        "don't know",
        "don't think",
        "don't see",
        "don't understand",
        "don't have",
    ]
    .iter()
    .any(|idiom| clause.starts_with(idiom))
        || (clause.starts_with("stop ") && !clause.contains("ing"));
    !is_idiom
        && ORDERS.split('|').any(|order| {
            clause
                .strip_prefix(order)
                .is_some_and(|rest| rest.starts_with(' '))
        })
}

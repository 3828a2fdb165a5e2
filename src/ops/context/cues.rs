//! Reminds an agent to save, with a prompt that may state something lasting.
//!
//! Few prompts do, and then in one clause of a request. The agent is the best judge of that. The
//! reminder is one line that the person does not see, so the cues can afford to be broad.

use super::briefing::Briefing;
use super::prompt::HookOptions;
use super::request;
use crate::search::chatter;
use crate::text::{has_phrase, phrase_key};

const REMINDER: &str = "If this prompt states something lasting, such as a correction, a preference, a convention or a \
    decision, save it with the memrepo tool `remember`.";

/// How a prompt that corrects the agent begins, in several languages.
const OPENINGS: &str = "no,|no.|no!|no i |nope|wrong|not that|nein|falsch|non,|não,|nee,|нет|не так|неправильно|\
    違う|違います|ちがう|いや、|いいえ|そうじゃな|不对|不對|不是|不要|错了|아니";
/// These count wherever they stand.
const PHRASES: &str = "claude.md|agents.md|gemini.md|cursorrules|remember that|remember to|remember this|remember:|you remember|keep in mind|memorize|\
    from now on|going forward|in future|in the future|next time|from here on|every time you|whenever you|whenever we|\
    i told you|already told you|have told you|i've told you|already said|i said|keep telling|how many times do|\
    that's wrong|that is wrong|got it wrong|not what i|\
    we don't|we do not|we dont|we never|we always|we only|we use|we prefer|we explicitly|we decided|we agreed|\
    you should never|you should always|should never|should always|don't ever|do not ever|don't use|do not use|dont use|\
    i prefer|i'd prefer|i would prefer|i'd rather|i would rather|i rather|i don't like|i dont like|i don't want|i dont want|i hate|\
    no reason to|no need to|no need for|convention|as a rule|in general|by default we|our policy|source of truth|instead of";
/// These count only as an order: "never use X", but not "it never returns".
const ORDERS: &str = "never|always|stop|avoid|prefer|keep our|only use|only ever";
/// What may stand before an order.
const LEAD_INS: &str = "actually please and also but ok oh btw just so let's lets we you i";
/// A prompt in a language that has no cues gets the reminder once in so many.
const ONCE_IN: u32 = 5;

/// `number` counts the session's prompts from 1.
pub fn reminder_to_save(prompt: &str, number: u32, options: HookOptions) -> Briefing {
    let sentences: Vec<_> = request::prose(prompt).into_iter().map(phrase_key).collect();
    let is_due = has_cue(&sentences)
        || (number % ONCE_IN == 1 && chatter::is_in_other_language(&sentences.join(" ")));
    let text = if is_due && options.correction_hint {
        REMINDER
    } else {
        ""
    };
    Briefing {
        text: text.into(),
        ..Briefing::default()
    }
}

fn has_cue(sentences: &[String]) -> bool {
    let first = sentences.first().map_or("", String::as_str);
    let is_polite = ["no, thank", "no, that's fine", "no, that's all"]
        .iter()
        .any(|opening| first.starts_with(opening));
    let corrects = !is_polite
        && OPENINGS
            .split('|')
            .any(|opening| first.starts_with(opening));
    corrects
        || sentences.iter().any(|sentence| {
            PHRASES
                .split('|')
                .any(|phrase| has_phrase(sentence, phrase))
                || sentence.split([',', ':', ';']).any(is_order)
                || (sentence.starts_with("use ") && sentence.contains(", not "))
        })
}

fn is_order(clause: &str) -> bool {
    let words = clause
        .split_whitespace()
        .skip_while(|word| LEAD_INS.split(' ').any(|lead_in| lead_in == *word));
    let clause = words.collect::<Vec<_>>().join(" ");
    let is_idiom = clause.starts_with("never mind")
        || (clause.starts_with("stop ") && !clause.contains("ing"));
    !is_idiom
        && ORDERS.split('|').any(|order| {
            clause
                .strip_prefix(order)
                .is_some_and(|rest| rest.starts_with(' '))
        })
}

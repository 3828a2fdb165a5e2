//! The words of conversation, which say nothing about the subject of a request.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::index::{is_stop_word, words};

const ENGLISH: &str = "ok okay yes yeah yep nope sure please thanks thank sorry hi hello hey hmm \
    great good nice fine cool perfect awesome right correct wrong go going ahead keep carry \
    continue proceed next wait try one now let's let lets look looks want need think know see tell \
    take help maybe really still thing things something anything everything way well sounds seems \
    lgtm today i'm i'd i'll i've it's that's don't doesn't didn't can't you're we're dont like";

/// The commonest words of German, Spanish, Portuguese, French, Italian, Dutch and Russian. Those that
/// mean something in English, such as "die" and "pour", are left out.
const OTHERS: &str = "aber alles auch auf aus bitte bei danke dann das dass dem den der des diese dieser dieses doch du ein \
    eine einen einer es für gut habe haben ich im ist ja jetzt kann kannst mach machen mal mir mit nach nein nicht noch nur \
    oder schon sehr sich sie sind und vom von weiter wenn werden wie wir wird zu zum zur \
    ahora al bien como continúa continuar de del el en esa ese eso esta este esto está favor gracias hacer haz la las lo los \
    más muy para pero por puedes que se sigue sí su un una vale y \
    agora ao bem com da das dos em essa esse isso mais muito na não obrigado obrigada pode sim um uma você \
    au aux avec bon c'est ce cela ces cette continuer d'accord dans elle est et faire fais il je le les mais merci ne nous ou \
    oui pas peux plaît qui s'il sur te très tu une vous ça \
    adesso anche bene che della di favore grazie per puoi questa questo sono va \
    alsjeblieft bedankt dank dat dit een ga goed het ik maar naar niet nu ook verder voor \
    а бы в вот все давай да дальше для еще же и из или к как мне можешь мы на не нет но ну о от по пожалуйста продолжай \
    с сделай спасибо так теперь то ты у уже хорошо что это этот я";

/// The conversational character pairs of Chinese, Japanese and Korean, which are searched by pairs of
/// characters.
const PAIRS: &str = "继续 繼續 谢谢 謝謝 可以 现在 一下 什么 怎么 然后 麻烦 了解 大丈 丈夫 계속 감사 진행 좋아 부탁 제발";
/// Chinese and Korean particles, pronouns and verb endings. A pair of characters that has one is chatter too.
const PARTICLES: &str =
    "的了吗嗎呢吧啊请請我你们們这這那个個是把帮幫好很也就都은는을를요줘습합니세해";
/// Technical terms that contain one of the `PARTICLES` but are not chatter, such as "request", "session" and
/// "merge".
const NOT_CHATTER: [&str; 11] = [
    "请求", "請求", "申请", "申請", "세션", "해시", "병합", "통합", "요청", "요소", "상세",
];

static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    static FOLDED: LazyLock<String> = LazyLock::new(|| words::fold(OTHERS));
    [ENGLISH, &FOLDED, PAIRS]
        .into_iter()
        .flat_map(str::split_whitespace)
        .collect()
});

/// Whether a word is a stop word or conversational filler. `word` must already be folded with `words::fold`.
pub fn is_chatter(word: &str) -> bool {
    // Japanese writes its grammar in hiragana, and its subjects mostly in kanji and katakana.
    let is_grammar = |c: char| matches!(c, '\u{3040}'..='\u{309F}') || PARTICLES.contains(c);
    is_stop_word(word)
        || WORDS.contains(word)
        || (!word.is_ascii() && word.contains(is_grammar) && !NOT_CHATTER.contains(&word))
}

/// Whether a text is plainly not English: mostly in another script, or with several words of [`OTHERS`].
pub fn is_in_other_language(text: &str) -> bool {
    let letters = || text.chars().filter(|c| c.is_alphabetic());
    let words: Vec<_> = text
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.len() > 1)
        .collect();
    let foreign = words
        .iter()
        .filter(|word| OTHERS.split_whitespace().any(|other| other == **word))
        .count();
    let english = words.iter().filter(|word| is_stop_word(word)).count();
    letters().filter(|c| !c.is_ascii()).count() * 4 > letters().count()
        || (foreign > 1 && foreign > english)
        || (words.len() > 7 && english == 0 && !text.is_ascii())
}

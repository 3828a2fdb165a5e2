//! The labels and statuses of decision records in other languages, and what they are in English.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::is_unspaced;

/// Each English label, and its translations in lower case with only their letters.
const LABELS: [(&str, &str); 2] = [
    (
        "status",
        "zustand statut état etat estado estatus situação stato статус состояние ステータス 状態 状况 状态 狀態 상태",
    ),
    (
        "date",
        "datum entscheidungsdatum fecha data дата 日付 決定日 作成日 日期 决策日期 날짜 일자 결정일 작성일",
    ),
];

/// Each English status, and what its translations begin with, in lower case.
const STATUSES: [(&str, &str); 5] = [
    (
        "accepted",
        "angenommen akzeptiert beschlossen genehmigt entschieden accepté approuvé adopté aceptad aprobad aceit aprovad \
        accettat approvat geaccepteerd aanvaard принят утвержден одобрен 承認 採用 採択 受理 決定 已接受 接受 已采纳 采纳 已通过 已批准 승인 채택 수락",
    ),
    (
        "proposed",
        "vorgeschlagen vorschlag entwurf proposé brouillon propuest borrador propost rascunho voorgesteld предложен черновик \
        提案 検討中 草案 提议 已提议 제안 초안",
    ),
    (
        "rejected",
        "abgelehnt verworfen rejeté refusé rechazad rejeitad rifiutat respint afgewezen отклонен 却下 不採用 否決 已拒绝 拒绝 거부 기각",
    ),
    (
        "deprecated",
        "veraltet obsolète déprécié obsolet descontinuad deprecat verouderd устарел 廃止 非推奨 已弃用 弃用 已废弃 废弃 폐기",
    ),
    (
        "superseded",
        "ersetzt abgelöst überholt remplacé reemplazad sustituid substituíd sostituit vervangen заменен 置き換え 置換 已取代 已被取代 被取代 已替代 대체",
    ),
];
/// What may follow one of those beginnings in the same word. Anything else may reverse it, as in `承認待ち`.
const ENDINGS: &str = "e o a os as о а ы ло ла 済 済み 中 された されました 完了 됨 완료 되었음";

/// Words of the headings under which a record gives its reasons, best first.
pub const RATIONALE_HEADINGS: [&str; 3] = [
    "rationale begründung justification justificación justificativa motivazione обоснование 理由 根拠 근거",
    "outcome",
    "context kontext contesto контекст コンテキスト 背景 上下文 배경 맥락",
];

/// The English label for a name that is in lower case and has only letters.
pub fn label(name: &str) -> Option<&'static str> {
    let has_it = |words: &str| words.split(' ').any(|word| word == name);
    LABELS
        .iter()
        .find(|(_, words)| has_it(words))
        .map(|(english, _)| *english)
}

/// A status with its first word in English. None if it begins with no word that is known here, or leaves a doubt.
pub fn status(text: &str) -> Option<String> {
    let (word, rest) = text.split_at(
        text.find(|c: char| !c.is_alphabetic())
            .unwrap_or(text.len()),
    );
    let word = word.to_lowercase().replace('ё', "е");
    let is_form_of = |stem: &str| {
        word.strip_prefix(stem)
            .is_some_and(|end| end.is_empty() || ENDINGS.split(' ').any(|known| known == end))
    };
    // In Korean, a second word may still say that the decision is pending.
    let is_unclear = word == "obsolete"
        || (word.starts_with(is_unspaced) && rest.trim_start().starts_with(is_unspaced));
    let (english, _) = STATUSES
        .iter()
        .find(|(_, stems)| stems.split(' ').any(is_form_of) && !is_unclear)?;
    // What follows may be a later status, or the record that this one replaces.
    let goes_on = rest.contains(['→', '>'])
        || (*english == "superseded" && rest.contains(char::is_alphabetic));
    (!goes_on).then(|| format!("{english}{rest}"))
}

/// A line with its claims of supersession in English, as `Ersetzt durch ADR-7` becomes `superseded by ADR-7`. A claim
/// has to be a clause of its own, since a word before it may deny it.
pub fn claims(line: &str) -> String {
    const START: &str = r"(^|[:：,.;(\-*>] ?)";
    const RECORD: &str = r" ?:? ?(?:l'|l’|el |la |le |o |a |den |das |die |het |de )?(\[|adr)";
    const PASSIVE: &str = "(?:ersetzt|abgelöst) (?:durch|von)|remplacée? par|(?:reemplazad|sustituid|substituíd)[oa] por\
        |sostituit[oa] da|vervangen door|замен[её]н[оа]?(?: на)?";
    const ACTIVE: &str = "ersetzt|remplace|reemplaza(?: al?)?|sustituye(?: al?)?|substitui|sostituisce|vervangt|заменяет|取代|替代";
    const NUMBERED: &str = r"(adr[- ]?\d+) ?";
    const IN_PART: &str = "teilweise|partiellement|en partie|parcialmente|parzialmente|gedeeltelijk|частично|一部|部分|일부";
    static RULES: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
        let rules = [
            (
                format!("{START}(?:{PASSIVE}){RECORD}"),
                "${1}superseded by $2",
            ),
            (format!("{START}(?:{ACTIVE}){RECORD}"), "${1}supersedes $2"),
            (
                format!(r"{START}已?被 ?{NUMBERED}(?:取代|替代)"),
                "${1}superseded by $2",
            ),
            (
                format!(
                    r"{START}{NUMBERED}(?:により|によって|に)置き?換え?(?:られた|済み)?($|[)。])"
                ),
                "${1}superseded by $2$3",
            ),
            (
                format!(r"{START}{NUMBERED}(?:으?로|에 의해) 대체됨"),
                "${1}superseded by $2",
            ),
            (
                format!(r"{START}{NUMBERED}を置き換える?($|[)。])"),
                "${1}supersedes $2$3",
            ),
            (format!("(supersede.*)(?:{IN_PART})"), "$1 partially "),
        ];
        rules
            .into_iter()
            .filter_map(|(pattern, english)| Some((Regex::new(&pattern).ok()?, english)))
            .collect()
    });
    let lower = line.to_lowercase();
    let names_a_record = lower.contains("adr") || lower.contains("](");
    let rules = names_a_record.then(|| RULES.iter()).into_iter().flatten();
    let english = rules.fold(lower.clone(), |text, (pattern, english)| {
        pattern.replace_all(&text, *english).into_owned()
    });
    if english == lower {
        line.into()
    } else {
        english.replace("adr", "ADR")
    }
}

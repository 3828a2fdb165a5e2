//! The labels and statuses of decision records in other languages, and what they are in English.

/// Each English label, and its translations in lower case with only their letters.
const LABELS: [(&str, &str); 4] = [
    (
        "status",
        "zustand stand statut état etat estado estatus situação stato статус состояние ステータス 状態 状况 状态 狀態 상태",
    ),
    (
        "date",
        "datum entscheidungsdatum fecha data дата 日付 決定日 作成日 日期 决策日期 날짜 일자 결정일 작성일",
    ),
    (
        "supersedes",
        "remplace reemplaza reemplazaa sustituye sustituyea substitui sostituisce vervangt заменяет 取代 替代",
    ),
    (
        "superseded by",
        "ersetztdurch abgelöstdurch remplacépar remplacéepar reemplazadopor reemplazadapor sustituidopor \
        substituídopor substituídapor sostituitoda sostituitada vervangendoor",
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
/// The words for "by" after "superseded".
const BY: &str = "durch von par por da door на";
/// Word parts that negate a status or make it pending, as in `承認待ち`.
const NOT_YET: [&str; 6] = ["待", "しない", "されていない", "대기", "안", "保留"];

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

/// A status with its first word in English, as `Ersetzt durch ADR-7` becomes `superseded by ADR-7`. None if
/// it begins with no word that is known here.
pub fn status(text: &str) -> Option<String> {
    let (word, rest) = text.split_at(
        text.find(|c: char| !c.is_alphabetic())
            .unwrap_or(text.len()),
    );
    let word = word.to_lowercase().replace('ё', "е");
    let begins_it = |stems: &str| stems.split(' ').any(|stem| word.starts_with(stem));
    let is_english = ["deprecated", "obsolete", "obsoleted"].contains(&&*word);
    let is_open =
        NOT_YET.iter().any(|sign| word.contains(sign)) || rest.trim_start().starts_with("대기");
    let (english, _) = STATUSES
        .iter()
        .find(|(_, stems)| begins_it(stems) && !is_english && !is_open)?;
    let (next, after) = rest.trim_start().split_once(' ').unwrap_or_default();
    Some(match *english {
        "superseded" if BY.split(' ').any(|by| by == next) => format!("superseded by {after}"),
        "superseded" if rest.to_lowercase().contains("adr") => format!(
            "superseded by {}",
            rest.trim_start_matches([' ', ':', '('])
                .trim_end_matches(')')
        ),
        _ => format!("{english}{rest}"),
    })
}

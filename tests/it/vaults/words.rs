//! Tags in the text, and words that are written in more than one way.

use super::*;

#[test]
fn tags_come_from_the_text_and_from_properties() {
    let cases = [
        ("Call #infra/dns on PR #12, `#no`", json!(["infra/dns"])),
        (
            "# Title\n#a, (x) #Über. a#b \\#c [#d](x.md) [x]( #e) #ff0000 #fff\n\n```\n#f\n```\n<p> #g</p>\n",
            json!(["a", "Über"]),
        ),
        (
            "- #[[long tag]] and\u{A0}#2024-goals",
            json!(["long tag", "2024-goals"]),
        ),
        (
            "---\ntags: [DB]\ntag: x y\n---\n#db #ops",
            json!(["DB", "x", "y", "ops"]),
        ),
        (
            "title:: Postgres\ntags:: db, ops\n\n- Fast",
            json!(["db", "ops"]),
        ),
        (
            "- Tags:: [[long tag]] #db,ops\n- Fast",
            json!(["long tag", "db", "ops"]),
        ),
        (
            "## H\n\t- #e2e\n\t- ```c\n\t  #include <a>\n\t  ```\n\t\t- #b2b\n\n$$ #x1 $$",
            json!(["e2e", "b2b"]),
        ),
        ("Fast.\n\ntags:: db", json!([])),
    ];
    assert_read("tags", &cases.map(|(text, tags)| ("n.md", text, tags)));
}

#[test]
fn an_inline_tag_filters_and_is_never_written_into_the_front_matter() {
    let w = adopted(&[("a.md", "Call #infra/dns\n"), ("b.md", "Call infra/dns\n")]);
    assert_eq!(w.slugs("list --tag infra/dns"), ["inbox.a"]);
    w.ok("revise inbox.a --tags ops");
    assert_eq!(show(&w, "inbox.a")["tags"], json!(["ops", "infra/dns"]));
    assert!(w.read("a.md").contains("tags: [ops]\n"));
}

#[test]
fn the_parts_of_an_identifier_and_words_without_vowel_marks_are_found() {
    let w = adopted(&[
        ("a.md", "Call `auth.refreshAccessToken()` on GitHub."),
        ("b.md", "Set max_retry_count in the HTTPServer."),
        ("c.md", "שָׁלוֹם and مَدْرَسَة"),
        ("d.md", "ספר and كتاب"),
    ]);
    let cases = [
        ("access token", "a"),
        ("accessToken", "a"),
        ("refreshaccesstoken", "a"),
        ("github", "a"),
        ("retry count", "b"),
        ("maxRetryCount", "b"),
        ("server", "b"),
        ("שלום", "c"),
        ("مدرسة", "c"),
        ("סֵפֶר", "d"),
        ("كِتَــاب", "d"),
    ];
    for (query, name) in cases {
        assert_eq!(
            column(&w.cmd("recall").arg(query).json(), "slug"),
            [format!("inbox.{name}")],
            "{query}"
        );
    }
}

#[test]
fn a_word_is_found_in_another_of_its_forms_in_other_languages() {
    let w = adopted(&[
        ("a.md", "Прокси настроен через корпоративную сеть"),
        ("b.md", "돈은 정수로 저장한다"),
        ("c.md", "Die Rechnungen werden nachts gesichert"),
        ("d.md", "La configuración se revisa antes del despliegue"),
        ("e.md", "Les sauvegardes sont chiffrées chaque nuit"),
        ("f.md", "돈가스 and the configuration of Rechnungen"),
    ]);
    let cases = [
        ("сетью", "a"),
        ("корпоративной", "a"),
        ("돈을", "b"),
        ("Rechnung", "c"),
        ("configuraciones", "d"),
        ("chiffrer", "e"),
    ];
    for (query, name) in cases {
        assert_eq!(
            column(&w.cmd("recall").arg(query).json(), "slug"),
            [format!("inbox.{name}")],
            "{query}"
        );
    }
}

#[test]
fn a_keyword_fires_in_another_of_its_forms() {
    let w = World::new();
    w.ok("rule add 'Herons wade' --domain ops --keywords 'миграция,Rechnung,contraseña segura,it,log'");
    for prompt in [
        "Добавь миграцию",
        "Prüfe bitte die Rechnungen",
        "Pide contraseñas seguras en el registro",
    ] {
        w.cmd("context").arg(prompt).ok().prints("Herons");
    }
    for prompt in [
        "Добавь мигалку",
        "Prüfe bitte die Rechner",
        "Check its contraseñas",
        "Cambia el logo de la página",
    ] {
        w.cmd("context").arg(prompt).ok().omits("Herons");
    }
}

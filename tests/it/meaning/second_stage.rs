//! How reranking works, shown with a reranker of random weights.

use super::*;

#[test]
fn a_reranker_changes_only_the_order_and_never_that_of_an_exact_identifier_or_of_lexical() {
    let w = World::new();
    for name in ["heron", "egret", "stork", "crane", "ibis", "E0502"] {
        w.learn("ops", &format!("A {name} by the river"));
    }
    let by_words = w.slugs("recall river");
    model_folder(&w, "encoder", tiny_model(1));
    model_folder(&w, "reranker", tiny_model(RERANKER_SEEDS));
    w.fails("model install --reranker encoder").warns("pairs");
    w.fails("model install reranker").warns("--reranker");
    w.ok("model install --reranker reranker").prints("reranks");

    let reranked = w.slugs("recall river");
    assert_ne!(reranked, by_words);
    assert_eq!(
        crate::world::sorted(reranked),
        crate::world::sorted(by_words.clone())
    );
    assert_eq!(w.slugs("recall river --lexical"), by_words);
    assert_eq!(
        w.slugs("recall 'heron river E0502'")[0],
        "ops.a-e0502-by-the-river"
    );

    w.ok("model install encoder");
    fs::write(
        installed_at(&w).with_file_name("reranker").join(WEIGHTS),
        "Damaged",
    )
    .unwrap();
    w.ok("recall river")
        .warns("reranker is left out")
        .prints("heron");
    let status = w.json("model remove --reranker");
    assert_eq!(
        (&status["installed"], &status["reranker"]),
        (&json!(true), &Value::Null)
    );
}

#[test]
fn a_reranker_reads_the_date_too() {
    let w = World::new();
    for (name, year) in [("a", 2021), ("b", 2024)] {
        let text = format!("---\ntitle: A heron\noccurred: {year}-03-12\n---\nBy the river\n");
        w.write(&format!("ops/{name}.md"), text);
    }
    let scores = || {
        let hits = w.json("recall river");
        [0, 1].map(|at| hits[at]["score"].as_f64().unwrap())
    };
    let [first, second] = scores();
    assert_eq!(first, second);
    model_folder(&w, "reranker", tiny_model(RERANKER_SEEDS));
    w.ok("model install --reranker reranker");
    let [first, second] = scores();
    assert_ne!(first, second);
}

//! What only a trained model can show. These tests need `MEMREPO_TEST_MODEL`, a folder that holds
//! intfloat/e5-small-v2, and one needs `MEMREPO_TEST_MULTILINGUAL` and one `MEMREPO_TEST_RERANKER`.

use super::*;

/// A question about `home.car` that shares no word with it.
const CAR_QUESTION: &str = "Which automobile needed repairs?";

/// Notes on unrelated subjects, embedded by the real model.
fn with_real_model() -> World {
    let folder = std::env::var_os("MEMREPO_TEST_MODEL").expect("MEMREPO_TEST_MODEL is not set");
    let mut w = World::new();
    Hub::serve(&mut w);
    for (name, title) in [
        ("car", "My car broke down and a mechanic fixed its engine"),
        ("bread", "Sourdough rises best overnight in a cool kitchen"),
        ("tax", "Income tax returns are due at the end of April"),
        ("piano", "Practise scales on the piano every morning"),
        ("roses", "Prune the roses before the first frost"),
        ("backup", "Database backups run nightly at two"),
        ("passport", "Renew the passport six months before flying"),
        ("sleep", "Coffee after lunch makes it hard to fall asleep"),
    ] {
        seed(&w, &format!("home.{name}"), &format!("title: {title}"));
    }
    install(&w, &fs::canonicalize(folder).unwrap());
    assert_eq!(w.json("index")["embedded"], 8);
    w
}

#[test]
#[ignore = "needs the model"]
fn with_the_real_model_a_memory_that_shares_no_word_is_found() {
    let w = with_real_model();
    let by_words = w.cmd("recall --lexical").arg(CAR_QUESTION).json();
    assert_eq!(by_words, json!([]));
    assert_eq!(recall(&w, CAR_QUESTION)[0], "home.car");
    assert!(stamped(&w).contains(&"home.car".into()));

    let oriented = w.cmd("orient home --topic").arg(CAR_QUESTION).json();
    assert_eq!(oriented["relevant"][0]["slug"], "home.car");
    let gathered = w.cmd("graph query").arg(CAR_QUESTION).json();
    assert_eq!(gathered["memories"][0]["slug"], "home.car");
    Agent::new(&w).prompt(CAR_QUESTION).is_silent();
}

#[test]
#[ignore = "needs the model"]
fn with_the_real_model_gibberish_finds_and_stamps_nothing() {
    let w = with_real_model();
    for query in ["xqzvk wplmf jjrrt", "zzyzzx", "qwfp arst zxcv", "k9x77q"] {
        assert_eq!(recall(&w, query), NONE, "{query}");
    }
    assert_eq!(stamped(&w), NONE);
}

#[test]
#[ignore = "needs the model"]
fn with_the_real_model_the_end_of_a_long_memory_is_found() {
    let w = with_real_model();
    // The text runs well past the 512 tokens that the model takes at once.
    let start: String = (0..45)
        .map(|n| format!("Item {n} of the budget was read out, discussed and then approved.\n\n"))
        .collect();
    let end = "## Pets\n\nOur puppy was sick, so we took him to the vet. The vet examined the \
               puppy, gave him antibiotics and said that he will recover within a week.";
    seed_text(&w, "home.minutes", "", &(start + end));
    w.ok("index");
    let question = "Which dog had an illness?";
    assert_eq!(w.cmd("recall --lexical").arg(question).json(), json!([]));
    assert_eq!(recall(&w, question)[0], "home.minutes");
}

#[test]
#[ignore = "needs the model"]
fn with_the_real_model_mcp_searches_and_suggests_by_meaning() {
    let w = with_real_model();
    let title = "title: Automobile needed motor repairs at the garage";
    let mut mcp = Mcp::new(&w);
    let found = mcp.call("search", json!({"query": CAR_QUESTION}));
    assert_eq!(ids(&found["nodes"])[0], "home.car");

    seed(&w, "home.garage", title);
    w.ok("index");
    let suggested = mcp.call("suggest_connections", json!({"id": "home.garage"}));
    assert_eq!(ids(&suggested)[0], "home.car");
}

fn folder_in(variable: &str) -> PathBuf {
    fs::canonicalize(std::env::var_os(variable).expect(variable)).unwrap()
}

/// The fixture has each text's vector by sentence-transformers 5.3, in thousandths.
#[test]
#[ignore = "needs the model"]
fn with_the_real_model_under_any_name_vectors_are_those_of_the_reference_implementation() {
    let w = World::new();
    let renamed = w.home.join("mine");
    fs::create_dir(&renamed).unwrap();
    for file in ["config.json", "tokenizer.json", WEIGHTS] {
        fs::copy(
            folder_in("MEMREPO_TEST_MODEL").join(file),
            renamed.join(file),
        )
        .unwrap();
    }
    install(&w, &renamed);
    for line in include_str!("../../fixtures/e5-vectors.jsonl").lines() {
        let reference: Value = serde_json::from_str(line).unwrap();
        w.write("ops/a.md", text(&reference["text"]));
        w.ok("index");
        let cache = fs::read(
            fs::read_dir(w.path(".git/memrepo/vectors"))
                .unwrap()
                .next()
                .unwrap()
                .unwrap()
                .path(),
        )
        .unwrap();
        let theirs: Vec<_> = reference["vector"]
            .as_array()
            .unwrap()
            .iter()
            .map(|value| value.as_f64().unwrap())
            .collect();
        let ours: Vec<_> = cache[cache.len() - theirs.len()..]
            .iter()
            .map(|byte| f64::from(*byte as i8))
            .collect();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let cosine = dot(&ours, &theirs) / (dot(&ours, &ours) * dot(&theirs, &theirs)).sqrt();
        assert!(cosine > 0.998, "{cosine} for {}", reference["text"]);
    }
}

#[test]
#[ignore = "needs the model"]
fn with_the_real_model_review_shows_a_paraphrase_as_a_likely_duplicate() {
    let w = with_real_model();
    w.cmd("learn --domain home 'A garage repaired the motor after my automobile stopped working'")
        .env("CLAUDECODE", "1")
        .ok();
    w.ok("review").prints("home.car").omits("home.bread");
}

#[test]
#[ignore = "needs the model"]
fn with_the_real_model_for_many_languages_a_question_finds_a_note_in_another() {
    let w = with_real_model();
    install(&w, &folder_in("MEMREPO_TEST_MULTILINGUAL"));
    for (question, slug) in [
        ("Wann muss ich meinen Reisepass erneuern?", "home.passport"),
        ("汽车发动机坏了", "home.car"),
    ] {
        assert_eq!(recall(&w, question)[0], slug);
    }
}

#[test]
#[ignore = "needs the model"]
fn with_the_real_model_that_reranks_the_answer_beats_a_note_that_only_has_the_words() {
    let w = World::new();
    w.learn(
        "home",
        "Berlin live music: people live for it, many people say",
    );
    let answer = w.learn(
        "home",
        "The population of Berlin is about 3.7 million people",
    );
    w.learn("home", "Many people live in cities");
    let question = "How many people live in Berlin?";
    assert_ne!(recall(&w, question)[0], answer.slug);
    w.cmd("model install --reranker")
        .arg(folder_in("MEMREPO_TEST_RERANKER"))
        .ok();
    assert_eq!(recall(&w, question)[0], answer.slug);
}

//! Search by meaning. A tiny random model shows the mechanics offline.

mod downloads;
mod real_models;
mod second_stage;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Map, Value, json};

use crate::agents::{Agent, Mcp, ids, stamped, wait_for};
use crate::ranking::{recall, seed_filler};
use crate::world::memories::seed_text;
use crate::world::memories::{NONE, seed};
use crate::world::{World, column, text};

const DEFAULT: &str = "intfloat/e5-small-v2";
const WEIGHTS: &str = "model.safetensors";
const FILES: [&str; 3] = ["config.json", "vocab.txt", WEIGHTS];
const HIDDEN: usize = 16;
const INNER: usize = 32;
const POSITIONS: usize = 64;
/// A number of memories that is more than a search embeds by itself.
const LARGE: usize = 300;

/// The first seed for which the tiny model is a reranker, which scores pairs of texts.
const RERANKER_SEEDS: u64 = 1000;

/// The contents of `FILES` for a BERT with one layer of random weights.
fn tiny_model(seed: u64) -> [Vec<u8>; 3] {
    let words = "[PAD] [UNK] [CLS] [SEP] query passage : . walrus heron egret stork crane ibis \
                 marsh river meadow harbour by the";
    let mut vocabulary: Vec<_> = words.split(' ').map(String::from).collect();
    for c in ('a'..='z').chain('0'..='9') {
        vocabulary.extend([c.to_string(), format!("##{c}")]);
    }
    let config = json!({
        "model_type": "bert", "hidden_size": HIDDEN, "num_hidden_layers": 1,
        "num_attention_heads": 2, "intermediate_size": INNER, "hidden_act": "gelu",
        "max_position_embeddings": POSITIONS, "vocab_size": vocabulary.len(),
        "type_vocab_size": 2, "layer_norm_eps": 1e-12,
    });
    [
        config.to_string().into(),
        (vocabulary.join("\n") + "\n").into(),
        random_weights(vocabulary.len(), seed),
    ]
}

fn random_weights(words: usize, seed: u64) -> Vec<u8> {
    let mut tensors = Vec::new();
    for (table, rows) in [("word", words), ("position", POSITIONS), ("token_type", 2)] {
        let name = format!("embeddings.{table}_embeddings.weight");
        tensors.push((name, vec![rows, HIDDEN]));
    }
    let layer = |part| format!("encoder.layer.0.{part}");
    for (name, shape) in [
        ("embeddings.LayerNorm".into(), vec![HIDDEN]),
        (layer("attention.self.query"), vec![HIDDEN, HIDDEN]),
        (layer("attention.self.key"), vec![HIDDEN, HIDDEN]),
        (layer("attention.self.value"), vec![HIDDEN, HIDDEN]),
        (layer("attention.output.dense"), vec![HIDDEN, HIDDEN]),
        (layer("attention.output.LayerNorm"), vec![HIDDEN]),
        (layer("intermediate.dense"), vec![INNER, HIDDEN]),
        (layer("output.dense"), vec![HIDDEN, INNER]),
        (layer("output.LayerNorm"), vec![HIDDEN]),
        ("pooler.dense".into(), vec![HIDDEN, HIDDEN]),
        (
            if seed >= RERANKER_SEEDS {
                "classifier"
            } else {
                "unused"
            }
            .into(),
            vec![1, HIDDEN],
        ),
    ] {
        tensors.push((format!("{name}.bias"), vec![shape[0]]));
        tensors.push((format!("{name}.weight"), shape));
    }

    let mut rng = fastrand::Rng::with_seed(seed);
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, shape) in tensors {
        let (start, count) = (data.len(), shape.iter().product());
        data.extend((0..count).flat_map(|_: usize| (rng.f32() - 0.5).to_le_bytes()));
        let entry = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
        header.insert(name, entry);
    }
    let mut header = Value::from(header).to_string().into_bytes();
    // A reranker's weights are left unaligned, as they are in the default reranker.
    header.resize(
        header.len().next_multiple_of(8) + usize::from(seed >= RERANKER_SEEDS),
        b' ',
    );
    [(header.len() as u64).to_le_bytes().into(), header, data].concat()
}

fn model_folder(w: &World, name: &str, contents: [Vec<u8>; 3]) -> PathBuf {
    let folder = w.home.join(name);
    fs::create_dir_all(&folder).unwrap();
    for (file, bytes) in FILES.iter().zip(contents) {
        fs::write(folder.join(file), bytes).unwrap();
    }
    folder
}

/// A mock of the model hub, on loopback.
#[derive(Clone, Default)]
struct Hub {
    requests: Arc<Mutex<Vec<String>>>,
}

impl Hub {
    fn serve(w: &mut World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        w.set("HF_ENDPOINT", format!("http://{address}"));
        let hub = Self::default();
        let served = hub.clone();
        thread::spawn(move || listener.incoming().flatten().for_each(|s| served.answer(s)));
        hub
    }

    fn answer(&self, mut stream: TcpStream) {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let head = lines.take_while(|line| !line.is_empty());
        let head = head.collect::<Vec<_>>().join("\n");
        let path = head.split(' ').nth(1).unwrap_or_default();
        self.requests.lock().unwrap().push(path.into());

        let (name, file) = path.split_once("/resolve/main/").unwrap_or_default();
        let name = name.trim_start_matches('/');
        let known = [DEFAULT, "test/other", "test/dropped", "test/short"].contains(&name);
        let (status, mut body) = match FILES.iter().position(|held| *held == file) {
            Some(at) if known => ("200 OK", tiny_model(name.len() as u64)[at].clone()),
            _ => ("404 Not Found", Vec::new()),
        };
        let whole = body.len();
        if file == WEIGHTS && ["test/dropped", "test/short"].contains(&name) {
            body.truncate(whole / 2);
        }
        // One download breaks off. The other is complete, but of half a file.
        let length = match name {
            "test/dropped" => whole,
            _ => body.len(),
        };
        let head =
            format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n");
        let _ = stream.write_all(&[head.into_bytes(), body].concat());
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

/// A store of `count` notes, `ops.walrus` among them, whose downloads can reach only the hub.
fn without_model(count: usize) -> (World, Hub) {
    let mut w = World::new();
    let hub = Hub::serve(&mut w);
    seed(&w, "ops.walrus", "");
    seed_filler(&w, count - 1);
    w.git_commit();
    (w, hub)
}

fn with_model(count: usize) -> World {
    let (w, _) = without_model(count);
    install(&w, &model_folder(&w, "tiny", tiny_model(1)));
    w
}

#[track_caller]
fn install(w: &World, folder: &Path) {
    w.cmd("model install").arg(folder).ok();
}

/// How many memories have a vector, and how many wait for one.
#[track_caller]
fn progress(w: &World) -> [usize; 2] {
    let status = w.json("model status");
    ["embedded", "waiting"].map(|key| status[key].as_u64().expect(key) as usize)
}

#[track_caller]
fn installed_at(w: &World) -> PathBuf {
    text(&w.json("model status")["path"]).into()
}

#[test]
fn without_a_model_everything_works_and_nothing_is_fetched() {
    let (w, hub) = without_model(3);
    let status = w.json("model status");
    assert_eq!(status["installed"], false);
    assert_eq!(status["name"], Value::Null);
    w.ok("model status").mentions("model install");
    assert_eq!(w.json("index")["embedded"], 0);
    assert_eq!(w.ok("recall walrus").prints("ops.walrus").stderr, "");
    assert_eq!(hub.requests(), NONE);
}

#[test]
fn install_fetches_the_default_or_the_named_model_into_the_data_folder() {
    for (args, name) in [("", DEFAULT), ("test/other", "test/other")] {
        let (mut w, hub) = without_model(3);
        let data = w.home.join("data");
        w.set("XDG_DATA_HOME", &data);
        w.unchanged(|| w.ok(&format!("model install {args}")));

        let status = w.json("model status");
        assert_eq!(status["installed"], true);
        assert_eq!(status["name"], name);
        assert_eq!(status["dimensions"], HIDDEN);
        assert!(installed_at(&w).starts_with(&data), "{status}");
        let fetched = hub.requests();
        for file in FILES {
            let path = format!("/{name}/resolve/main/{file}");
            assert!(fetched.contains(&path), "{fetched:?}");
        }

        assert_eq!(w.json("index")["embedded"], 3);
        w.ok("recall 'a walrus by the river'");
        assert_eq!(hub.requests(), fetched, "only install uses the network");
    }
}

#[test]
fn a_folder_is_copied_without_the_network() {
    let (w, hub) = without_model(3);
    let folder = model_folder(&w, "tiny", tiny_model(1));
    w.ok("model install ./tiny");
    fs::remove_dir_all(folder).unwrap();
    assert_eq!(w.json("index")["embedded"], 3);
    assert_eq!(hub.requests(), NONE);
}

#[test]
fn a_failed_download_leaves_the_old_model() {
    let w = with_model(3);
    w.ok("index");
    let before = w.json("model status");
    for name in ["test/dropped", "test/short", "test/absent"] {
        w.refused(&format!("model install {name}"));
        assert_eq!(w.json("model status"), before, "{name}");
    }
    w.learn("ops", "Narwhal");
    assert_eq!(w.json("index")["embedded"], 1);
}

#[test]
fn a_folder_that_is_no_usable_model_is_refused() {
    let (w, _) = without_model(1);
    let config = String::from_utf8(tiny_model(1)[0].clone()).unwrap();
    let changed = |key: &str, value: Value| {
        let mut config: Value = serde_json::from_str(&config).unwrap();
        config[key] = value;
        Some(config.to_string())
    };
    for (file, content) in [
        ("config.json", Some("{".into())),
        ("config.json", changed("model_type", json!("gpt2"))),
        ("config.json", changed("hidden_size", json!(32))),
        ("config.json", changed("num_hidden_layers", json!(2))),
        ("config.json", changed("num_attention_heads", json!(0))),
        ("vocab.txt", Some(String::new())),
        ("vocab.txt", None),
        (WEIGHTS, Some("Not weights".into())),
        (WEIGHTS, None),
    ] {
        eprintln!("{file}: {content:?}");
        let path = model_folder(&w, "bad", tiny_model(1)).join(file);
        match content {
            Some(content) => fs::write(path, content).unwrap(),
            None => fs::remove_file(path).unwrap(),
        }
        w.fails("model install ./bad");
        assert_eq!(w.json("model status")["installed"], false);
    }
}

#[test]
fn remove_deletes_only_the_installed_copy_and_search_goes_on() {
    let w = with_model(3);
    w.ok("index");
    let path = installed_at(&w);
    w.unchanged(|| w.ok("model remove"));
    assert_eq!(w.json("model status")["installed"], false);
    assert!(!path.join(WEIGHTS).exists());
    assert!(w.home.join("tiny").join(WEIGHTS).exists());
    assert_eq!(recall(&w, "where is the walrus"), ["ops.walrus"]);
}

#[test]
fn writes_hooks_and_searches_by_words_embed_nothing() {
    let w = with_model(3);
    w.learn("ops", "Narwhal");
    w.decide("ops", "Count tusks", "They vary");
    w.ok("revise ops.walrus --body Tusks");
    w.ok("recall 'where is the walrus' --lexical");
    w.ok("recall 'walrus tusks' --exact");
    let agent = Agent::new(&w);
    agent.start();
    agent.prompt("Where is the walrus with the tusks?");
    assert_eq!(progress(&w), [0, 5]);
}

#[test]
fn a_search_embeds_a_small_backlog_itself() {
    let w = with_model(12);
    let out = w.unchanged(|| w.ok("recall 'where is the walrus'"));
    out.prints("ops.walrus").omits("memrepo index");
    assert_eq!(progress(&w), [12, 0]);
}

#[test]
fn a_large_backlog_is_left_to_index_and_words_still_match() {
    let w = with_model(LARGE);
    let out = w.ok("recall 'where is the walrus' --json");
    out.warns("memrepo index");
    assert!(column(&out.json(), "slug").contains(&"ops.walrus".into()));
    let [_, waiting] = progress(&w);
    assert!(waiting > LARGE / 2, "{waiting}");

    assert_eq!(w.unchanged(|| w.json("index"))["embedded"], waiting);
    assert_eq!(progress(&w), [LARGE, 0]);
    assert_eq!(w.json("index")["embedded"], 0);
    w.ok("recall 'where is the walrus'").omits("memrepo index");
    w.assert_clean();
}

#[test]
fn a_killed_index_run_is_resumed() {
    let w = with_model(LARGE);
    let mut running = w.cmd("index").spawn();
    wait_for("the first vectors", || progress(&w)[0] > 0);
    running.child.kill().unwrap();
    running.wait();

    let [embedded, waiting] = progress(&w);
    assert!(embedded > 0 && embedded + waiting == LARGE);
    assert_eq!(w.json("index")["embedded"], waiting);
    assert_eq!(progress(&w), [LARGE, 0]);
}

#[test]
fn only_a_change_of_text_needs_a_new_vector() {
    let w = with_model(3);
    assert_eq!(w.json("index")["embedded"], 3);
    assert_eq!(w.json("index --rebuild")["embedded"], 0);
    for (change, needed) in [
        ("--tags sea,ice", 0),
        ("--domain birds --reason Tidying", 0),
        ("--body Tusks", 1),
        ("--title Narwhal", 1),
    ] {
        w.ok(&format!("revise ops.walrus {change}"));
        assert_eq!(progress(&w), [3 - needed, needed], "{change}");
        assert_eq!(w.json("index")["embedded"], needed, "{change}");
    }
    w.assert_clean();
}

#[test]
fn erase_takes_a_memorys_vectors_and_keeps_the_others() {
    let w = with_model(3);
    w.ok("index");
    let cache = || {
        fs::read_dir(w.path(".git/memrepo/vectors"))
            .unwrap()
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum::<u64>()
    };
    let before = cache();
    w.ok("erase ops.walrus --yes");
    assert_eq!((progress(&w), cache()), ([2, 0], before / 3 * 2));
}

#[test]
fn other_weights_under_the_same_name_need_their_own_vectors() {
    let w = with_model(3);
    w.ok("index");
    install(&w, &model_folder(&w, "tiny", tiny_model(2)));
    assert_eq!(progress(&w), [0, 3]);
}

#[test]
fn text_of_any_length_or_script_is_embedded() {
    let w = with_model(1);
    let long = "The walrus by the river. ".repeat(POSITIONS);
    let texts = [&long, &"x".repeat(5000), "备份 🦭 Заметка e\u{301}", "?!"];
    for (n, body) in texts.iter().enumerate() {
        seed_text(&w, &format!("ops.n{n}"), "", body);
    }
    w.ok("index");
    assert_eq!(progress(&w), [5, 0]);
    for query in texts {
        assert!(w.cmd("recall").arg(query).json().is_array());
    }
}

#[test]
fn filters_and_archiving_hold_for_hits_by_meaning() {
    let w = with_model(8);
    seed(&w, "ops.gone", "title: Walrus too\narchived: 2026-03-01");
    w.ok("index");
    for filter in ["--domain ops", "--slug ops.walrus"] {
        let hits = w.slugs(&format!("recall 'walrus by the river' {filter}"));
        assert_eq!(hits, ["ops.walrus"], "{filter}");
    }
}

#[test]
fn a_corrupt_model_gives_a_notice_and_the_hits_by_words() {
    for file in FILES {
        let w = with_model(3);
        fs::write(installed_at(&w).join(file), "Damaged").unwrap();
        let out = w.ok("recall 'where is the walrus' --json");
        assert_eq!(column(&out.warns("model").json(), "slug"), ["ops.walrus"]);
        let found = Mcp::new(&w).call("search", json!({"query": "where is the walrus"}));
        assert_eq!(ids(&found["nodes"]), ["ops.walrus"]);

        install(&w, &w.home.join("tiny"));
        assert_eq!(w.json("index")["embedded"], 3, "{file}");
    }
}

#[test]
fn an_idle_server_embeds_the_backlog() {
    let w = with_model(40);
    let mut mcp = Mcp::new(&w);
    wait_for("the backlog", || progress(&w) == [40, 0]);
    mcp.call("remember", json!({"label": "Herons wade", "domain": "ops"}));
    wait_for("the new memory", || progress(&w) == [41, 0]);
}

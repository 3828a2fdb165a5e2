//! Downloads from a hub that gives commits and hashes, as the real one does.

use super::*;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

#[derive(Clone, Copy, Default, PartialEq)]
enum Fault {
    #[default]
    None,
    BreaksOff,
    WrongBytes,
    /// The next request gets a 429.
    Busy,
    Unauthorized,
}

/// The mock hub's state: the fault with which it serves the weights, and the heads of the requests so far.
type State = Arc<Mutex<(Fault, Vec<String>)>>;

fn serve(w: &mut World) -> State {
    let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), State::default());
    w.set(
        "HF_ENDPOINT",
        format!("http://{}", listener.local_addr().unwrap()),
    );
    let shared = state.clone();
    thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .for_each(|stream| answer(stream, &shared))
    });
    state
}

fn answer(mut stream: TcpStream, state: &State) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let head = lines
        .take_while(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
        .to_lowercase();
    let (fault, requests) = &mut *state.lock().unwrap();
    requests.push(head.clone());
    if let Fault::Busy | Fault::Unauthorized = fault {
        let status = if *fault == Fault::Busy { 429 } else { 401 };
        *fault = if *fault == Fault::Busy {
            Fault::None
        } else {
            *fault
        };
        return drop(write!(
            stream,
            "HTTP/1.1 {status} No\r\nRetry-After: 0\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
        ));
    }
    let Some(at) = FILES
        .iter()
        .position(|file| head.contains(&format!("/{file} ")) && !head.contains("pooling"))
    else {
        return drop(stream.write_all(
            b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
        ));
    };
    let mut body = tiny_model(1)[at].clone();
    let hash = git2::Oid::hash_object(git2::ObjectType::Blob, &body).unwrap();
    let start = head
        .split_once("range: bytes=")
        .map(|(_, rest)| rest.split('-').next().unwrap().parse().unwrap());
    body.drain(..start.unwrap_or(0));
    let (status, length) = (if start.is_some() { 206 } else { 200 }, body.len());
    match *fault {
        _ if head.starts_with("head") => body.clear(),
        Fault::BreaksOff if FILES[at] == WEIGHTS => body.truncate(1000),
        Fault::WrongBytes if FILES[at] == WEIGHTS => body[length - 1] ^= 1,
        _ => {}
    }
    let head = format!(
        "HTTP/1.1 {status} OK\r\nContent-Length: {length}\r\nETag: \"{hash}\"\r\nX-Repo-Commit: {COMMIT}\r\nConnection: close\r\n\r\n"
    );
    let _ = stream.write_all(&[head.into_bytes(), body].concat());
}

/// The downloads since the last call.
fn fetched(state: &State) -> Vec<String> {
    std::mem::take(&mut state.lock().unwrap().1)
        .into_iter()
        .filter(|head| head.starts_with("get"))
        .collect()
}

#[test]
fn a_download_is_pinned_verified_resumed_and_kept_in_the_hubs_cache() {
    let mut w = World::new();
    let (state, cache) = (serve(&mut w), w.home.join("hf"));
    w.set("HF_HOME", &cache);
    w.set("HF_TOKEN", "mine");
    w.cmd("model install test/tiny")
        .env("HF_HUB_OFFLINE", "1")
        .exits(1)
        .warns("HF_HUB_OFFLINE");
    state.lock().unwrap().0 = Fault::WrongBytes;
    w.fails("model install test/tiny").warns("hash");
    assert!(
        fetched(&state)
            .iter()
            .all(|head| head.contains(COMMIT) && head.contains("bearer mine"))
    );
    state.lock().unwrap().0 = Fault::BreaksOff;
    w.fails("model install test/tiny").warns("try again");
    assert_eq!(
        (fetched(&state).len(), &w.json("model status")["installed"]),
        (1, &json!(false))
    );

    state.lock().unwrap().0 = Fault::None;
    w.ok("model install test/tiny");
    let resumed = fetched(&state);
    assert!(
        resumed.len() == 1 && resumed[0].contains("range: bytes=1000-"),
        "{resumed:?}"
    );
    let cached = cache.join(format!(
        "hub/models--test--tiny/snapshots/{COMMIT}/{WEIGHTS}"
    ));
    assert_eq!(fs::read(cached).unwrap(), tiny_model(1)[2]);
    w.ok("model remove");
    w.ok("model install test/tiny");
    assert_eq!(fetched(&state), NONE);
    w.cmd("model install test/tiny")
        .env("HF_HUB_OFFLINE", "1")
        .ok();
    assert_eq!(state.lock().unwrap().1, NONE);

    w.ok("model install");
    assert!(
        fetched(&state)
            .iter()
            .all(|head| head.contains("/resolve/ffb93f3b"))
    );
}

#[test]
fn a_busy_hub_is_asked_again_and_a_refusal_names_the_token() {
    let mut w = World::new();
    let state = serve(&mut w);
    state.lock().unwrap().0 = Fault::Unauthorized;
    w.fails("model install test/tiny")
        .warns("refuses access")
        .warns("HF_TOKEN");
    state.lock().unwrap().0 = Fault::Busy;
    w.ok("model install test/tiny");
}

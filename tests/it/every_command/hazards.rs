//! Plants uncommitted text in a store, and checks that a command neither loses it nor wrongly commits it.

use std::collections::BTreeSet;
use std::fs;
use std::io::Read;
use std::path::PathBuf;

use fastrand::Rng;

use crate::world::{World, fake_token};

/// What keeps a file out of commits.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Hold {
    Token,
    Ignored,
    Oversized,
    Markers,
    /// A file name that is not UTF-8, which only Linux allows.
    #[cfg(target_os = "linux")]
    Name,
    /// Nothing holds the file back. Broken or not, it is an ordinary hand edit, which may be committed but
    /// not lost.
    Nothing,
}

const HOLDS: [Hold; 5] = [
    Hold::Token,
    Hold::Ignored,
    Hold::Oversized,
    Hold::Markers,
    Hold::Nothing,
];

struct Typed {
    path: String,
    file: PathBuf,
    hold: Hold,
    /// A word that appears in no other file.
    word: String,
    /// The file's content, without the padding of an oversized file.
    bytes: Vec<u8>,
    length: u64,
}

pub struct Hazards(Vec<Typed>);

impl Hazards {
    /// Plants a file for each sort of `Hold`, and adds text to the file `target` too. In round 0 the target
    /// always gets text that is held back.
    pub fn plant(w: &World, rng: &mut Rng, target: Option<(&str, u64)>) -> Self {
        let mut hazards = Self(Vec::new());
        if let Some((path, round)) = target {
            let holds = &HOLDS[..HOLDS.len() - usize::from(round == 0)];
            let hold = *rng.choice(holds).unwrap();
            hazards.add(w, rng, path.into(), hold);
        }
        #[cfg(target_os = "linux")]
        let holds = HOLDS.into_iter().chain([Hold::Name]);
        #[cfg(not(target_os = "linux"))]
        let holds = HOLDS.into_iter();
        for (n, hold) in holds.enumerate() {
            let folder = rng.choice(["billing", "invoices", "ops"]).unwrap();
            let tracked = format!("{folder}/{folder}.bystander.md");
            let path = match rng.u8(..4) {
                0 if n < HOLDS.len() && w.path(&tracked).exists() => tracked,
                1 => format!("{folder}/typed{n}.txt"),
                _ => format!("{folder}/typed{n}.md"),
            };
            if hazards.0.iter().all(|typed| typed.path != path) {
                hazards.add(w, rng, path, hold);
            }
        }
        hazards
    }

    fn add(&mut self, w: &World, rng: &mut Rng, path: String, hold: Hold) {
        let (word, old) = (format!("Typed{}x", self.0.len()), fs::read(w.path(&path)));
        let is_tracked = old.is_ok();
        let mut bytes = old.unwrap_or_default();
        match rng.u8(..4) {
            0 => drop(bytes.splice(..0, *b"---\ntitle: [unclosed\n---\n")),
            1 => bytes.extend(b"Caf\xe9\n"),
            _ => {}
        }
        let typed = match hold {
            Hold::Token => format!("{word} {}\n", fake_token()),
            Hold::Markers => format!("<<<<<<< ours\n{word}\n=======\nOther\n>>>>>>> theirs\n"),
            _ => format!("{word}\n"),
        };
        bytes.extend(typed.bytes());
        w.write(&path, &bytes);
        match hold {
            Hold::Ignored if is_tracked => {
                w.git_cmd("update-index --skip-worktree").arg(&path).ok();
            }
            Hold::Ignored => {
                let old = fs::read_to_string(w.path(".git/info/exclude")).unwrap_or_default();
                w.write(".git/info/exclude", format!("{old}/{path}\n"));
            }
            Hold::Oversized if path.ends_with(".md") => w.grow(&path, (4 << 20) + 1),
            Hold::Oversized => w.grow(&path, (25 << 20) + 1),
            _ => {}
        }
        let file = match hold {
            #[cfg(target_os = "linux")]
            Hold::Name => {
                use std::os::unix::ffi::OsStrExt;
                let name = std::ffi::OsStr::from_bytes(b"caf\xe9.md");
                let file = w.path(&path).with_file_name(name);
                fs::rename(w.path(&path), &file).unwrap();
                file
            }
            _ => w.path(&path),
        };
        self.0.push(Typed {
            length: file.metadata().unwrap().len(),
            path,
            file,
            hold,
            word,
            bytes,
        });
    }

    /// The files of the work tree into which nothing was typed.
    pub fn other_files(&self, w: &World) -> BTreeSet<(String, Vec<u8>)> {
        let entries = walkdir::WalkDir::new(&w.store).into_iter();
        let entries = entries.filter_entry(|entry| entry.file_name() != ".git");
        let files = entries.map(|entry| entry.unwrap().into_path());
        let others = files.filter(|file| file.is_file() && self.0.iter().all(|t| t.file != *file));
        let read = |file: PathBuf| {
            let path = file.strip_prefix(&w.store).unwrap().to_string_lossy();
            (path.replace('\\', "/"), fs::read(&file).unwrap())
        };
        let is_typed = |bytes: &[u8]| self.0.iter().any(|typed| typed.is_in(bytes));
        others
            .map(read)
            .filter(|(_, bytes)| !is_typed(bytes))
            .collect()
    }

    /// Describes each planted file that was lost, changed or wrongly committed. With `mends_markers`, a file
    /// may be committed once its conflict markers have been resolved.
    pub fn check(&self, w: &World, mends_markers: bool) -> Vec<String> {
        let history = String::from_utf8_lossy(&w.history()).into_owned();
        let mut faults = Vec::new();
        for typed in &self.0 {
            let (mut now, length) = (Vec::new(), typed.file.metadata().map_or(0, |m| m.len()));
            let _ = fs::File::open(&typed.file).map(|f| f.take(1 << 16).read_to_end(&mut now));
            // `init` may add its lines to the end of a file.
            let is_intact = length >= typed.length && now.starts_with(&typed.bytes);
            let is_committed = history.contains(&typed.word);
            let fault = match typed.hold {
                Hold::Nothing if is_intact || typed.is_saved(w) => continue,
                Hold::Markers if mends_markers && is_committed && typed.is_in(&now) => continue,
                Hold::Nothing => "was lost",
                _ if is_committed => "entered a commit",
                _ if !is_intact => "was changed or removed",
                _ => continue,
            };
            faults.push(format!("{} ({:?}) {fault}", typed.path, typed.hold));
        }
        if history.contains("<<<<<<<") {
            faults.push("markers entered a commit".into());
        }
        faults
    }
}

impl Typed {
    fn is_in(&self, bytes: &[u8]) -> bool {
        String::from_utf8_lossy(bytes).contains(&self.word)
    }

    /// Whether the branch's history holds these very bytes.
    fn is_saved(&self, w: &World) -> bool {
        let id = w.git_cmd("hash-object --stdin").stdin(&self.bytes).ok();
        w.git("rev-list --objects HEAD").contains(id.stdout.trim())
    }
}

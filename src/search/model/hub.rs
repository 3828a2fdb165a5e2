//! Fetches a model's files from a Hugging Face hub, through the cache that the hub's own clients use.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};
use ureq::RequestBuilder;
use ureq::http::Response;
use ureq::typestate::WithoutBody;

use crate::error::{AtPath, Error, Result, bail};
use crate::store::{FileLock, write_atomically};

pub const USUAL_ENDPOINT: &str = "https://huggingface.co";
const MAIN: &str = "main";
/// How often a request is repeated while the hub is busy, and the longest that it is waited for each time.
const RETRIES: u32 = 5;
const MAX_WAIT_SECONDS: u64 = 60;

pub type Progress<'a> = &'a dyn Fn(&str, usize, usize);

pub struct Hub {
    pub endpoint: String,
    pub cache: PathBuf,
    pub token: Option<String>,
    /// Whether only the cache is used.
    pub is_offline: bool,
}

/// One revision of one model.
pub struct Snapshot<'h> {
    hub: &'h Hub,
    agent: ureq::Agent,
    model: String,
    revision: String,
    /// The model's folder in the cache.
    folder: PathBuf,
    /// The folder for files that the hub gives no hash for, and that therefore stay out of the cache.
    scratch: PathBuf,
    is_offline: bool,
}

fn is_hex(text: &str, lengths: &[usize]) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn header<'r, B>(response: &'r Response<B>, name: &str) -> Option<&'r str> {
    Some(
        response
            .headers()
            .get(name)?
            .to_str()
            .ok()?
            .trim_start_matches("W/")
            .trim_matches('"'),
    )
}

/// Whether a file has the hash that the hub gives for it. The hub knows a large file by its SHA-256, and a small one by its id in git.
pub fn has_hash(file: &Path, hash: &str) -> Result<bool> {
    let (mut input, mut chunk) = (File::open(file).at(file)?, vec![0; 1 << 16]);
    let mut context = Context::new(if hash.len() == 64 {
        &SHA256
    } else {
        &SHA1_FOR_LEGACY_USE_ONLY
    });
    if hash.len() != 64 {
        context.update(format!("blob {}\0", input.metadata()?.len()).as_bytes());
    }
    while let length @ 1.. = input.read(&mut chunk).at(file)? {
        context.update(&chunk[..length]);
    }
    Ok(context
        .finish()
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<String>()
        == hash)
}

impl Hub {
    /// A model at the commit `pinned`, or else at its latest. A mirror that lacks `pinned` gives its latest.
    pub fn snapshot(
        &self,
        model: &str,
        pinned: Option<&str>,
        scratch: &Path,
    ) -> Result<Snapshot<'_>> {
        let is_part = |part: &str| {
            part.starts_with(char::is_alphanumeric)
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        if model.split('/').count() > 2 || !model.split('/').all(is_part) {
            bail!("{model:?} is neither a folder nor the name of a model"; "write it like owner/name");
        }
        let folder = self
            .cache
            .join(format!("models--{}", model.replace('/', "--")));
        let last_seen = fs::read_to_string(folder.join("refs").join(MAIN))
            .ok()
            .filter(|commit| is_hex(commit, &[40]));
        let cached = pinned
            .map(str::to_owned)
            .or(last_seen)
            .filter(|commit| folder.join("snapshots").join(commit).is_dir());
        let mut snapshot = Snapshot {
            hub: self,
            agent: agent(),
            model: model.into(),
            revision: pinned.unwrap_or(MAIN).into(),
            folder,
            scratch: scratch.into(),
            is_offline: self.is_offline,
        };
        let found = (!self.is_offline).then(|| snapshot.settle());
        match (found, cached) {
            (Some(Ok(())), _) => {}
            (_, Some(commit)) => (snapshot.revision, snapshot.is_offline) = (commit, true),
            (Some(Err(error)), None) => return Err(error),
            (None, None) => {
                bail!("{model} is not in {}", self.cache.display(); "unset HF_HUB_OFFLINE, or give a folder")
            }
        }
        Ok(snapshot)
    }
}

fn agent() -> ureq::Agent {
    #[expect(deprecated, reason = "public files need no post-quantum secrecy")]
    let ciphers = rustls::crypto::ring::default_provider();
    let tls = ureq::tls::TlsConfig::builder()
        .root_certs(ureq::tls::RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(ciphers.into())
        .build();
    ureq::Agent::config_builder()
        .tls_config(tls)
        .http_status_as_error(false)
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(120)))
        .timeout_recv_body(Some(Duration::from_secs(7200)))
        .build()
        .new_agent()
}

impl Snapshot<'_> {
    /// Finds the commit that the revision stands for, so that all files come from one version.
    fn settle(&mut self) -> Result<()> {
        if self.revision != MAIN
            && self.hub.endpoint != USUAL_ENDPOINT
            && self.head("config.json")?.is_none()
        {
            self.revision = MAIN.into();
        }
        let found = self.head("config.json")?;
        let commit = found
            .as_ref()
            .and_then(|found| header(found, "x-repo-commit"))
            .filter(|commit| is_hex(commit, &[40]));
        if let Some(commit) = commit.filter(|_| self.revision == MAIN) {
            write_atomically(&self.folder.join("refs").join(MAIN), commit.as_bytes())?;
            self.revision = commit.into();
        }
        Ok(())
    }

    /// Sends a request, and repeats it while the hub is busy. None if the hub has no such file.
    fn send(
        &self,
        request: impl Fn() -> RequestBuilder<WithoutBody>,
    ) -> Result<Option<Response<ureq::Body>>> {
        let (model, endpoint) = (&self.model, &self.hub.endpoint);
        let mut retries = 0;
        loop {
            let signed = match &self.hub.token {
                Some(token) => request().header("Authorization", format!("Bearer {token}")),
                None => request(),
            };
            let response = signed.call().map_err(|error| {
                Error::new(format!("cannot fetch {model} from {endpoint}: {error}"))
                    .hint("check the network, or download its files and give their folder")
            })?;
            let (status, is_gated) = (
                response.status(),
                header(&response, "x-error-code") == Some("GatedRepo"),
            );
            let asked_wait =
                header(&response, "retry-after").and_then(|seconds| seconds.parse().ok());
            let wait = asked_wait.unwrap_or(1 << retries);
            match status.as_u16() {
                ..=399 => return Ok(Some(response)),
                429 | 502..=504 if retries < RETRIES && wait <= MAX_WAIT_SECONDS => {
                    std::thread::sleep(Duration::from_secs(wait))
                }
                // A mirror may answer 403 for a file that it lacks.
                403 | 404 if !is_gated => return Ok(None),
                401 | 403 => {
                    bail!("{endpoint} refuses access to {model} ({status}): the model is private or gated, or its name or the token is wrong";
                    "check the name, and set HF_TOKEN to a token that may read it")
                }
                _ => {
                    bail!("cannot fetch {model} from {endpoint}: {status}"; "try again later, which goes on from there")
                }
            }
            retries += 1;
        }
    }

    fn url(&self, file: &str) -> String {
        format!(
            "{}/{}/resolve/{}/{file}",
            self.hub.endpoint.trim_end_matches('/'),
            self.model,
            self.revision
        )
    }

    /// Asks for a file's headers. No redirect is followed, since only the hub's own answer holds the file's hash.
    fn head(&self, file: &str) -> Result<Option<Response<ureq::Body>>> {
        self.send(|| {
            self.agent
                .head(self.url(file))
                .config()
                .max_redirects(0)
                .build()
        })
    }

    /// Where the file is on this machine, once it has been fetched. None if the model has no such file.
    pub fn file(&self, name: &str, progress: Progress) -> Result<Option<PathBuf>> {
        let place = self
            .folder
            .join("snapshots")
            .join(&self.revision)
            .join(name);
        if self.is_offline {
            return Ok(place.is_file().then_some(place));
        }
        let Some(found) = self.head(name)? else {
            return Ok(None);
        };
        let hash = header(&found, "x-linked-etag")
            .or(header(&found, "etag").filter(|_| found.status().is_success()));
        let Some(hash) = hash.filter(|hash| is_hex(hash, &[40, 64])) else {
            let unchecked = self.scratch.join(name.replace('/', "-"));
            return Ok(self
                .download(
                    name,
                    &mut File::create(&unchecked).at(&unchecked)?,
                    progress,
                )?
                .then_some(unchecked));
        };
        let partial = self.folder.join(format!("blobs/{hash}.incomplete"));
        [&partial, &place]
            .iter()
            .try_for_each(|file| crate::store::disk::create_parent(file))?;
        let lock = FileLock::take(
            &self.folder.join("blobs/memrepo.lock"),
            Duration::from_secs(7200),
        )
        .at(&partial)?;
        let _lock = lock.ok_or_else(|| Error::new("another download of it does not end"))?;
        if place.is_file() && has_hash(&place, hash)? {
            return Ok(Some(place));
        }
        let mut output = File::options()
            .append(true)
            .create(true)
            .open(&partial)
            .at(&partial)?;
        if !has_hash(&partial, hash)? && !self.download(name, &mut output, progress)? {
            return Ok(None);
        }
        drop(output);
        if !has_hash(&partial, hash)? {
            fs::remove_file(&partial).at(&partial)?;
            bail!("{name} does not have the hash that the hub gives for it"; "try again; nothing was changed");
        }
        fs::rename(&partial, &place)
            .at(&place)
            .map(|()| Some(place))
    }

    /// Downloads the part of a file that `output` lacks. False if there is no such file.
    fn download(&self, name: &str, output: &mut File, progress: Progress) -> Result<bool> {
        let mut done = output.metadata()?.len();
        let request = || match done {
            0 => self.agent.get(self.url(name)),
            _ => self
                .agent
                .get(self.url(name))
                .header("Range", format!("bytes={done}-")),
        };
        let Some(response) = self.send(request)? else {
            return Ok(false);
        };
        let (is_rest, size) = (
            response.status() == 206,
            response.body().content_length().unwrap_or(0),
        );
        let (size, mut input, mut chunk) = (
            size + if is_rest { done } else { 0 },
            response.into_body().into_reader(),
            vec![0; 1 << 16],
        );
        let mut copy = || {
            // A server that takes no ranges sends the beginning again.
            io::copy(
                &mut input.by_ref().take(if is_rest { 0 } else { done }),
                &mut io::sink(),
            )?;
            while let length @ 1.. = input.read(&mut chunk)? {
                output.write_all(&chunk[..length])?;
                done += length as u64;
                progress(
                    "Fetching the model, in KiB",
                    (done >> 10) as usize,
                    (size >> 10) as usize,
                );
            }
            Ok::<_, Error>(true)
        };
        copy().map_err(|error| {
            error
                .within(name)
                .hint("try again, which goes on from there; nothing was changed")
        })
    }
}

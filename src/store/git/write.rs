//! Writes commits as objects, and moves no branch.

use std::borrow::Cow;
use std::io::Write;
use std::path::{Path, PathBuf};

use git2::ObjectType;

use super::object::{Blob, Oid, blob_id};
use super::raw::{Objects, RawCommit};
use super::repo::Git;
use super::system::SystemGit;
use super::tree;
use crate::error::Result;
use crate::format::Instant;
use crate::platform::variable;
use crate::store::disk;

/// The most new blobs that a commit writes as a file each. Any more go into one pack.
const MAX_LOOSE_OBJECTS: usize = 500;
const LARGE_BYTES: usize = 32 << 10;
const AUTHOR: &str = "AUTHOR";
const COMMITTER: &str = "COMMITTER";

/// Writes the objects of a commit that changes `parents[0]`, and moves no branch.
/// Returns it with the files that have to reach the disk before a branch may point to it.
pub fn commit(
    git: &Git,
    parents: &[Oid],
    files: &[NewFile],
    message: &str,
    now: Instant,
) -> Result<(Oid, Vec<PathBuf>)> {
    let objects = git.common_dir().join("objects");
    if files.iter().filter(|file| file.content.is_some()).count() > MAX_LOOSE_OBJECTS {
        // A second handle, since libgit2 cannot remove an object backend once it is added.
        let packing = git.reopened()?;
        let odb = packing.repo.odb()?;
        odb.add_new_mempack_backend(1000)?;
        // Large files are written as loose objects, since packing searches for deltas, which in an image
        // takes long and finds none.
        let (mut loose, mut rest) = (Vec::new(), Vec::new());
        for file in files {
            let mut content = file.content.as_deref();
            loose.extend(
                content
                    .take_if(|content| content.len() > LARGE_BYTES)
                    .map(|large| git.repo.blob(large))
                    .transpose()?,
            );
            rest.push(NewFile {
                content: content.map(Cow::Borrowed),
                ..*file
            });
        }
        let written = write_objects(&packing, parents, &rest, message, now)?;
        let mut pack = packing.repo.packbuilder()?;
        written
            .iter()
            .try_for_each(|&id| pack.insert_object(id, None))?;
        pack.set_threads(0);
        pack.write(&objects.join("pack"), 0)?;
        let name = pack.name()?.unwrap_or_default();
        let paths = ["pack", "idx"].map(|end| objects.join(format!("pack/pack-{name}.{end}")));
        return Ok((
            written[written.len() - 1],
            [
                &paths[..],
                &[objects.join("pack")],
                &loose_paths(&objects, &loose),
            ]
            .concat(),
        ));
    }
    let written = write_objects(git, parents, files, message, now)?;
    Ok((written[written.len() - 1], loose_paths(&objects, &written)))
}

/// Writes a commit with the author, committer and dates of `original`. Its tree is that of
/// `parents[0]` with `files` put in, whose blobs exist. Returns what [`commit`] does.
pub fn recommit(
    git: &Git,
    original: Oid,
    parents: &[Oid],
    files: &[(&str, Option<Blob>)],
    message: &str,
) -> Result<(Oid, Vec<PathBuf>)> {
    let objects = Objects::of(git)?;
    let mut written = tree::write(git, parents.first().copied(), files)?;
    let commit = RawCommit {
        tree: written[0],
        parents: parents.into(),
        message: message.into(),
        ..objects.commit(original)?
    };
    let id = objects.write(ObjectType::Commit, &commit.to_bytes())?;
    written.push(id);
    Ok((id, loose_paths(&git.common_dir().join("objects"), &written)))
}

/// The files of these objects, and the folders that name them.
fn loose_paths(objects: &Path, ids: &[Oid]) -> Vec<PathBuf> {
    let paths = ids.iter().map(Oid::to_string).flat_map(|hex| {
        let folder = objects.join(&hex[..2]);
        [folder.join(&hex[2..]), folder]
    });
    paths.chain([objects.into()]).collect()
}

/// Writes a commit's blobs, its trees and the commit itself. Returns their ids, the commit's last.
fn write_objects(
    git: &Git,
    parents: &[Oid],
    files: &[NewFile],
    message: &str,
    now: Instant,
) -> Result<Vec<Oid>> {
    let odb = git.repo.odb()?;
    let mut written = Vec::new();
    for content in files.iter().filter_map(|file| file.content.as_deref()) {
        written.push(odb.write(ObjectType::Blob, content)?);
    }
    let changes: Vec<_> = files.iter().map(|file| (file.path, file.blob)).collect();
    let trees = tree::write(git, parents.first().copied(), &changes)?;
    let tree = trees[0];
    written.extend(trees);
    let [author, committer] = [
        signature(git, AUTHOR, now)?,
        signature(git, COMMITTER, now)?,
    ];
    // A scratch commit may be given a tree as its base, which cannot be listed as a parent.
    let parents: String = parents
        .iter()
        .filter(|id| git.has_commit(**id))
        .map(|id| format!("parent {id}\n"))
        .collect();
    let commit =
        format!("tree {tree}\n{parents}author {author}\ncommitter {committer}\n\n{message}");
    written.push(odb.write(ObjectType::Commit, commit.as_bytes())?);
    Ok(written)
}

/// The name and address that git would use for a role. Where git has none, `memrepo` and `memrepo@localhost`
/// are used.
fn identity(git: &Git, role: &str) -> [String; 2] {
    [("NAME", "memrepo"), ("EMAIL", "memrepo@localhost")].map(|(part, fallback)| {
        let setting = |section| git.config().get(&format!("{section}.{part}"));
        let given = variable(&format!("GIT_{role}_{part}"))
            .or_else(|| setting(role).or(setting("user")).map(str::to_owned))
            .or_else(|| variable("EMAIL").filter(|_| part == "EMAIL"));
        let clean = given.map(|text| text.replace(['<', '>', '\n'], "").trim().to_owned());
        clean
            .filter(|text| !text.is_empty())
            .unwrap_or(fallback.into())
    })
}

fn signature(git: &Git, role: &str, now: Instant) -> Result<String> {
    if variable(&format!("GIT_{role}_DATE")).is_some() {
        // Only git knows all the ways in which that date may be written.
        let line = committing(git, now).run(&["var", &format!("GIT_{role}_IDENT")])?;
        return Ok(String::from_utf8_lossy(&line).trim().into());
    }
    let [name, email] = identity(git, role);
    Ok(format!("{name} <{email}> {}", git_date(now)))
}

/// The system's git, set up to sign a commit with the author of `original`.
pub fn committing_for(git: &Git, original: Oid, now: Instant) -> Result<SystemGit> {
    let commit = git.repo.find_commit(original)?;
    let author = commit.author();
    Ok(committing(git, now)
        .env(
            "GIT_AUTHOR_NAME",
            &*String::from_utf8_lossy(author.name_bytes()),
        )
        .env(
            "GIT_AUTHOR_EMAIL",
            &*String::from_utf8_lossy(author.email_bytes()),
        )
        .env(
            "GIT_AUTHOR_DATE",
            format!("@{} +0000", author.when().seconds()),
        ))
}

/// The system's git, set up to sign commits with the same names and time as we do.
pub fn committing(git: &Git, now: Instant) -> SystemGit {
    let mut system = git.system();
    for role in [AUTHOR, COMMITTER] {
        let ([name, email], date) = (identity(git, role), format!("GIT_{role}_DATE"));
        let time = variable(&date).unwrap_or(format!("@{}", git_date(now)));
        system = system
            .env(&format!("GIT_{role}_NAME"), name)
            .env(&format!("GIT_{role}_EMAIL"), email)
            .env(&date, time);
    }
    system
}

/// Adds a line to the reflogs of a branch and of HEAD. They are a convenience, so errors are
/// ignored.
pub fn log_move(git: &Git, branch: &str, old: Option<Oid>, new: Oid, why: &str, now: Instant) {
    let old = old.map_or("0".repeat(40), |id| id.to_string());
    let Ok(signature) = signature(git, COMMITTER, now) else {
        return;
    };
    let line = format!("{old} {new} {signature}\tmemrepo: {why}\n");
    for log in [
        git.common_dir().join("logs").join(branch),
        git.dir().join("logs/HEAD"),
    ] {
        let _ = disk::create_parent(&log);
        let file = std::fs::File::options().append(true).create(true).open(log);
        let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
    }
}

fn git_date(now: Instant) -> String {
    format!(
        "{} {}",
        now.timestamp().max(0),
        now.with_timezone(&chrono::Local).format("%z")
    )
}

/// A path's entry in a new commit. `content` is given unless the repository has the blob already.
pub struct NewFile<'a> {
    pub path: &'a str,
    pub blob: Option<Blob>,
    pub content: Option<Cow<'a, [u8]>>,
}

impl<'a> NewFile<'a> {
    /// An entry that holds `content`, or that deletes the file if `content` is None.
    pub fn new(path: &'a str, content: Option<Cow<'a, [u8]>>, mode: u32) -> Self {
        Self {
            path,
            blob: content.as_ref().map(|bytes| Blob {
                id: blob_id(bytes),
                mode,
            }),
            content,
        }
    }
}

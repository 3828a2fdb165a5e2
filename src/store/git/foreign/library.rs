//! The lookups through libgit2, which starts no process.

use std::cell::OnceCell;
use std::path::Path;

use git2::{ObjectType, Repository, Tree, TreeWalkMode, TreeWalkResult};

use super::lookups::Lookups;

/// A repository that libgit2 has opened, and the id of HEAD's tree, which is cached on first use.
pub struct Library(Repository, OnceCell<Option<git2::Oid>>);

impl Library {
    pub fn open(root: &Path) -> Option<Self> {
        Repository::open(root)
            .ok()
            .map(|repo| Self(repo, OnceCell::new()))
    }

    fn tree(&self, revision: &str) -> Option<Tree<'_>> {
        self.0.revparse_single(revision).ok()?.peel_to_tree().ok()
    }

    fn head_tree(&self) -> Option<Tree<'_>> {
        self.0
            .find_tree((*self.1.get_or_init(|| Some(self.tree("HEAD")?.id())))?)
            .ok()
    }
}

impl Lookups for Library {
    fn remote_urls(&self) -> Vec<(String, String)> {
        let mut remotes = Vec::new();
        let _ = self.0.config().and_then(|config| {
            config
                .entries(Some(r"^remote\..*\.url$"))?
                .for_each(|entry| {
                    let [key, url] =
                        [entry.name_bytes(), entry.value_bytes()].map(String::from_utf8_lossy);
                    remotes.push((key.into(), url.into()));
                })
        });
        remotes
    }

    fn common_dir(&self) -> &Path {
        self.0.commondir()
    }

    fn oldest_within(&self, commits: usize) -> Option<(String, bool)> {
        let head = self.0.head().ok()?.peel_to_commit().ok();
        let oldest = std::iter::successors(head, |commit| commit.parent(0).ok())
            .take(commits)
            .last()?;
        Some((oldest.id().to_string(), oldest.parent_count() == 0))
    }

    fn has_commit(&self, id: &str) -> bool {
        id.len() >= 12 && self.0.find_commit_by_prefix(id).is_ok()
    }

    fn head(&self) -> Option<String> {
        Some(self.0.refname_to_id("HEAD").ok()?.to_string())
    }

    fn branch(&self) -> Option<String> {
        let head = self.0.find_reference("HEAD").ok()?;
        Some(
            String::from_utf8_lossy(head.symbolic_target_bytes()?.strip_prefix(b"refs/heads/")?)
                .into(),
        )
    }

    fn tracked(&self) -> Vec<String> {
        let index = self.0.index();
        let entries = index.iter().flat_map(|index| index.iter());
        entries
            .map(|entry| String::from_utf8_lossy(&entry.path).into_owned())
            .collect()
    }

    fn ignores(&self, path: &str) -> bool {
        self.0.is_path_ignored(path).unwrap_or(false)
    }

    fn head_has_file(&self, path: &str) -> bool {
        let entry = self
            .head_tree()
            .and_then(|tree| tree.get_path(Path::new(path)).ok());
        entry.is_some_and(|entry| entry.kind() == Some(ObjectType::Blob))
    }

    fn head_files_in(&self, folder: &str) -> Vec<String> {
        let mut files = Vec::new();
        let _ = self.tree(&format!("HEAD:{folder}")).map(|tree| {
            tree.walk(TreeWalkMode::PreOrder, |below, entry| {
                let name = String::from_utf8_lossy(entry.name_bytes());
                files.extend(
                    (entry.kind() == Some(ObjectType::Blob))
                        .then(|| format!("{folder}{below}{name}")),
                );
                TreeWalkResult::Ok
            })
        });
        files
    }

    fn file_at(&self, commit: &str, path: &str) -> Option<Vec<u8>> {
        let entry = self.tree(commit)?.get_path(Path::new(path)).ok()?;
        Some(self.0.find_blob(entry.id()).ok()?.content().into())
    }

    fn merge_base_with(&self, revision: &str) -> Option<String> {
        let commit = self
            .0
            .revparse_single(revision)
            .ok()?
            .peel_to_commit()
            .ok()?
            .id();
        let base = self
            .0
            .refname_to_id("HEAD")
            .and_then(|head| self.0.merge_base(head, commit));
        Some(base.unwrap_or(commit).to_string())
    }
}

//! A small git: blobs, trees, commits and branches.

use std::collections::{BTreeMap, HashMap};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

pub(crate) const FILE_MODE: &str = "100644";
const SHORTEST_SHA: usize = 7;

/// Every file below a tree, by path.
pub(crate) type Files = BTreeMap<String, Entry>;

#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    pub mode: String,
    pub sha: String,
}

pub(crate) struct Commit {
    pub tree: String,
    pub parents: Vec<String>,
    pub message: String,
    pub author: String,
    pub at: i64,
}

impl Commit {
    pub fn login(&self) -> String {
        self.author.split(' ').next().unwrap_or_default().to_lowercase()
    }
}

#[derive(Default)]
pub(crate) struct Git {
    pub blobs: HashMap<String, Vec<u8>>,
    pub trees: HashMap<String, Files>,
    pub commits: HashMap<String, Commit>,
    pub branches: BTreeMap<String, String>,
}

impl Git {
    pub fn add_blob(&mut self, content: Vec<u8>) -> String {
        let sha = object_id("blob", &content);
        self.blobs.insert(sha.clone(), content);
        sha
    }

    /// Stores the tree and each folder in it.
    pub fn add_tree(&mut self, files: Files) -> String {
        for folder in folders(&files).into_values() {
            self.add_tree(folder);
        }
        let sha = tree_id(&files);
        self.trees.insert(sha.clone(), files);
        sha
    }

    /// The time is left out of the id, so that the first commits have the same ids in every run.
    pub fn add_commit(&mut self, commit: Commit) -> String {
        let text = format!(
            "{} {} {} {}",
            commit.tree,
            commit.parents.join(" "),
            commit.author,
            commit.message
        );
        let sha = object_id("commit", text.as_bytes());
        self.commits.insert(sha.clone(), commit);
        sha
    }

    /// Commits the whole of `files` on a branch; a new branch starts from `main`.
    pub fn commit_tree(
        &mut self,
        branch: &str,
        message: &str,
        author: &str,
        at: i64,
        files: Files,
    ) -> String {
        let parents = self.start_of(branch).into_iter().collect();
        let tree = self.add_tree(files);
        let (message, author) = (message.to_owned(), author.to_owned());
        let sha = self.add_commit(Commit { tree, parents, message, author, at });
        self.branches.insert(branch.to_owned(), sha.clone());
        sha
    }

    pub fn commit_files(
        &mut self,
        branch: &str,
        message: &str,
        author: &str,
        at: i64,
        changed: &[(&str, &str)],
    ) -> String {
        let mut files = self.files(&self.start_of(branch).unwrap_or_default());
        for (path, text) in changed {
            self.write(&mut files, path, text.as_bytes().to_vec());
        }
        self.commit_tree(branch, message, author, at, files)
    }

    /// Sets a file's content and keeps its mode.
    pub fn write(&mut self, files: &mut Files, path: &str, content: Vec<u8>) {
        let mode = files.get(path).map_or(FILE_MODE, |entry| &entry.mode).to_owned();
        files.insert(path.to_owned(), Entry { mode, sha: self.add_blob(content) });
    }

    /// The commit that a branch, `HEAD` or a possibly shortened id names.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        let name = revision.trim_start_matches("refs/").trim_start_matches("heads/");
        let by_id =
            || self.commits.keys().find(|sha| name.len() >= SHORTEST_SHA && sha.starts_with(name));
        self.branches.get(if name == "HEAD" { "main" } else { name }).or_else(by_id).cloned()
    }

    pub fn files(&self, commit: &str) -> Files {
        self.commits
            .get(commit)
            .and_then(|commit| self.trees.get(&commit.tree))
            .cloned()
            .unwrap_or_default()
    }

    pub fn content(&self, entry: &Entry) -> &[u8] {
        self.blobs.get(&entry.sha).map_or(&[], Vec::as_slice)
    }

    pub fn text(&self, entry: &Entry) -> String {
        String::from_utf8_lossy(self.content(entry)).into_owned()
    }

    /// A commit and its ancestors, nearest first.
    pub fn history(&self, sha: &str) -> Vec<String> {
        let mut history = vec![sha.to_owned()];
        let mut visited = 0;
        while let Some(commit) = history.get(visited).and_then(|sha| self.commits.get(sha)) {
            for parent in &commit.parents {
                if !history.contains(parent) {
                    history.push(parent.clone());
                }
            }
            visited += 1;
        }
        history
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        let shared = self.history(one);
        self.history(other).into_iter().find(|sha| shared.contains(sha))
    }

    /// The commits of `head` that `base` lacks, oldest first.
    pub fn ahead(&self, base: &str, head: &str) -> Vec<String> {
        let shared = self.history(base);
        self.history(head).into_iter().rev().filter(|sha| !shared.contains(sha)).collect()
    }

    fn start_of(&self, branch: &str) -> Option<String> {
        self.branches.get(branch).or_else(|| self.branches.get("main")).cloned()
    }
}

/// The folders directly in a tree.
pub(crate) fn folders(files: &Files) -> BTreeMap<String, Files> {
    let mut folders = BTreeMap::<String, Files>::new();
    for (path, entry) in files {
        if let Some((folder, rest)) = path.split_once('/') {
            folders.entry(folder.to_owned()).or_default().insert(rest.to_owned(), entry.clone());
        }
    }
    folders
}

pub(crate) fn tree_id(files: &Files) -> String {
    let rows = files.iter().flat_map(|(path, entry)| [path.as_str(), &entry.mode, &entry.sha]);
    object_id("tree", rows.collect::<Vec<_>>().join("\0").as_bytes())
}

fn object_id(kind: &str, content: &[u8]) -> String {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    hex::encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, &object))
}

//! The files of the failed commit that bear on its failure.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use countersign_logs::Failure;
use countersign_policy::{Code, Error, PlanId, Provider};
use countersign_vercel::{Deployment, Stage};
use futures_util::future::try_join_all;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::causes;
use super::evidence::Evidence;
use super::github::encoded;
use super::trail::Trail;
use crate::gateway::Gateway;

/// Paths start at the repository's top.
#[derive(Default)]
pub struct Checkout {
    /// Every file, if they were listed and the list is whole.
    pub paths: Vec<String>,
    /// Those that the failure leads to.
    pub files: BTreeMap<String, String>,
    /// Shared code that was asked for ahead, and to which nothing led.
    pub guessed: BTreeMap<String, String>,
    /// Why the files were not listed.
    pub unlisted: Option<Error>,
    /// The last commit to the file that the error points to.
    pub last_commit: Option<Value>,
}

/// One commit of one repository.
#[derive(PartialEq)]
struct Revision {
    repository: String,
    sha: String,
}

/// A commit's paths. They are read beside its log, since waiting for that would cost a round trip.
pub struct Listing {
    revision: Revision,
    paths: Result<Vec<String>, Error>,
}

struct Reader<'a> {
    github: Gateway,
    revision: &'a Revision,
}

/// What is to be read of which commit.
pub struct Wish {
    revision: Revision,
    root: String,
    failure: Failure,
    is_build: bool,
}

impl Revision {
    fn of(deployment: &Deployment) -> Option<Self> {
        let ((owner, name), commit) = deployment.repository().zip(deployment.commit())?;
        let repository = format!("/repos/{}/{}", encoded(owner), encoded(name));
        Some(Self { repository, sha: commit.sha })
    }

    async fn open(&self, plan: Option<PlanId>) -> Result<Reader<'_>, Error> {
        Ok(Reader { github: Gateway::open(Provider::Github, None, plan).await?, revision: self })
    }
}

impl Listing {
    pub async fn read(failed: Option<&Deployment>, plan: Option<PlanId>) -> Option<Self> {
        let revision = Revision::of(failed?)?;
        let paths = async { revision.open(plan).await?.paths().await }.await;
        Some(Self { revision, paths })
    }
}

impl Wish {
    pub fn of(evidence: &Evidence) -> Option<Self> {
        let (examined, failure) = (evidence.examined.as_ref()?, causes::failure(evidence)?);
        let (root, is_build) = (causes::root(evidence), examined.stage() == Stage::Failed);
        Some(Self { revision: Revision::of(examined)?, root, failure, is_build })
    }

    fn trail(&self) -> Trail<'_> {
        Trail { root: &self.root, failure: &self.failure, is_build: self.is_build }
    }
}

/// Equal wishes read the same files.
impl PartialEq for Wish {
    fn eq(&self, other: &Self) -> bool {
        let files = |it: &Self| {
            let search =
                it.trail().needs_list().then(|| (it.root.clone(), it.failure.line.clone()));
            (it.trail().named(), search)
        };
        self.revision == other.revision && files(self) == files(other)
    }
}

impl Checkout {
    /// Reads nothing for a failure that no file explains.
    pub async fn read(
        wish: Option<&Wish>,
        listing: Option<&Listing>,
        plan: Option<PlanId>,
    ) -> Result<Self, Error> {
        let Some(wish) = wish.filter(|it| !it.trail().named().is_empty()) else {
            return Ok(Self::default());
        };
        let (trail, reader) = (wish.trail(), wish.revision.open(plan).await?);
        let listed = match listing.filter(|it| it.revision == wish.revision) {
            _ if !trail.needs_list() => Ok(Vec::new()),
            Some(listing) => listing.paths.clone(),
            None => reader.paths().await,
        };
        let (unlisted, paths) = (listed.as_ref().err().cloned(), listed.unwrap_or_default());
        let (mut at_hand, last_commit) = tokio::try_join!(
            reader.files(trail.first(&paths)),
            reader.last_commit(trail.blamed()),
        )?;
        at_hand.extend(reader.files(trail.walk(&paths, &at_hand).wanted).await?);
        Ok(Self { unlisted, last_commit, ..Self::of(trail, paths, at_hand) })
    }

    /// Parts the files at hand by whether the trail leads to them.
    pub fn of(trail: Trail, paths: Vec<String>, mut at_hand: BTreeMap<String, String>) -> Self {
        let files = trail.walk(&paths, &at_hand).files;
        at_hand.retain(|path, _| !files.contains_key(path));
        Self { paths, files, guessed: at_hand, ..Self::default() }
    }

    /// `null` if the file is absent or not valid.
    pub fn json(&self, path: &str) -> Value {
        self.files.get(path).and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default()
    }
}

impl Reader<'_> {
    async fn files(&self, paths: BTreeSet<String>) -> Result<BTreeMap<String, String>, Error> {
        let reads = paths.into_iter().map(async |path| {
            let parts: Vec<String> = path.split('/').map(encoded).collect();
            let route = format!("contents/{}?ref={}", parts.join("/"), self.revision.sha);
            let file: Value = self.get(&route).await?;
            let bytes = file["content"].as_str().map(|it| STANDARD.decode(it.replace('\n', "")));
            // One that is not text counts as empty, and so is not asked for again.
            let text =
                bytes.map(|it| String::from_utf8(it.unwrap_or_default()).unwrap_or_default());
            Ok::<_, Error>(text.map(|text| (path, text)))
        });
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn paths(&self) -> Result<Vec<String>, Error> {
        let tree: Value = self.get(&format!("git/trees/{}?recursive=1", self.revision.sha)).await?;
        let entries = tree["tree"].as_array().filter(|_| tree["truncated"] != true);
        let files = entries.into_iter().flatten().filter(|it| it["type"] == "blob");
        let paths = files.filter_map(|it| it["path"].as_str());
        Ok(paths.filter(|it| !it.contains("node_modules/")).map(String::from).collect())
    }

    async fn last_commit(&self, path: Option<String>) -> Result<Option<Value>, Error> {
        let Some(path) = path else { return Ok(None) };
        let route = format!("commits?sha={}&path={}&per_page=1", self.revision.sha, encoded(&path));
        Ok(self.get::<Vec<Value>>(&route).await?.pop())
    }

    async fn get<T: DeserializeOwned + Default>(&self, route: &str) -> Result<T, Error> {
        match self.github.get(&format!("{}/{route}", self.revision.repository)).await {
            Err(error) if error.code == Code::NotFound => Ok(T::default()),
            read => read,
        }
    }
}

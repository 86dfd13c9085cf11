//! Reviewing, deciding and reading plans.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use countersign_policy::{Code, Error, PlanId};
use countersign_protocol::Secret;
use countersign_protocol::audit::{AuditRecord, AuditVerdict};
use countersign_protocol::listing::{PlanPage, PlanQuery};
use countersign_protocol::review::{Overview, RemedyKind, Review};
use countersign_service::Via;
use tauri::{AppHandle, Manager, command};

use super::{Shared, open_in_browser};
use crate::failure;

#[command]
pub async fn overview(instance: Shared<'_>) -> Result<Overview, Error> {
    Ok(instance.person.overview().await)
}

#[command]
pub fn requested_plan(instance: Shared<'_>) -> Option<PlanId> {
    instance.window.take_requested()
}

#[command]
pub async fn review(instance: Shared<'_>, id: PlanId) -> Result<Review, Error> {
    instance.person.review(&id).await
}

#[command]
pub async fn recheck(instance: Shared<'_>, id: PlanId) -> Result<(), Error> {
    instance.person.recheck(&id).await.map(drop)
}

#[command]
pub async fn approve(
    instance: Shared<'_>,
    id: PlanId,
    revision: u64,
    values: BTreeMap<usize, Secret>,
) -> Result<(), Error> {
    instance.person.approve(&id, revision, Via::Window, values).await.map(drop)
}

#[command]
pub async fn reject(instance: Shared<'_>, id: PlanId, note: Option<String>) -> Result<(), Error> {
    instance.person.reject(&id, Via::Window, note).await.map(drop)
}

#[command]
pub async fn stop(instance: Shared<'_>, id: PlanId) -> Result<(), Error> {
    instance.person.stop(&id, Via::Window).await.map(drop)
}

#[command]
pub async fn set_paused(instance: Shared<'_>, paused: bool) -> Result<(), Error> {
    instance.person.set_paused(paused, Via::Window).await
}

#[command]
pub async fn remedy(
    instance: Shared<'_>,
    id: PlanId,
    step: usize,
    kind: RemedyKind,
) -> Result<PlanId, Error> {
    Ok(instance.person.remedy(&id, step, kind).await?.id.clone())
}

#[command]
pub async fn history(instance: Shared<'_>, query: PlanQuery) -> Result<PlanPage, Error> {
    instance.person.history(query).await
}

#[command]
pub async fn timeline(
    instance: Shared<'_>,
    id: PlanId,
    after: u64,
) -> Result<Vec<AuditRecord>, Error> {
    instance.person.timeline(&id, after).await
}

#[command]
pub async fn verify_audit(instance: Shared<'_>) -> Result<AuditVerdict, Error> {
    instance.person.verify_audit().await
}

#[command]
pub async fn markdown(instance: Shared<'_>, id: PlanId) -> Result<String, Error> {
    instance.person.markdown(&id).await
}

/// Saves to the downloads folder, and gives the file's path.
#[command]
pub async fn export_markdown(
    app: AppHandle,
    instance: Shared<'_>,
    id: PlanId,
) -> Result<PathBuf, Error> {
    let markdown = instance.person.markdown(&id).await?;
    let folder = app.path().download_dir().or_else(|_| app.path().home_dir());
    let folder = folder.map_err(failure("find the downloads folder"))?;
    save_as_new(&folder, id.as_str(), &markdown).map_err(failure("save the file"))
}

/// The page names a step, never an address.
#[command]
pub async fn open_link(instance: Shared<'_>, id: PlanId, step: usize) -> Result<(), Error> {
    instance.require_real("open links: its deployments and pull requests are made up")?;
    let plan = instance.person.review(&id).await?.plan;
    let url = plan.steps.get(step).and_then(|step| step.result.as_ref()?.url.as_deref());
    let no_link = || Error::new(Code::NotFound, "that step has no link", "Wait for it to finish.");
    open_in_browser(url.ok_or_else(no_link)?)
}

/// An earlier export may have grown into a post-mortem, so none is overwritten.
fn save_as_new(folder: &Path, name: &str, text: &str) -> io::Result<PathBuf> {
    let (mut path, mut copy) = (folder.join(format!("{name}.md")), 1);
    while path.try_exists()? {
        copy += 1;
        path = folder.join(format!("{name}-{copy}.md"));
    }
    File::create_new(&path)?.write_all(text.as_bytes())?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_export_leaves_the_first_alone() {
        let folder = tempfile::tempdir().unwrap();
        let first = save_as_new(folder.path(), "plan", "edited").unwrap();
        let second = save_as_new(folder.path(), "plan", "fresh").unwrap();
        assert_eq!(std::fs::read_to_string(first).unwrap(), "edited");
        assert_eq!(second, folder.path().join("plan-2.md"));
    }
}

//! The part of a build log that is kept with a plan.

use countersign_policy::facts::LogExcerpt;
use countersign_policy::{Error, mask, text};
use serde_json::Value;

use super::model::Id;
use crate::Api;

const LINE_COUNT_LIMIT: usize = 60;
const LINE_LENGTH_LIMIT: usize = 500;
const ENDING_LINES: usize = 30;

/// The lines around the first real error, or else the last ones.
pub async fn failing_part(api: &Api, deployment: &Id) -> Result<LogExcerpt, Error> {
    let lines = lines(api, deployment).await?;
    let error = countersign_logs::first_error(&lines);
    let around = error.map(|index| countersign_logs::context(&lines, index));
    let range = around.unwrap_or(lines.len().saturating_sub(ENDING_LINES)..lines.len());
    let number = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
    let part = lines.iter().take(range.end).skip(range.start).take(LINE_COUNT_LIMIT);
    Ok(LogExcerpt {
        first_line: number(range.start + 1),
        lines: part.map(|line| kept(line)).collect(),
        error_line: error.map(|index| number(index + 1)),
        total_lines: number(lines.len()),
    })
}

pub async fn ending(api: &Api, deployment: &Id) -> Result<String, Error> {
    let lines = lines(api, deployment).await?;
    let last = lines.iter().skip(lines.len().saturating_sub(ENDING_LINES));
    Ok(last.map(|line| kept(line)).collect::<Vec<_>>().join("\n"))
}

async fn lines(api: &Api, deployment: &Id) -> Result<Vec<String>, Error> {
    let events: Value = api.get(&format!("/v3/deployments/{deployment}/events?limit=-1")).await?;
    Ok(countersign_logs::lines(&events))
}

/// Masked again, since a terminal escape may have split a token in two.
fn kept(line: &str) -> String {
    text::clip(&mask::text(line), LINE_LENGTH_LIMIT)
}

//! What one build's log says that another's did not.

use std::collections::{HashMap, HashSet};

use crate::pattern::Pattern;

/// What changes from one build to the next without meaning anything.
static VOLATILE: Pattern = Pattern::any(&[
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:_.]+Z?|[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?",
    r"(?:[0-9]+m )?[0-9]+(?:\.[0-9]+)? ?(?:ms|s|m|seconds?|minutes?|[kKMG]i?B|B)\b",
    r"\b[0-9a-f]{7,64}\b|\b(?:dpl_)?[0-9A-Za-z]{24,}\b",
    r"\([0-9]+/[0-9]+\)|^Progress: resolved .*",
]);

static NUMBER: Pattern = Pattern::any(&["[0-9]+"]);

/// A line that only the failed build printed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub line: String,
    /// The good build's line, where it differs only in its numbers, such as a version.
    pub was: Option<String>,
}

/// Lines with a counterpart come first, then the new ones, each kind of line once.
pub fn differences(failed: &[String], good: &[String]) -> Vec<Difference> {
    let known: HashSet<String> = good.iter().map(|line| steady(line)).collect();
    let printed: HashSet<String> = failed.iter().map(|line| steady(line)).collect();
    let gone = good.iter().rev().filter(|line| !printed.contains(&steady(line)));
    let counterparts: HashMap<String, &String> = gone.map(|line| (shape(line), line)).collect();

    let mut seen = HashSet::new();
    let fresh = failed.iter().filter(|it| !it.trim().is_empty() && !known.contains(&steady(it)));
    let mut found: Vec<Difference> = fresh
        .filter(|line| seen.insert(shape(line)))
        .map(|line| Difference {
            line: line.trim().to_owned(),
            was: counterparts.get(&shape(line)).map(|it| it.trim().to_owned()),
        })
        .collect();
    found.sort_by_key(|it| it.was.is_none());
    found
}

/// The line without its times, sizes and hashes.
pub(crate) fn steady(line: &str) -> String {
    VOLATILE.regex().replace_all(line.trim(), "#").into_owned()
}

fn shape(line: &str) -> String {
    NUMBER.regex().replace_all(&steady(line), "#").into_owned()
}

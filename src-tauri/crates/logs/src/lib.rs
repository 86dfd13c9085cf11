//! Finds what matters in a build log.

mod cause;
mod compare;
mod failure;
mod pattern;

use countersign_policy::text;
use serde_json::Value;

pub use cause::{Cause, cause, is_outage, missing_variable};
pub use compare::{Difference, differences};
pub use failure::{context, first_error, first_new_error};

/// The text of Vercel's build events, in either of their shapes, as a terminal would leave it.
pub fn lines(events: &Value) -> Vec<String> {
    let events = events.as_array().into_iter().flatten();
    let texts = events.filter_map(|it| it["text"].as_str().or(it["payload"]["text"].as_str()));
    texts.flat_map(|text| text.strip_suffix('\n').unwrap_or(text).split('\n')).map(shown).collect()
}

/// A progress bar redraws its line after each carriage return; the last drawing stays.
fn shown(line: &str) -> String {
    let last = line.trim_end().rsplit('\r').next().unwrap_or_default();
    text::prose(last).trim_end().to_owned()
}

//! A long reply, one part at a time.

use countersign_policy::text;
use rmcp::model::ContentBlock;

/// In bytes: about 5,000 tokens.
pub const LIMIT: usize = 16_000;

/// The part of `whole` at `offset`. If more follows, `way_on` says how to get it from its offset.
pub fn cut(whole: &str, offset: usize, way_on: impl FnOnce(usize) -> String) -> Vec<ContentBlock> {
    let (part, next) = part(whole, offset);
    let shown = match text::prose(part) {
        nothing if nothing.is_empty() => "(The reply is empty.)".to_owned(),
        something => something,
    };
    let note = next.map(|next| format!("The reply was cut. {}", way_on(next)));
    [shown].into_iter().chain(note).map(ContentBlock::text).collect()
}

fn part(whole: &str, offset: usize) -> (&str, Option<usize>) {
    let start = whole.floor_char_boundary(offset);
    let end = whole.floor_char_boundary(start + LIMIT);
    (whole.get(start..end).unwrap_or_default(), (end < whole.len()).then_some(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_parts_add_up_to_the_whole(unit in "[aé語🙂]{1,5}", times in 0..20_000usize) {
            let (whole, mut joined, mut offset) = (unit.repeat(times), String::new(), Some(0));
            while let Some(start) = offset {
                let (text, next) = part(&whole, start);
                proptest::prop_assert!(text.len() <= LIMIT);
                joined.push_str(text);
                offset = next;
            }
            proptest::prop_assert!(joined == whole);
        }
    }
}

//! Full-text search in any script, blind to case and accents.
//!
//! The index is of trigrams, which need no spaces between words. Words of one or two letters,
//! common in Chinese and Japanese, are indexed again with padding that makes them three long.

use std::collections::BTreeSet;

use countersign_policy::Plan;
use countersign_policy::facts::Fact;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Folding removes control characters, so no text holds this one.
const PADDING: char = '\u{1}';

pub(super) fn indexed_text(plan: &Plan) -> String {
    let mut text = fold(&sources(plan).join(" "));
    let mut short = BTreeSet::new();
    for word in text.split(' ') {
        let letters: Vec<char> = word.chars().collect();
        let mut begins_word = true;
        for (index, letter) in letters.iter().enumerate() {
            if begins_word || !letter.is_ascii() {
                short.insert([PADDING, PADDING, *letter]);
                short.extend(letters.get(index + 1).map(|next| [PADDING, *letter, *next]));
            }
            begins_word = !letter.is_ascii_alphanumeric();
        }
    }
    text.extend(short.into_iter().flatten());
    text
}

/// An FTS5 query for every word, each quoted so that none is an operator.
pub(super) fn pattern(search: &str) -> Option<String> {
    let folded = fold(search);
    let phrases = folded.split(' ').map(|word| word.trim_matches('"')).filter(|it| !it.is_empty());
    let phrases = phrases.map(|word| {
        let padding = PADDING.to_string().repeat(3_usize.saturating_sub(word.chars().count()));
        format!("\"{padding}{}\"", word.replace('"', "\"\""))
    });
    Some(phrases.collect::<Vec<_>>().join(" ")).filter(|pattern| !pattern.is_empty())
}

fn sources(plan: &Plan) -> Vec<String> {
    let mut texts = vec![plan.id.to_string(), plan.title.clone(), plan.request.clone()];
    let optional = [&plan.finding, &plan.note, &plan.approved_by, &plan.ended_by];
    texts.extend(optional.into_iter().flatten().cloned());
    texts.extend(plan.targets().iter().map(ToString::to_string));
    for step in &plan.steps {
        texts.push(step.title.clone());
        texts.extend(step.note.clone());
        texts.extend(step.result.iter().flat_map(|it| [&it.id, &it.error]).flatten().cloned());
    }
    for facts in &plan.facts.steps {
        texts.push(facts.summary.clone());
        if let Some(deployment) = facts.deployment.as_ref().and_then(Fact::value) {
            texts.push(deployment.id.clone());
            texts.extend(deployment.error.clone());
            let commits = deployment.commit.iter();
            texts.extend(commits.flat_map(|it| [&it.message, &it.author]).flatten().cloned());
        }
    }
    texts
}

fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    // Going through upper case joins letters that have two lower-case forms, such as ß and ς.
    let letters = text.nfkd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
    for letter in letters.flat_map(char::to_lowercase).filter(|it| !is_combining_mark(*it)) {
        folded.push(match letter {
            // Unicode does not decompose a stroke.
            'ø' => 'o',
            'đ' => 'd',
            'ł' => 'l',
            'ħ' => 'h',
            _ if letter.is_whitespace() || letter.is_control() => ' ',
            _ => letter,
        });
    }
    folded
}

//! An account's token, and the spellings that an echo of it may have.

use std::borrow::Cow;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use memchr::memmem::Finder;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{MASKED, text};

/// Anything shorter would be found in ordinary words.
const SHORTEST_SPELLING: usize = 6;

/// Slow to make and quick to clone, so one serves every call with its token.
#[derive(Clone)]
pub struct Credential {
    token: Arc<str>,
    spellings: Arc<[(Finder<'static>, String)]>,
}

impl Credential {
    pub fn new(credential: &str) -> Self {
        let mut spellings = Vec::with_capacity(12);
        let mut add = |spelling: String| {
            if spelling.len() >= SHORTEST_SPELLING && !spellings.contains(&spelling) {
                spellings.push(spelling);
            }
        };
        add(credential.to_owned());
        add(utf8_percent_encode(credential, NON_ALPHANUMERIC).to_string());
        add(form_urlencoded::byte_serialize(credential.as_bytes()).collect());
        let hex = hex::encode(credential);
        add(hex.to_ascii_uppercase());
        add(hex);
        // In base64 it may begin at any of three offsets; whole groups are the same in any context.
        for rest in (0..3).filter_map(|offset| credential.as_bytes().get(offset..)) {
            let encoded = STANDARD_NO_PAD.encode(&rest[..rest.len() - rest.len() % 3]);
            if encoded.contains(['+', '/']) {
                add(encoded.replace('+', "-").replace('/', "_"));
            }
            add(encoded);
        }
        let searchable = |text: String| (Finder::new(&text).into_owned(), text);
        Self {
            token: credential.into(),
            spellings: spellings.into_iter().map(searchable).collect(),
        }
    }

    pub fn expose(&self) -> &str {
        &self.token
    }

    pub(super) fn is_in(&self, text: &str) -> bool {
        self.spellings.iter().any(|(finder, _)| finder.find(text.as_bytes()).is_some())
    }

    /// Masks the credential, then everything that [`text`] does.
    pub(super) fn mask<'a>(&self, original: &'a str) -> Cow<'a, str> {
        if !self.is_in(original) {
            return text(original);
        }
        let without =
            |rest: String, (_, spelling): &(Finder, String)| rest.replace(spelling, MASKED);
        Cow::Owned(text(&self.spellings.iter().fold(original.to_owned(), without)).into_owned())
    }
}

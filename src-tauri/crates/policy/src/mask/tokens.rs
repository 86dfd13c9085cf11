//! Secrets that are known by their look, wherever they stand.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use memchr::memmem;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::MASKED;

/// Anything shorter would be found in ordinary words.
const SHORTEST_SPELLING: usize = 6;

/// Each has one group, the secret. None asks for a word boundary before it, since in a log a
/// token often follows a colour code or an escaped line break.
const PATTERNS: [&str; 17] = [
    r"(csp_[0-9a-f]{48})",
    r"(vc[aikpr]_[A-Za-z0-9]{20,})",
    r"(vercel_blob_rw_[A-Za-z0-9_]{16,})",
    r"/v1/integrations/deploy/[A-Za-z0-9_]+/([A-Za-z0-9_-]+)",
    r"(gh[oprsu]_[A-Za-z0-9_]{20,}(?:\.[A-Za-z0-9_-]{10,})*)",
    r"(github_pat_[A-Za-z0-9_]{20,})",
    r"(glpat-[A-Za-z0-9_-]{20,}|npm_[A-Za-z0-9]{30,})",
    r"((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[A-Za-z0-9_-]{35})",
    r"([rs]k_(?:live|test)_[A-Za-z0-9]{16,}|whsec_[A-Za-z0-9]{24,})",
    r"(sk-(?:ant|proj|svcacct)-[A-Za-z0-9_-]{20,}|sk-[A-Za-z0-9]{40,})",
    r"(xox[abeprs]-[A-Za-z0-9-]{10,}|SG\.[A-Za-z0-9_-]{20,}\.[A-Za-z0-9_-]{20,})",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    r"(eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,})",
    r"PRIVATE KEY-----((?:\\[nr]|[ \r\n])*[A-Za-z0-9+/]{16}(?:\\[nr]|[A-Za-z0-9+/= \r\n])*)",
    r#"://[A-Za-z0-9._%+-]*:([!-~&&[^/@"]]+)@"#,
    r"(?:[Bb]earer |x-vercel-protection-bypass(?:=|: ?))([A-Za-z0-9._~+/=-]{20,})",
    r"[?&](?:(?:access_)?token|(?:dd-)?api[_-]?[Kk]ey|secret|_vercel_share)=([A-Za-z0-9._~%+-]{8,})",
];

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
static WELL_KNOWN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&PATTERNS.join("|")).expect("valid patterns"));

/// The credential that a call carried, in the spellings that an echo of it may have.
pub(super) struct Credential {
    spellings: Vec<String>,
}

/// Masks well-known tokens, and Countersign's own passes, in free text.
pub fn text(text: &str) -> Cow<'_, str> {
    if !is_in(text) {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for groups in WELL_KNOWN.captures_iter(text) {
        if let Some(secret) = groups.iter().skip(1).flatten().next() {
            masked.extend([&text[copied..secret.start()], MASKED]);
            copied = secret.end();
        }
    }
    Cow::Owned(masked + &text[copied..])
}

pub(super) fn is_in(text: &str) -> bool {
    WELL_KNOWN.is_match(text)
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
        Self { spellings }
    }

    pub fn is_in(&self, text: &str) -> bool {
        let mut fitting = self.spellings.iter().filter(|it| it.len() <= text.len());
        fitting.any(|it| memmem::find(text.as_bytes(), it.as_bytes()).is_some())
    }

    /// Masks the credential, then everything that [`text`] does.
    pub fn mask<'a>(&self, original: &'a str) -> Cow<'a, str> {
        if !self.is_in(original) {
            return text(original);
        }
        let without = |rest: String, spelling: &String| rest.replace(spelling, MASKED);
        Cow::Owned(text(&self.spellings.iter().fold(original.to_owned(), without)).into_owned())
    }
}

//! What kind of failure an error is.

use crate::failure::is_harmless;
use crate::pattern::Pattern;

/// An error's own lines: tools often give a heading first and the reason below it.
const ERROR_LINES: usize = 5;

static NETWORK: Pattern = Pattern::any(&[
    r"\b(?:E|ERR_)(?:TIMEDOUT|SOCKETTIMEDOUT|SOCKET_TIMEOUT|CONNRESET|AI_AGAIN|NETUNREACH)\b",
    r"ERR_PNPM_(?:META_FETCH_FAIL|FETCH_5[0-9]{2})|\b(?:Read|Connect)TimeoutError\b",
    r"(?i)socket (?:hang up|timeout)|network (?:timeout|connectivity)|\bConnection(?:Closed|Reset)",
    r"(?i)\b50[234] (?:Bad Gateway|Service Unavailable|Gateway Time-?out)|\b429 Too Many Requests",
]);

static UNREACHABLE: Pattern = Pattern::any(&[
    r"\b(?:ECONNREFUSED|ENOTFOUND|UND_ERR_CONNECT_TIMEOUT)\b",
    r"(?i)fetch failed|can't reach database|too many (?:connections|clients)|connection refused",
]);

static MEMORY: Pattern = Pattern::any(&[r"(?i)out of memory|\bSIGKILL\b|^Killed$|exited with 137"]);

static SOURCE: Pattern = Pattern::any(&[
    r"Type error: |\berror (?:TS|ts\()[0-9]+|Module not found|Cannot find (?:module|package)",
    r"Syntax ?[Ee]rror|ModuleNotFoundError|ImportError|ReferenceError|[0-9]+:[0-9]+\s+Error:",
    r"(?i)(?:failed to|could not) resolve (?:import )?[\x22']|is not exported by|Transform failed",
    r"Unexpected token \([0-9]+:[0-9]+\)",
]);

static DEPENDENCIES: Pattern = Pattern::any(&[
    r"\b(?:ERESOLVE|ETARGET|E404|notarget|EBADENGINE|YN0028|YN0082)\b|npm (?:error|ERR!) 404",
    r"ERR_PNPM_(?:OUTDATED_LOCKFILE|NO_MATCHING_VERSION|FETCH_404|UNSUPPORTED_ENGINE)",
    r"(?i)lockfile (?:needs to be updated|had changes)|package-lock\.json .*in sync",
    r"Could not find a version that satisfies|No solution found|is incompatible with this module",
]);

/// Each alternative captures the name. Without the word "variable" it needs a `_` to count.
static UNSET: Pattern = Pattern::any(&[
    r"(?i:missing|undefined|unset)(?i: required)? (?i:env(?:ironment)?(?: var(?:iable)?s?)?)\W{1,4}([A-Z][A-Z0-9_]+)\b",
    r"(?i:env(?:ironment)? var(?:iable)? (?:not found|is missing|is not set))\W{1,4}([A-Z][A-Z0-9_]+)\b",
    r"(?i:env(?:ironment)? var(?:iable)?)\W{1,3}([A-Z][A-Z0-9_]+)\W{1,3}(?i:(?:is |was )?(?:missing|required|not (?:set|defined|found)|undefined|empty))",
    r"\b([A-Z][A-Z0-9]*_[A-Z0-9_]+)\W{1,3}(?i:env(?:ironment)? var(?:iable)? )?(?i:(?:is |was )?(?:missing|required|not set|undefined)|must be (?:set|defined|provided))",
    r"\b([A-Z][A-Z0-9_]+)\W{1,3}(?i:env(?:ironment)? var(?:iable)? (?:is |was )?(?:missing|required|not (?:set|defined|found)))",
    r"(?i:missing|please (?:set|define|add)(?: the| your)?) \W?([A-Z][A-Z0-9]*_[A-Z0-9_]+)\b",
    r"\b([A-Z][A-Z0-9]*_[A-Z0-9_]+): \[ ?'Required'|^KeyError: '([A-Z][A-Z0-9]*_[A-Z0-9_]+)'",
    r#""([A-Z][A-Z0-9_]+)" is not exported by "[^"]*env/static"#,
]);

/// What an error says went wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A download timed out or was cut off.
    Network,
    /// The build wants this environment variable.
    MissingVariable(String),
    OutOfMemory,
    /// A package or the lock file is wrong.
    Dependencies,
    /// The code does not compile.
    Source,
    Unknown,
}

/// The kind of the error at `index`.
pub fn cause(lines: &[String], index: usize) -> Cause {
    let own = lines.iter().skip(index).take(ERROR_LINES).filter(|line| !is_harmless(line));
    own.map(|line| cause_in(line)).find(|it| *it != Cause::Unknown).unwrap_or(Cause::Unknown)
}

/// The environment variable that a message says is not set.
pub fn missing_variable(message: &str) -> Option<String> {
    let captures = UNSET.regex().captures(message)?;
    captures.iter().skip(1).flatten().next().map(|name| name.as_str().to_owned())
}

/// Whether a runtime error says that some other service did not answer.
pub fn is_outage(message: &str) -> bool {
    NETWORK.matches(message) || UNREACHABLE.matches(message)
}

fn cause_in(line: &str) -> Cause {
    // A compiler that misses a property with an upper-case name is not asking for a variable.
    let is_compiler = SOURCE.matches(line) && !line.contains("env/static");
    if let Some(name) = missing_variable(line).filter(|_| !is_compiler) {
        return Cause::MissingVariable(name);
    }
    let kinds = [
        (&SOURCE, Cause::Source),
        (&DEPENDENCIES, Cause::Dependencies),
        (&MEMORY, Cause::OutOfMemory),
        (&NETWORK, Cause::Network),
    ];
    let found = kinds.into_iter().find(|(pattern, _)| pattern.matches(line));
    found.map_or(Cause::Unknown, |(_, cause)| cause)
}

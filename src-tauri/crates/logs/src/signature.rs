//! The table of known failures, `signatures.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::{RegexBuilder, RegexSet, RegexSetBuilder};
use serde::Deserialize;
use toml::Spanned;

use crate::prefix::words;

static TABLE: LazyLock<Table> = LazyLock::new(Table::read);

/// What a failure needs looked into. It decides what else is read, and which fix is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A second try may get past it.
    Transient,
    /// Another service did not answer, for a reason that the log does not show.
    Unreachable,
    /// It is recognised, and could have several causes.
    Unclear,
    Variable,
    /// Variables were checked, and those that are listed are unset or were refused.
    Validator,
    /// A library lacks a value, and does not know which variable it should have come from.
    UnnamedVariable,
    /// A value was absent or refused. Only the code can show whether a variable is behind that.
    AbsentValue,
    /// A service refused a login, which one of the variables holds.
    RefusedValue,
    /// As `UnnamedVariable`, except that a wrong value fails in the same way.
    UnusableValue,
    /// The site's own code threw. Unless it lacks a variable, it must change.
    Thrown,
    SecretReference,
    Registry,
    Node,
    PackageManager,
    /// The lock file is stale, and may not be the only one.
    LockFile,
    /// The lock file is stale, or another pnpm wrote it.
    LockSettings,
    /// Another tool has the wrong version, and the log does not say which would do.
    Toolchain,
    OutputDirectory,
    RootDirectory,
    CommandDirectory,
    Program,
    /// A program refused the way in which it was called.
    Command,
    /// npm refused the dependencies, and may not be the repository's package manager.
    Conflict,
    Limit,
    /// As `Limit`, unless the build command starts a server.
    BuildTime,
    /// As `Source`, unless `NODE_ENV` is set.
    NodeEnv,
    /// `vercel.json` is not valid.
    Config,
    /// A pattern in `vercel.json` finds no function, for which the preset may be to blame.
    Functions,
    PrismaClient,
    /// The code or its dependencies must change.
    Source,
    /// As `Source`, unless the project has another preset than its framework's.
    Preset,
    /// As `Source`, except that a failed download can look the same.
    Module,
}

/// A row of the table, whose head explains the fields.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    #[serde(skip)]
    pub name: String,
    pub cause: Cause,
    #[serde(default)]
    pub like: Vec<String>,
    pub near: Option<String>,
    pub advice: Option<String>,
    pub variable: Option<String>,
    pub value: Option<String>,
    lines: Vec<String>,
    #[serde(default)]
    codes: Vec<String>,
    says: Option<String>,
    #[serde(default)]
    weak: bool,
}

/// A signature, as one line shows it.
#[derive(Clone, Debug)]
pub struct Sign {
    pub signature: &'static Signature,
    pub subject: Option<String>,
}

struct Table {
    rows: Vec<Signature>,
    set: RegexSet,
    /// The row of each of the set's patterns.
    owners: Vec<usize>,
}

pub fn signatures() -> &'static [Signature] {
    &TABLE.rows
}

/// Whether a runtime error says that some other service did not answer.
pub fn is_outage(message: &str) -> bool {
    let mut rows = message.lines().flat_map(matching);
    rows.any(|(row, _)| matches!(row.cause, Cause::Transient | Cause::Unreachable))
}

pub(crate) fn any_in(line: &str) -> bool {
    TABLE.set.is_match(line.as_bytes()) && matching(line).any(|(row, _)| !row.weak)
}

impl Sign {
    pub(crate) fn in_line(line: &str) -> Option<Self> {
        Self::find(words(line), false)
    }

    /// What the code threw counts only in the error's `own` lines.
    pub(crate) fn weak_in<'a>(
        own: impl Iterator<Item = &'a String>,
        near: &[String],
    ) -> Option<Self> {
        let find = |line: &String| Self::find(words(line), true);
        let is_own = |it: &Self| matches!(it.signature.cause, Cause::AbsentValue | Cause::Thrown);
        let signs =
            own.filter_map(find).chain(near.iter().filter_map(find).filter(|it| !is_own(it)));
        signs.min_by_key(|it| signatures().iter().position(|row| row.name == it.signature.name))
    }

    /// By a deployment's `errorCode`.
    pub fn of_code(code: &str) -> Option<Self> {
        let lists = |row: &&Signature| row.codes.iter().any(|it| it.eq_ignore_ascii_case(code));
        signatures().iter().find(lists).map(|signature| Self { signature, subject: None })
    }

    /// The row's sentence about the subject.
    pub fn says(&self) -> Option<String> {
        let parts = self.signature.says.as_ref()?.split(['[', ']']);
        let Some(subject) = &self.subject else { return Some(parts.step_by(2).collect()) };
        Some(parts.collect::<String>().replace("{it}", subject))
    }

    fn find(line: &str, weak: bool) -> Option<Self> {
        let (signature, pattern) = matching(line).find(|(row, _)| row.weak == weak)?;
        let regex = RegexBuilder::new(pattern).unicode(false).build().ok()?;
        let subject = regex.captures(line.as_bytes())?.name("it");
        let subject = subject.map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned());
        Some(Self { signature, subject })
    }
}

fn matching(line: &str) -> impl Iterator<Item = (&'static Signature, &'static String)> + use<> {
    let Table { rows, set, owners } = &*TABLE;
    let found = set.matches(line.as_bytes()).into_iter();
    found.filter_map(move |at| Some((rows.get(*owners.get(at)?)?, set.patterns().get(at)?)))
}

impl Table {
    #[expect(clippy::expect_used, reason = "the table is a constant, and tests use each row")]
    fn read() -> Self {
        let named: BTreeMap<String, Spanned<Signature>> =
            toml::from_str(include_str!("../signatures.toml")).expect("a valid table");
        let mut named = Vec::from_iter(named);
        named.sort_by_key(|(_, row)| row.span().start);
        let rows = named.into_iter().map(|(name, row)| Signature { name, ..row.into_inner() });
        let rows: Vec<Signature> = rows.collect();
        let patterns = rows.iter().enumerate();
        let (owners, patterns): (Vec<_>, Vec<_>) = patterns
            .flat_map(|(at, row)| row.lines.iter().map(move |line| (at, expanded(line))))
            .unzip();
        // Without Unicode's classes the set is a fraction of the size.
        let set = RegexSetBuilder::new(patterns).unicode(false).build().expect("valid patterns");
        Self { rows, set, owners }
    }
}

fn expanded(pattern: &str) -> String {
    let list = |name: &str| {
        format!(r"\b(?<it>(?-i:{name}(?:[^\w\]:]{{1,4}}(?:(?:and|or) \W?)?{name})*))\b")
    };
    pattern
        .replace("{names}", &list("[A-Z][A-Z0-9_]+"))
        .replace("{long names}", &list("[A-Z][A-Z0-9]*_[A-Z0-9_]+"))
}

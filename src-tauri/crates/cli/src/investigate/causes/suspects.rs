//! A variable that no message names: one that the failed code needs, and the project lacks.

use std::collections::BTreeSet;

use countersign_logs::{Cause, Pattern, Place, Signature, variables_in};
use countersign_policy::text::series;

use super::Case;
use super::variables::{are, distinct, is_like};
use crate::investigate::diagnosis::{Diagnosis, Kind};
use crate::investigate::reads;
use crate::investigate::trail::{is_committed, is_example};

/// Parts of a name that do not say whose variable it is.
const COMMON_PARTS: &str = "NEXT PUBLIC VITE REACT EXPO NUXT ASTRO GATSBY \
    SITE BASE NAME HOST PORT USER PAGE PATH TYPE DATA \
    AUTH CODE FILE MODE TOKEN SECRET ACCESS CLIENT SERVER PRIVATE PROJECT BUILD ERROR \
    READ WRITE NULL FUNCTION OBJECT STRING VALUE FETCH REQUEST RESPONSE STATUS MODULE JSON DEFAULT";
const SHORTEST_PART: usize = 4;

/// A site builds as well without counting its visitors.
static TRACKER: Pattern = Pattern::any(&[
    r"(?:^|_)(?:GA4?|GTM|GTAG|ANALYTICS|MEASUREMENT|ADSENSE|VERIFICATION|PIXEL|FATHOM|PLAUSIBLE|UMAMI|CLARITY|POSTHOG)(?:_|$)",
]);

pub(super) struct Suspect<'a> {
    pub name: &'a str,
    pub path: &'a str,
    line: usize,
}

impl<'a> Case<'a> {
    /// Only if the error points to it: by its line, by a word, or by the kind of value.
    pub(super) fn suspected(&self) -> Option<Diagnosis> {
        if let Some(found) = self.guarded().or_else(|| self.mentioned()) {
            return Some(found);
        }
        let (lacking, row) = (self.lacking(), self.row());
        let told = self.told();
        let is_told = |it: &Suspect| names_service(&told, it.name);
        let is_blamed = |it: &Suspect| {
            let line = self.failure.place.as_ref().and_then(|it| it.line);
            self.trail().blamed().as_deref() == Some(it.path) && line == Some(it.line)
        };
        let is_alike = |it: &Suspect| {
            let text = &self.evidence.checkout.files[it.path];
            // The subject is what the value met: the rest of an address, a method or a parser.
            let is_there = |met: &str| match met.starts_with('/') {
                true => text.contains(met),
                false => {
                    [format!(".{met}("), format!("{met}.parse(")].iter().any(|it| text.contains(it))
                }
            };
            row.is_some_and(|row| is_like(row, it.name)) && self.subject().is_none_or(is_there)
        };
        if lacking.iter().any(is_blamed) {
            return Some(self.lacks(lacking.iter().filter(|it| is_blamed(it)).collect()));
        }
        let is_loading = self.is(Cause::AbsentValue)
            || self.is(Cause::UnnamedVariable)
            || self.failure.line.contains("Failed to collect page data");
        let stops_load = |it: &Suspect| is_loading && self.stops_load(it);
        let signs: [&dyn Fn(&Suspect) -> bool; 3] = [&is_told, &is_alike, &stops_load];
        let sign = signs.into_iter().find(|sign| lacking.iter().any(sign))?;
        let paths: Vec<&str> = lacking.iter().filter(|it| sign(it)).map(|it| it.path).collect();
        // The next build would stop at the others that the same files need. A config only passes them on.
        let is_next = |it: &Suspect| {
            paths.contains(&it.path)
                && !it.path.contains("next.config.")
                && !TRACKER.matches(it.name)
        };
        Some(self.lacks(lacking.iter().filter(|it| sign(it) || is_next(it)).collect()))
    }

    /// One that is not set, so that the code calls the port of its default.
    pub(super) fn left_at_default(&self) -> Option<Diagnosis> {
        let (port, is_lacking) =
            (self.subject().filter(|_| self.is(Cause::Unreachable))?, self.lack_test());
        let names = self.scripts().flat_map(|(_, text)| reads::defaulting_to(text, port));
        let names = distinct(names.filter(|it| is_lacking(it)));
        (!names.is_empty()).then(|| self.unset(&names))
    }

    /// The error's words, in upper case. Addresses say where it failed, and why only if a value lacks.
    pub(super) fn told(&self) -> String {
        let is_absence = self.is(Cause::AbsentValue) || self.is(Cause::Variable);
        let line = self.failure.line.replace(self.failure.page.as_deref().unwrap_or("\n"), "");
        let words = line.split(' ').filter(|it| is_absence || !it.contains("://"));
        let trail = self.trail();
        let libraries = trail.libraries().filter(|_| is_absence);
        words.chain(libraries).collect::<Vec<_>>().join(" ").to_uppercase()
    }

    /// What is worth a look, though nothing ties it to the error.
    pub(super) fn lead(&self) -> String {
        let names =
            distinct(self.lacking().iter().map(|it| it.name).filter(|it| !TRACKER.matches(it)));
        if names.is_empty() {
            return String::new();
        }
        format!("{} read by the code, and not set for {}.", are(&names), self.at.environment())
    }

    /// The log says that variables are missing, and not which.
    pub(super) fn unlisted(&self) -> Diagnosis {
        let lacking = self.lacking();
        let is_schema = |it: &&Suspect| {
            it.path.contains("env") || self.trail().blamed().as_deref() == Some(it.path)
        };
        let checked: Vec<_> = lacking.iter().filter(is_schema).collect();
        let checked =
            (self.is(Cause::Validator) && !checked.is_empty()).then(|| self.lacks(checked));
        checked.or_else(|| self.suspected()).or_else(|| self.in_example()).unwrap_or_else(|| {
            let why = "The log does not name the variables: see the code that reads them.";
            Diagnosis::new(Kind::MissingVariable, format!("{why} {}", self.lead()))
        })
    }

    /// The library does not know the name, so it is looked for in the code, and then in the example.
    pub(super) fn unnamed_variable(&self, row: &Signature) -> Diagnosis {
        let checkout = &self.evidence.checkout;
        let fits = |name: &&str| is_like(row, name);
        let elsewhere = self.evidence.variables.iter().flat_map(|it| &it.envs).map(|it| &*it.key);
        let is_exact = !row.like.iter().any(|it| it.contains('*'));
        let own = row.like.iter().filter(|_| is_exact);
        let needed = self.scripts().flat_map(|(_, text)| reads::needed(text)).map(|it| it.0);
        let spare = self.spare();
        let lines = self.scripts().flat_map(|(_, text)| text.lines());
        let words = lines.filter(|it| !reads::is_comment(it)).flat_map(variables_in);
        let words = words.filter(fits).filter(|it| !spare.contains(it) && !it.ends_with('_'));
        let (placeholders, words): (Vec<_>, Vec<_>) = words.partition(|it| it.starts_with("YOUR_"));
        if let ([placeholder, ..], []) = (&placeholders[..], &words[..]) {
            let why = format!("The code gives it `{placeholder}`, and must read a variable there.");
            return Diagnosis::new(Kind::BrokenBuild, why);
        }
        let in_code = [
            distinct(needed.filter(fits).filter(|it| !spare.contains(it))),
            distinct(words.into_iter()),
        ];
        let usual = [
            distinct(own.map(String::as_str)),
            distinct(variables_in(&self.failure.line).filter(fits)),
            distinct(elsewhere.filter(fits)),
        ];
        // If all that the code needs is set, what it lacks has a default that is no value.
        let is_lacking = self.lack_test();
        let lacked = in_code.iter().find(|names| names.iter().any(|it| is_lacking(it)));
        let names = lacked.or(in_code.iter().chain(&usual).find(|it| !it.is_empty()));
        if let Some(names) = names.map(|it| self.with_needed(it)) {
            let open = names.iter().map(String::as_str).filter(|it| !self.is_committed(it));
            let open = distinct(open);
            if !open.is_empty() {
                return self.unset(&open);
            }
            let why = format!("{} given by a committed `.env`: check it there.", are(&names));
            return Diagnosis::new(Kind::MissingVariable, why);
        }
        if let Some(found) = self.suspected() {
            return found;
        }
        let near = self.trail().near(checkout.paths.iter().map(String::as_str));
        let place =
            near.first().map(|it| Place { path: (*it).to_owned(), is_from_top: true, line: None });
        let like = series(&row.like, "or");
        let why = format!("No variable like {like} was found: see where the client is made.");
        Diagnosis::new(Kind::MissingVariable, why).at(place)
    }

    fn lacks(&self, suspects: Vec<&Suspect>) -> Diagnosis {
        let others = self.lacking().iter().filter(|it| self.stops_load(it));
        let is_lacking = self.lack_test();
        let later = self.loaded_later().filter(|it| is_lacking(it));
        let names = suspects.iter().copied().chain(others).map(|it| it.name);
        let mut found = self.unset(&distinct(names.chain(later)));
        if let Some(Suspect { name, path, line }) = suspects.first() {
            found.finding = format!("`{path}:{line}` needs {name}. {}", found.finding);
        }
        found
    }

    pub(super) fn lacking(&self) -> &[Suspect<'a>] {
        self.lacking.get_or_init(|| {
            let needed = self.scripts().flat_map(|(path, text)| {
                reads::needed(text).into_iter().map(move |(name, line)| Suspect {
                    name,
                    path,
                    line,
                })
            });
            let is_lacking = self.lack_test();
            needed.filter(|it| is_lacking(it.name)).collect()
        })
    }

    /// Tells whether the build had no value for a name, and no good build has done without it.
    pub(super) fn lack_test(&self) -> impl Fn(&str) -> bool {
        let (built_with, good_had) = (self.at.variable_names(), self.names_that_sufficed());
        let spare = self.spare();
        move |name| {
            let was_there = spare.contains(&name)
                || built_with.contains(name)
                || self.is_unchanged(name)
                || self.is_committed(name);
            self.evidence.variables.is_some()
                && !was_there
                && good_had.as_ref().is_none_or(|it| it.contains(name))
        }
    }

    /// Those that are unset, and only another name for one that is set.
    fn spare(&self) -> Vec<&'a str> {
        let runs = self.scripts().flat_map(|(_, text)| reads::alternatives(text));
        let met = runs.filter(|run| run.iter().any(|it| self.entry(it).is_some()));
        met.flatten().filter(|it| self.entry(it).is_none()).collect()
    }

    /// Whether a `.env` of the commit gives it a value.
    fn is_committed(&self, name: &str) -> bool {
        let files = self.evidence.checkout.files.iter().filter(|it| is_committed(it.0));
        let mut pairs = files.flat_map(|it| it.1.lines()).filter_map(|it| it.split_once('='));
        pairs.any(|(key, value)| key.trim() == name && value.contains(char::is_alphanumeric))
    }

    /// The variables of the last good build, if it ran the same code.
    fn names_that_sufficed(&self) -> Option<BTreeSet<&'a str>> {
        let is_changed = self.evidence.comparison.as_ref().is_some_and(|it| {
            it.files.iter().any(|file| self.evidence.checkout.files.contains_key(&file.filename))
        });
        let names = self.evidence.last_good.as_ref()?.variable_names();
        (!names.is_empty() && !is_changed).then_some(names)
    }

    pub(super) fn examples(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.evidence.checkout.files.iter().filter(|it| is_example(it.0)).map(|it| &**it.1)
    }

    pub(super) fn scripts(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let files = self.evidence.checkout.files.iter().map(|(path, text)| (&**path, &**text));
        files.filter(|(path, _)| {
            !path.ends_with(".json") && !is_example(path) && !is_committed(path)
        })
    }
}

/// The parts of a variable's name that say whose it is.
pub(super) fn own_parts(name: &str) -> impl Iterator<Item = &str> {
    name.split('_').filter(|part| !COMMON_PARTS.split_whitespace().any(|it| it == *part))
}

pub(super) fn names_service(told: &str, name: &str) -> bool {
    own_parts(name).any(|it| it.len() >= SHORTEST_PART && told.contains(it))
}

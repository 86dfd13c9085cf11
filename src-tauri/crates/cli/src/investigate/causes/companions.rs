//! The variables that the next build would stop at, once those that an error names are set.

use super::Case;
use super::suspects::{Suspect, own_parts};
use crate::investigate::reads;

/// A layout that uses it needs these for every page, and never names them.
const CLERK: (&str, [&str; 2]) =
    ("@clerk/nextjs", ["NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY", "CLERK_SECRET_KEY"]);

impl Case<'_> {
    /// With those that the failed code needs.
    pub(super) fn with_needed(&self, names: &[String]) -> Vec<String> {
        let is_next = |suspect: &&Suspect| {
            let text = &self.evidence.checkout.files[suspect.path];
            // SvelteKit and Prisma fail on each name that a file has.
            let needs_all = suspect.path.ends_with(".prisma") || text.contains("$env/static");
            let is_checked = || reads::demanded(text).any(|it| it == suspect.name);
            let is_beside = names.iter().any(|it| text.contains(it));
            needs_all
                || self.stops_load(suspect)
                || is_beside && (is_kin(names, suspect.name) || is_checked())
        };
        let needed = self.lacking().iter().filter(is_next).map(|it| it.name);
        let sources: Vec<&str> = self.scripts().map(|it| it.1).collect();
        let checked = names.iter().flat_map(|it| reads::checked_with(&sources, it));
        let (is_lacking, is_wrapped) =
            (self.lack_test(), self.scripts().any(|it| it.1.contains(CLERK.0)));
        let implied = CLERK.1.into_iter().filter(|_| is_wrapped);
        let more = checked.chain(implied).chain(self.loaded_later());
        joined(names.to_vec(), needed.chain(more.filter(|it| is_lacking(it))))
    }

    /// Next.js loads every route, and so the shared code that the failed page does not import.
    pub(super) fn loaded_later(&self) -> impl Iterator<Item = &str> {
        let is_next = self.listed_framework() == Some("nextjs");
        let shared = self.evidence.checkout.guessed.values().filter(move |_| is_next);
        shared.flat_map(|it| reads::at_load(it))
    }

    /// Whether its file, which is a page or is imported, throws without it on being loaded.
    pub(super) fn stops_load(&self, suspect: &Suspect) -> bool {
        let file = suspect.path.rsplit('/').next().unwrap_or_default();
        let stem = file.split('.').next().unwrap_or_default();
        let is_imported =
            |text: &str| ["'", "\""].iter().any(|it| text.contains(&format!("/{stem}{it}")));
        let is_loaded = ["page", "route", "layout", "index"].contains(&stem)
            || self.scripts().any(|it| is_imported(it.1));
        is_loaded
            && reads::at_load(&self.evidence.checkout.files[suspect.path]).contains(&suspect.name)
    }
}

fn is_kin(names: &[String], name: &str) -> bool {
    let service = own_parts(name).next();
    service.is_some() && names.iter().any(|it| own_parts(it).next() == service)
}

fn joined<'a>(mut names: Vec<String>, more: impl Iterator<Item = &'a str>) -> Vec<String> {
    for name in more {
        if !names.iter().any(|it| it == name) {
            names.push(name.to_owned());
        }
    }
    names
}

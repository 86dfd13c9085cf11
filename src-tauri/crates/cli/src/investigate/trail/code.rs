//! The files in which the code that failed may read a variable.

use std::collections::{BTreeMap, BTreeSet};

use countersign_logs::{Pattern, Place};

use super::{SCRIPTS, Trail, is_committed, is_example};

const NEAR_FILES: usize = 4;
const GUESSED_FILES: usize = 16;
const SHORTEST_WORD: usize = 5;
/// Packages that are in any stack, and say nothing of the failure.
const EVERYWHERE: [&str; 9] =
    ["next", "react", "vite", "astro", "webpack", "rollup", "nuxt", "sveltejs", "gatsby"];

static IMPORT: Pattern = Pattern::any(&[r#"\b(?:from|import|require)[ (]*['"]([^'"\s]+)['"]"#]);
/// Paths from the root directory.
static SETUP: Pattern = Pattern::any(&[
    r"^(?:(?:next|astro|nuxt|svelte|vite|site|blog|prisma)\.config|gatsby-(?:config|node))\.\w+$",
    r"^(?:src/)?(?:(?:app/)?(?:lib|config|utils)/)?env(?:/(?:index|server|schema))?\.\w+$",
    r"^(?:src/)?(?:app/layout|pages/_app)\.\w+$",
]);
/// Where clients are made.
static SHARED_CODE: Pattern =
    Pattern::any(&[r"(?:^|/)(?:libs?|utils?|config|services?|server|integrations)/"]);

impl Trail<'_> {
    /// The page that failed, the set-up that every page runs, and then what those import.
    pub(super) fn of_code<'a>(
        &self,
        paths: &BTreeSet<&'a str>,
        read: &BTreeMap<String, String>,
    ) -> Vec<&'a str> {
        let own = || paths.iter().filter_map(|path| Some((*path, path.strip_prefix(self.root)?)));
        let is_values = |it: &str| !it.contains('/') && (is_example(it) || is_committed(it));
        let values = own().filter(|it| is_values(it.1)).map(|it| it.0);
        let pages = own().map(|it| it.0).filter(|it| self.is_failed_page(it));
        let setup = own().filter(|it| SETUP.matches(it.1)).map(|it| it.0);
        let mut imported: Vec<&str> = read
            .iter()
            .flat_map(|(from, text)| IMPORT.captured(text).map(move |name| (from, name)))
            .filter_map(|(from, name)| self.resolve(paths, from, name))
            .collect();
        // Components seldom read a variable.
        imported.sort_by_key(|it| it.ends_with('x') || it.contains("components/"));
        // A folder with a `package.json` of its own is another app.
        let is_own = |path: &&str| {
            let folder = path.strip_prefix(self.root).and_then(|it| it.split_once('/'));
            folder.is_none_or(|it| !paths.contains(&*format!("{}{}/package.json", self.root, it.0)))
        };
        let near = self.near(paths.iter().copied().filter(is_own));
        // A page that fails is past the scripts before the build.
        let scripts =
            self.run_by_build(paths, read).into_iter().filter(|_| self.failure.page.is_none());
        values.chain(pages).chain(near).chain(scripts).chain(setup).chain(imported).collect()
    }

    /// What the failed page is likely to import.
    pub(super) fn shared_code(&self, paths: &[String]) -> impl Iterator<Item = String> {
        let is_shared = |path: &&String| {
            self.script(path).is_some_and(|it| SHARED_CODE.matches(it) && !it.contains('.'))
        };
        let mut shared: Vec<&String> = paths.iter().filter(is_shared).collect();
        shared.sort_by_key(|path| path.len());
        shared.into_iter().take(GUESSED_FILES).cloned()
    }

    /// Where the log names no page, the home page stands for them all.
    fn is_failed_page(&self, path: &str) -> bool {
        let Some(script) = self.script(path) else { return false };
        let script = script.strip_prefix("src/").unwrap_or(script);
        let route = script.strip_prefix("app/").or(script.strip_prefix("pages/"));
        let is_page = route.is_some_and(|route| {
            let page = self.failure.page.as_deref().unwrap_or("/");
            let is_shown =
                |it: &&str| !it.starts_with('(') && !["page", "route", "index"].contains(it);
            let parts: Vec<&str> = route.split('/').filter(is_shown).collect();
            let page =
                page.rsplit_once('.').filter(|it| !it.1.contains(']')).map_or(page, |it| it.0);
            let asked: Vec<&str> = page.split('/').filter(|it| !it.is_empty()).collect();
            let fits = |(part, asked): (&&str, &&str)| part == asked || part.starts_with('[');
            parts.len() == asked.len() && parts.iter().zip(&asked).all(fits)
        });
        is_page || self.failure.route.as_deref() == Some(script)
    }

    /// The file that the failed import names.
    pub fn missed_import<'a>(&self, paths: &'a [String]) -> Option<&'a str> {
        let name = self
            .failure
            .subject()
            .filter(|it| it.starts_with(['.', '~']) || it.starts_with("@/"))?;
        let paths = paths.iter().map(String::as_str).collect();
        self.resolve(&paths, &self.blamed().unwrap_or_default(), name)
    }

    /// An import's file, by a relative path, by the usual aliases, or in a workspace's package.
    fn resolve<'a>(&self, paths: &BTreeSet<&'a str>, from: &str, name: &str) -> Option<&'a str> {
        let bare = name.trim_start_matches(['@', '~', '$']).trim_start_matches('/');
        let stems = match name.starts_with('.') {
            true => {
                let path = format!("{from}/../{name}").replace("/./", "/");
                vec![Place { path, is_from_top: true, line: None }.under("")]
            }
            false => {
                let own = ["", "src/"].map(|it| format!("{}{it}{bare}", self.root));
                own.into_iter().chain(in_workspace(name)).collect()
            }
        };
        let stems = stems.iter().map(|it| it.strip_suffix(".js").unwrap_or(it));
        let stems = stems.flat_map(|it| [it.to_owned(), format!("{it}/index")]);
        let mut files = stems.flat_map(|stem| {
            SCRIPTS.map(|it| if stem.ends_with(it) { stem.clone() } else { format!("{stem}{it}") })
        });
        files.find_map(|it| paths.get(it.as_str()).copied())
    }

    /// The files in which the library that failed is probably set up.
    pub fn near<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let row = self.failure.sign.as_ref().and_then(|it| it.signature.near.as_deref());
        let mut words: Vec<&str> = row.into_iter().chain(self.libraries()).collect();
        let names = self.failure.variables.join(" ").to_lowercase().replace("next_public_", "");
        let services = names.split(' ').filter_map(|it| it.split('_').next());
        words.extend(services.filter(|it| is_telling(it)));
        let line = self.failure.line.to_lowercase();
        let told: Vec<&str> = line.split([' ', '_']).filter(|it| is_telling(it)).collect();
        let is_near = |path: &&str| {
            let script = self.script(path).unwrap_or_default().to_lowercase();
            let name = script.rsplit('/').next().unwrap_or_default();
            words.iter().any(|word| script.contains(word))
                || SHARED_CODE.matches(&script) && told.iter().any(|word| name.starts_with(word))
        };
        let mut near: Vec<&str> = paths.into_iter().filter(is_near).collect();
        near.sort_by_key(|path| path.len());
        near.truncate(NEAR_FILES);
        near
    }

    pub fn libraries(&self) -> impl Iterator<Item = &str> {
        self.failure.libraries.iter().map(String::as_str).filter(|it| !EVERYWHERE.contains(it))
    }
}

/// Where a monorepo usually keeps what `@scope/package/part` names.
fn in_workspace(name: &str) -> Vec<String> {
    let mut parts = name.splitn(3, '/');
    let (Some(_), Some(package)) =
        (parts.next().filter(|it| it.len() > 1 && it.starts_with('@')), parts.next())
    else {
        return Vec::new();
    };
    let part = parts.next().unwrap_or("index");
    ["", "src/"].map(|it| format!("packages/{package}/{it}{part}")).into()
}

/// Whether a word of an error could be the name of a service.
fn is_telling(word: &str) -> bool {
    word.len() >= SHORTEST_WORD && !word.starts_with("error")
}

//! Which files of the failed commit bear on its failure: first by name, then by what those show.

mod code;
mod folders;

use std::collections::{BTreeMap, BTreeSet};

use countersign_logs::{Cause, Failure, Pattern};

/// How often it goes on from the first files to those that they lead to.
const ROUNDS: usize = 2;
const FILES_PER_ROUND: usize = 12;
const SCRIPTS: [&str; 8] = [".ts", ".js", ".tsx", ".jsx", ".mjs", ".cjs", ".astro", ".svelte"];

/// The scripts of `package.json` that a build runs.
static BUILD_SCRIPT: Pattern =
    Pattern::any(&[r#""(?:\w*install|[\w:-]*build[\w:-]*)":\s*"([^"]+)""#]);
static ENTERING: Pattern = Pattern::any(&[r#"Command "?cd (\S+) &&.* exited with 1$"#]);
static EXAMPLE: Pattern = Pattern::any(&[r"(?:^|/)\.env[.\w]*[.-](?:example|sample|template)$"]);
static COMMITTED: Pattern = Pattern::any(&[r"(?:^|/)\.env(?:\.production)?(?:\.local)?$"]);

/// One failure's way through a commit. `root` is empty or ends with a `/`.
#[derive(Clone, Copy)]
pub struct Trail<'a> {
    pub root: &'a str,
    pub failure: &'a Failure,
    /// A request that fails is put down to its release first, which needs no such search.
    pub is_build: bool,
}

/// How far a trail leads through the files at hand.
pub struct Walk {
    /// Those that it came to.
    pub files: BTreeMap<String, String>,
    /// Those that it would go on to, and that are not at hand.
    pub wanted: BTreeSet<String>,
}

impl Trail<'_> {
    /// What to ask for before anything has been read. A guess saves a round trip if it is right.
    pub fn first(&self, paths: &[String]) -> BTreeSet<String> {
        let guesses = self.seeks_variable().then(|| self.shared_code(paths));
        self.start(paths).chain(guesses.into_iter().flatten()).collect()
    }

    pub fn walk(&self, paths: &[String], at_hand: &BTreeMap<String, String>) -> Walk {
        let found = |path: &String| Some((path.clone(), at_hand.get(path)?.clone()));
        let mut files: BTreeMap<_, _> = self.start(paths).filter_map(|it| found(&it)).collect();
        let mut wanted = BTreeSet::new();
        for _ in 0..ROUNDS {
            let next = self.next(paths, &files);
            files.extend(next.iter().filter_map(found));
            wanted.extend(next.into_iter().filter(|it| !at_hand.contains_key(it)));
        }
        Walk { files, wanted }
    }

    fn start(&self, paths: &[String]) -> impl Iterator<Item = String> {
        let rules = self.withholding().into_iter().filter(|it| paths.contains(it));
        self.named().into_iter().chain(rules).chain(self.next(paths, &BTreeMap::new()))
    }

    /// The files that can keep a file or a package from the build.
    fn withholding(&self) -> Vec<String> {
        use Cause::*;
        let names: &[&str] = match self.cause() {
            Some(Module | Program) => &[".vercelignore", ".npmrc"],
            Some(RootDirectory) => &[".vercelignore"],
            _ => &[],
        };
        names.iter().flat_map(|it| [format!("{}{it}", self.root), (*it).to_owned()]).collect()
    }

    /// The files that are asked for whether or not they exist.
    pub fn named(&self) -> Vec<String> {
        use Cause::*;
        let names: &[&str] = match self.cause() {
            Some(Registry) => &[".npmrc"],
            Some(LockSettings | LockFile) => &["package.json"],
            Some(Module) if self.misses_alias() => {
                &["package.json", "vercel.json", "tsconfig.json"]
            }
            Some(Module) => &["package.json", "vercel.json", "turbo.json"],
            Some(PrismaClient) => {
                &["package.json", "vercel.json", "prisma/schema.prisma", "prisma.config.ts"]
            }
            Some(OutputDirectory | Node | CommandDirectory | Functions | PackageManager)
            | Some(RootDirectory | Program | Preset | Command | Conflict | BuildTime) => {
                &["package.json", "vercel.json"]
            }
            Some(SecretReference | Config | Toolchain) => &["vercel.json"],
            Some(RefusedValue) if self.is_build => {
                &["turbo.json", "package.json", "vercel.json", "prisma/schema.prisma"]
            }
            _ if self.seeks_variable() => &["turbo.json", "package.json", "vercel.json"],
            Some(Variable | Validator) => &["turbo.json"],
            _ => &[],
        };
        // A monorepo pins its package manager at its top, and may keep its commands there.
        let own_top = match self.cause() {
            Some(LockSettings | PackageManager) => "package.json",
            _ if self.entered().is_some() => "vercel.json",
            _ => "",
        };
        let is_shared = |it: &&&str| {
            let is_at_top = matches!(**it, "turbo.json" | ".npmrc") || **it == own_top;
            !self.root.is_empty() && is_at_top
        };
        let paths = names.iter().map(|name| format!("{}{name}", self.root));
        let shared = names.iter().filter(is_shared).map(ToString::to_string);
        paths.chain(shared).chain(self.blamed()).collect()
    }

    pub fn blamed(&self) -> Option<String> {
        self.failure.place.as_ref().map(|place| place.under(self.root))
    }

    /// The folder that a failed command went into, or tried to.
    pub fn entered(&self) -> Option<&str> {
        let missed =
            self.failure.subject().filter(|_| self.cause() == Some(Cause::CommandDirectory));
        let folder = missed.or_else(|| ENTERING.captured(&self.failure.line).next())?;
        Some(folder.trim_start_matches("./").trim_end_matches('/'))
    }

    /// Whether it needs the list of all files.
    pub fn needs_list(&self) -> bool {
        use Cause::*;
        let seeks_name = matches!(
            self.cause(),
            Some(PackageManager | LockFile | Conflict | PrismaClient | Preset | Module | Toolchain)
        );
        self.seeks_variable() || self.seeks_folder() || seeks_name && self.is_build
    }

    /// Those of `paths` that are worth reading after `read`.
    fn next(&self, paths: &[String], read: &BTreeMap<String, String>) -> Vec<String> {
        let paths: BTreeSet<&str> = paths.iter().map(String::as_str).collect();
        let mut next = match self.seeks_folder() {
            true => self.of_folders(&paths, read),
            false if self.seeks_variable() => self.of_code(&paths, read),
            false => Vec::new(),
        };
        let mut seen = BTreeSet::new();
        next.retain(|it| !read.contains_key(*it) && seen.insert(*it));
        next.into_iter().take(FILES_PER_ROUND).map(String::from).collect()
    }

    fn cause(&self) -> Option<Cause> {
        self.failure.sign.as_ref().map(|it| it.signature.cause)
    }

    fn misses_alias(&self) -> bool {
        self.cause() == Some(Cause::Module)
            && self.failure.subject().is_some_and(|it| it.starts_with("@/"))
    }

    fn seeks_folder(&self) -> bool {
        use Cause::*;
        self.is_build && matches!(self.cause(), Some(OutputDirectory | RootDirectory | Program))
    }

    fn seeks_variable(&self) -> bool {
        use Cause::*;
        match self.cause() {
            Some(Variable | Validator) if self.failure.variables.is_empty() => true,
            // A build stops at the first variable of several, and its log may not say in which file.
            Some(Variable) => self.is_build && self.failure.place.is_none(),
            Some(UnnamedVariable | UnusableValue) => true,
            Some(AbsentValue | RefusedValue | Thrown | Unreachable | Unclear) | None => {
                self.is_build
            }
            Some(_) => false,
        }
    }

    /// The repository's own programs that the scripts of `package.json` name.
    fn run_by_build<'a>(
        &self,
        paths: &BTreeSet<&'a str>,
        read: &BTreeMap<String, String>,
    ) -> Vec<&'a str> {
        let package = read.get(&format!("{}package.json", self.root));
        let scripts = package.into_iter().flat_map(|it| BUILD_SCRIPT.captured(it));
        let words = scripts.flat_map(|it| it.split(' ')).map(|it| it.trim_start_matches("./"));
        let files = words.filter_map(|it| paths.get(&*format!("{}{it}", self.root)).copied());
        files.filter(|it| self.script(it).is_some()).collect()
    }

    /// A script's path from the root directory, without its extension.
    fn script<'a>(&self, path: &'a str) -> Option<&'a str> {
        SCRIPTS.iter().find_map(|it| path.strip_prefix(self.root)?.strip_suffix(it))
    }
}

pub fn is_package(path: &str) -> bool {
    path.rsplit('/').next() == Some("package.json")
}

/// A list of variables for people to copy.
pub fn is_example(path: &str) -> bool {
    EXAMPLE.matches(path)
}

/// A file from which a production build takes values.
pub fn is_committed(path: &str) -> bool {
    COMMITTED.matches(path)
}

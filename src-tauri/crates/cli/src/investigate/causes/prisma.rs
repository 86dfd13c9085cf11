//! Builds that do not generate Prisma's client, and the address that its migrations use.

use countersign_logs::Pattern;
use semver::VersionReq;

use super::Case;
use super::frameworks::dependency;
use super::variables::distinct;
use crate::investigate::diagnosis::{Diagnosis, Fix, Kind};

static MIGRATES: Pattern = Pattern::any(&[r"\bprisma (?:migrate deploy|db push)\b"]);
static CONFIGURED: Pattern =
    Pattern::any(&[r#"\burl:\s*(?:env\(|process\.env[.\[])['"]?(\w+)['")\]!]*\s*[,}]"#]);
static DIRECT: Pattern = Pattern::any(&[r#"\bdirectUrl\s*=\s*env\("(\w+)"\)"#]);

impl Case<'_> {
    pub(super) fn prisma_client(&self) -> Diagnosis {
        let scripts = &self.json("package.json")["scripts"];
        let script = ["vercel-build", "build"].into_iter().find(|it| scripts[it].is_string());
        let script = script.or(self.printed(" run build").then_some("build"));
        let command = self.setting("buildCommand").or(script.map(|it| format!("npm run {it}")));
        let ran = [self.build_command(), scripts["postinstall"].as_str().map(String::from)];
        let has_run =
            ran.iter().chain([&command]).flatten().any(|it| it.contains("prisma generate"));
        let Some(command) =
            command.filter(|_| !has_run && !self.printed("Generated Prisma Client"))
        else {
            return Diagnosis::new(Kind::BrokenBuild, "Check where the schema puts the client.");
        };
        if let Some(schema) = self.distant_schema() {
            let why = format!("Its schema is `{schema}`: run it for that, before the build.");
            return Diagnosis::new(Kind::BrokenBuild, why);
        }
        let generate = format!("npx {} generate", self.prisma_package());
        // Under an install command of one's own, Vercel takes its oldest pnpm.
        let is_npm = self.locked().iter().all(|it| *it == "npm");
        let setting = match self.json("vercel.json").get("buildCommand") {
            Some(_) if is_npm && self.setting("installCommand").is_none() => {
                ("installCommand", format!("npm install && {generate}"))
            }
            _ => ("buildCommand", format!("{generate} && {command}")),
        };
        let mut found = self.change(vec![(setting.0, Some(setting.1))]);
        // Prisma stops next at an address that its own files need.
        let lacking = self
            .lacking()
            .iter()
            .filter(|it| it.path.ends_with(".prisma") || it.path.contains("prisma.config."));
        let names = distinct(lacking.map(|it| it.name).filter(|it| !it.contains("SHADOW")));
        if let (Some(Fix::Redeploy(changes)), false) = (&mut found.fix, names.is_empty()) {
            let unset = self.unset(&names);
            found.finding = format!("{} {}", found.finding, unset.finding);
            if let Some(Fix::Redeploy(more)) = unset.fix {
                changes.extend(more);
            }
        }
        found
    }

    /// Unless Prisma is installed, `npx` takes the latest, which may refuse an older client's schema.
    fn prisma_package(&self) -> String {
        let package = self.json("package.json");
        let range = |name| dependency(&package, name);
        let client = range("@prisma/client").filter(|_| range("prisma").is_none());
        let major =
            client.and_then(|it| VersionReq::parse(it).ok()?.comparators.into_iter().next());
        major.map_or("prisma".to_owned(), |it| format!("prisma@{}", it.major))
    }

    /// The variable that a migration connects by, if Prisma's files give it its own.
    pub(super) fn migrated_through(&self) -> Option<String> {
        let is_migrating = self.is_row("direct-database")
            && self.failure.page.is_none()
            && self.build_command().is_some_and(|it| MIGRATES.matches(&it));
        let own = [("prisma.config.", &CONFIGURED), ("prisma/schema.prisma", &DIRECT)];
        let mut names = own.into_iter().filter(|_| is_migrating);
        names.find_map(|(file, key)| key.captured(&self.config(file)?).next().map(String::from))
    }

    /// One that `prisma generate` would not find from the root directory.
    fn distant_schema(&self) -> Option<&String> {
        let is_told = self.has("prisma.config.ts")
            || self.json("package.json")["prisma"]["schema"].is_string();
        let is_usual = ["schema.prisma", "prisma/schema.prisma", "prisma/schema/schema.prisma"]
            .iter()
            .any(|it| self.has(it));
        let mut paths = self.evidence.checkout.paths.iter();
        paths.find(|it| it.ends_with("/schema.prisma")).filter(|_| !is_told && !is_usual)
    }

    /// On Vercel, a client that only its package's install has generated refuses to start.
    pub(super) fn ungenerated_client(&self) -> Option<Diagnosis> {
        let is_loading = self.failure.line.contains("Failed to collect page data");
        let (path, _) =
            self.scripts().find(|it| is_loading && it.1.contains("new PrismaClient("))?;
        let mut found = self.prisma_client();
        found.finding = format!(
            "`{path}` starts Prisma, and the build does not run `prisma generate`. {}",
            found.finding
        );
        found.fix.is_some().then_some(found)
    }
}

//! Which variables a source file cannot do without. It goes by the text, and runs nothing.

mod checks;

use countersign_logs::{Pattern, variables_in};

pub use self::checks::{at_load, checked_with, demanded, guard_of};

static READ: Pattern = Pattern::any(&[
    r#"(?:process\.env|import\.meta\.env|os\.environ)(?:\??\.|\[['"])([A-Z][A-Z0-9_]+)\b"#,
    r#"\b(?:env|(?:get|require|must|read)\w*Env\w*)\(['"]([A-Z][A-Z0-9_]+)['"]\)"#,
]);
static UNPACKED: Pattern = Pattern::any(&[
    r#"\{([^{}]*)\}\s*(?:=\s*(?:process|import\.meta)\.env\b|from ['"]\$env/static)"#,
]);
static DEFAULT: Pattern = Pattern::any(&[r"\.env\.\w+\s*(?:\|\||\?\?)"]);
static CHAIN: Pattern =
    Pattern::any(&[r"[\w.]+\.env\.\w+(?:\s*(?:\|\||\?\?)\s*[\w.]+\.env\.\w+)+"]);
static LOCAL_DEFAULT: Pattern = Pattern::any(&[
    r#"\.env\.([A-Z][A-Z0-9_]+)\s*(?:\|\||\?\?)\s*['"`]http://(?:localhost|127\.0\.0\.1)(:[0-9]+)"#,
]);
/// A file with this many defaults is a list of options.
const OPTIONS: usize = 10;
static SCHEMA_KEY: Pattern = Pattern::any(&[r"(?m)^\s*([A-Z][A-Z0-9_]+):\s*(?:z|v|Joi)\s*\."]);
static MAY_BE_EMPTY: Pattern = Pattern::any(&[r"\b(?:optional|default|nullish|catch)\("]);

/// What stands before a read that only asks whether the variable is there, or is a second choice.
static TESTED: Pattern =
    Pattern::any(&[r"(?:if ?\(|!!|Boolean\(|typeof|[=!]==?|&&|\|\||\?\?)\s*$"]);
static CHOSEN: Pattern =
    Pattern::any(&[r#"^(?:['"]\])?(?:!| as string)?\s*(?:\|\||\?|&&|[=!]==?)"#]);
/// What allows for its absence only to please the type checker.
static FOR_TYPES: Pattern =
    Pattern::any(&[r#"^(?:['"]\])?\s*(?:\|\||\?\?)\s*(?:""|''|``)"#, r"^\?\.replace\("]);

/// Those that Vercel or the framework sets.
static SYSTEM: Pattern = Pattern::any(&[
    r"(?:^|_)VERCEL(?:_|$)|^(?:NODE_ENV|CI|PORT|TZ|HOME|PATH|PWD|NEXT_RUNTIME|NEXT_PHASE)$",
    r"^(?:MODE|DEV|PROD|SSR|SITE|PUBLIC_URL)$",
]);

/// Each once, with the number of the line that first reads it.
pub fn needed(source: &str) -> Vec<(&str, usize)> {
    let declared = declared(source);
    let uses = if declared.is_empty() { read(source) } else { declared };
    let mut needed: Vec<(&str, usize)> = Vec::new();
    for Use { name, at, .. } in &uses {
        let is_optional = uses.iter().any(|it| it.name == *name && it.is_optional);
        if !is_optional && !SYSTEM.matches(name) && !needed.iter().any(|it| it.0 == *name) {
            needed.push((name, source[..*at].matches('\n').count() + 1));
        }
    }
    needed
}

/// Those that fall back on an address of this machine with that port, such as `:1337`.
pub fn defaulting_to<'a>(source: &'a str, port: &str) -> impl Iterator<Item = &'a str> {
    let found = LOCAL_DEFAULT.regex().captures_iter(source);
    found.filter(move |it| &it[2] == port).filter_map(|it| Some(it.get(1)?.as_str()))
}

/// Each run of variables of which any one will do.
pub fn alternatives(source: &str) -> impl Iterator<Item = Vec<&str>> {
    CHAIN.regex().find_iter(source).map(|it| READ.captured(it.as_str()).collect())
}

pub fn is_system(name: &str) -> bool {
    SYSTEM.matches(name)
}

pub fn reads(source: &str, name: &str) -> bool {
    !SYSTEM.matches(name) && read(source).iter().any(|it| it.name == name)
}

struct Use<'a> {
    name: &'a str,
    at: usize,
    is_optional: bool,
}

/// The keys of a schema that checks the environment, each with the rules up to the next.
fn declared(source: &str) -> Vec<Use<'_>> {
    let keys: Vec<_> =
        SCHEMA_KEY.regex().captures_iter(source).filter_map(|it| it.get(1)).collect();
    let ends = keys.iter().skip(1).map(|it| it.start()).chain([source.len()]);
    let uses = keys.iter().zip(ends).map(|(key, end)| {
        let rules = source[key.end()..end].split("\n\n").next().unwrap_or_default();
        Use { name: key.as_str(), at: key.start(), is_optional: MAY_BE_EMPTY.matches(rules) }
    });
    uses.collect()
}

fn read(source: &str) -> Vec<Use<'_>> {
    let lists_options = DEFAULT.regex().find_iter(source).nth(OPTIONS - 1).is_some();
    let single = READ.regex().captures_iter(source).filter_map(|found| {
        let (whole, name) = (found.get(0)?, found.iter().skip(1).flatten().next()?);
        let (before, after) = (&source[..whole.start()], &source[whole.end()..]);
        let line = before.rsplit('\n').next().unwrap_or_default();
        let is_demanded = line.ends_with('!') && !line.ends_with("!!");
        let is_chosen = CHOSEN.matches(after) && !FOR_TYPES.matches(after);
        let is_optional = !is_demanded && (is_chosen || lists_options || TESTED.matches(line));
        (!is_commented_out(before)).then_some(Use {
            name: name.as_str(),
            at: name.start(),
            is_optional,
        })
    });
    let lists = UNPACKED.regex().captures_iter(source).filter_map(|it| it.get(1));
    let unpacked = lists.flat_map(|list| {
        list.as_str().split(',').filter_map(move |item| {
            let name = variables_in(item).next()?;
            Some(Use { name, at: list.start(), is_optional: item.contains('=') })
        })
    });
    single.chain(unpacked).collect()
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['/', '*', '#'])
}

/// Whether what follows this text is in a comment. A `/*` within a line is more often a glob's.
fn is_commented_out(before: &str) -> bool {
    let since_closed = before.rsplit("*/").next().unwrap_or_default();
    is_comment(before.rsplit('\n').next().unwrap_or_default())
        || since_closed.lines().any(|it| it.trim_start().starts_with("/*"))
}

#[cfg(test)]
mod tests {
    use super::needed;

    #[test]
    fn a_variable_is_needed_unless_the_code_can_do_without_it() {
        let source = r#"
            const a = process.env.PLAIN!, b = process.env["QUOTED"] ?? "";
            const c = process.env.HAS_DEFAULT || "https://example.com";
            const d = process.env.SWITCH === "1", e = process.env.NEXT_PUBLIC_VERCEL_URL;
            if (process.env.GUARDED && process.env.ALSO) use(process.env.GUARDED);
            if (!process.env.FIRST || !process.env.SECOND) throw new Error();
            // process.env.OLD
            const { UNPACKED, LIMIT = "5" } = process.env;"#;
        let expected = [("PLAIN", 2), ("QUOTED", 2), ("FIRST", 6), ("SECOND", 6), ("UNPACKED", 8)];
        assert_eq!(needed(source), expected);
    }

    #[test]
    fn a_schema_decides_for_its_file() {
        let source = "createEnv({ server: {\n DB_URL: z.string().url(),\n MAIL_KEY: z\n.string()\n.optional(),\n},
            runtimeEnv: { DB_URL: process.env.DB_URL, MAIL_KEY: process.env.MAIL_KEY } })";
        assert_eq!(needed(source), [("DB_URL", 2)]);
    }
}

//! Where a source file stops for want of a variable: at a check of its own, or in a client.

use countersign_logs::{Pattern, variables_in};

use super::{READ, SYSTEM, UNPACKED, is_comment, is_commented_out};

/// A condition that ends the build at once.
static GUARD: Pattern = Pattern::any(&[
    r"\bif ?\(([^{};]+)\)\s*\{?\s*(?://.*\s*)*(?:throw (?:new )?\w*Error|console\.error)\(",
]);
static CONDITION: Pattern = Pattern::any(&[r"\bif ?\(([^{};]+?)\)\s*(?:\{|$)"]);
/// The fixed start of an error's message.
static ENDING: Pattern = Pattern::any(&[
    r#"(?:throw (?:new )?\w*Error|console\.error)\(\s*(?:"([^"\n]+)|'([^'\n]+)|`([^`$\n]+))"#,
]);
/// A check may be inside another, which asks whether this is production.
const CHECKS_AROUND: usize = 2;
static NEGATED: Pattern = Pattern::any(&[r"!([a-zA-Z_]\w*)(?:\s|\)|$)"]);
/// A shorter message could be any check's.
const SHORTEST_MESSAGE: usize = 12;
/// A statement that starts in the first column, with the lines that go on with it.
static OUTERMOST: Pattern = Pattern::any(&[r"(?m)^(\w.*(?:\n[ \t})\]].*)*)"]);
/// Calls that throw at once when a value is absent.
static CLIENT: Pattern = Pattern::any(&[
    r"\bnew (?:Stripe|Resend|OpenAI|Groq|Pinecone|Razorpay|MongoClient|Convex(?:React|Http)Client|Liveblocks|URL)\(((?s:.*))",
    r"\b(?:neon|create(?:Browser)?Client|cert|setVapidDetails)(?:<\w+>)?\(((?s:.*))",
]);
static CONSTANT: Pattern = Pattern::any(&[r"\b([a-zA-Z_]\w*)\b"]);
static CALL: Pattern = Pattern::any(&[r#"(\w+)\(['"]([A-Z][A-Z0-9_]*[A-Z0-9])['"]\)"#]);
static LIST: Pattern = Pattern::any(&[r#"\[((?:\s*['"][A-Z][A-Z0-9_]+['"],?)+)\s*\]"#]);

/// Those without which the file cannot even be loaded.
pub fn at_load(source: &str) -> Vec<&str> {
    let statements = OUTERMOST.regex().find_iter(source);
    let run = statements
        .filter(|it| !["=>", "function", "class "].iter().any(|word| it.as_str().contains(word)));
    let names = run.flat_map(|statement| {
        let (before, text) = (&source[..statement.start()], statement.as_str());
        let guard =
            GUARD.regex().captures(text).filter(|it| it.get(0).is_some_and(|it| it.start() == 0));
        let names = match guard.and_then(|it| it.get(1)).filter(|_| text.contains("throw ")) {
            Some(condition) => checked_in(before, condition.as_str()),
            None if text.starts_with("if") || text.contains(" ? ") => Vec::new(),
            None => {
                let arguments = CLIENT.captured(text).next().unwrap_or_default();
                let constants = CONSTANT.captured(arguments).filter_map(|it| behind(before, it));
                READ.captured(arguments).chain(constants).collect()
            }
        };
        // Asked last, since it reads all that stands before.
        names.into_iter().filter(move |_| !is_commented_out(before))
    });
    names.collect()
}

/// Those in one list with `name`, or given to the same helper.
pub fn checked_with<'a>(sources: &[&'a str], name: &str) -> Vec<&'a str> {
    let lines = sources.iter().flat_map(|it| it.lines()).filter(|it| !is_comment(it));
    let calls = lines.flat_map(|it| CALL.regex().captures_iter(it));
    let calls: Vec<(&str, &str)> =
        calls.filter_map(|it| Some((it.get(1)?.as_str(), it.get(2)?.as_str()))).collect();
    let helper = calls.iter().find(|it| it.1 == name).map(|it| it.0);
    let helped = calls.iter().filter(|it| Some(it.0) == helper).map(|it| it.1);
    let lists = sources.iter().flat_map(|it| LIST.captured(it));
    let listed = lists.filter(|list| variables_in(list).any(|it| it == name)).take(1);
    helped.chain(listed.flat_map(variables_in)).filter(|it| !SYSTEM.matches(it)).collect()
}

/// The line of the check that ends with this error, and the variables that it finds empty.
pub fn guard_of<'a>(source: &'a str, error: &str) -> Option<(usize, Vec<&'a str>)> {
    let ending = ENDING.regex().captures_iter(source).find(|found| {
        let message = found.iter().skip(1).flatten().next().map_or("", |it| it.as_str().trim());
        message.len() >= SHORTEST_MESSAGE && error.contains(message)
    })?;
    let before = &source[..ending.get(0)?.start()];
    let conditions: Vec<_> = CONDITION.regex().captures_iter(before).collect();
    conditions.iter().rev().take(CHECKS_AROUND).find_map(|found| {
        let condition = found.get(1).filter(|it| is_inside(&before[it.end() + 1..]))?;
        let above = &source[..condition.start()];
        let names = checked_in(above, condition.as_str());
        (!names.is_empty()).then(|| (above.matches('\n').count() + 1, names))
    })
}

/// Whether what follows this text is still under the condition that it starts after.
fn is_inside(body: &str) -> bool {
    let depths = body.chars().scan(0, |depth, it| {
        *depth += i32::from(it == '{') - i32::from(it == '}');
        Some(*depth)
    });
    depths.zip(body.chars()).all(|(depth, it)| depth > 0 || it.is_whitespace())
}

/// Those without which some check of the file ends with an error.
pub fn demanded(source: &str) -> impl Iterator<Item = &str> {
    let conditions = GUARD.regex().captures_iter(source).filter_map(|it| it.get(1));
    let conditions = conditions.filter(|it| !is_commented_out(&source[..it.start()]));
    conditions.flat_map(|it| checked_in(&source[..it.start()], it.as_str()))
}

fn checked_in<'a>(before: &'a str, condition: &'a str) -> Vec<&'a str> {
    let behind = NEGATED.captured(condition).filter_map(|it| behind(before, it));
    let direct = condition.split('!').skip(1).filter(|it| !it.starts_with('='));
    let direct = direct.filter_map(|it| READ.captured(it.split(' ').next()?).next());
    direct.chain(behind).filter(|it| !SYSTEM.matches(it)).collect()
}

/// Of several variables that a constant may come from, the first is the one to set.
fn behind<'a>(before: &'a str, constant: &str) -> Option<&'a str> {
    let mut values =
        ["=", " ="].iter().filter_map(|it| before.rsplit_once(&format!(" {constant}{it}")));
    let unpacked = || UNPACKED.captured(before).flat_map(variables_in).find(|it| *it == constant);
    match values.next() {
        Some((_, value)) => READ.captured(value.split([';', '=']).next()?).next(),
        None => unpacked(),
    }
}

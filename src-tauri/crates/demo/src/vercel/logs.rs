//! Build logs, the runtime log stream and the history of requests.

use serde_json::{Value, json};

use super::{
    caller::Caller,
    model::{Deployment, Line, RuntimeRow},
};
use crate::{
    Request,
    exchange::{Answer, Reply, merged},
    world::{World, iso, now},
};

const DEFAULT_EVENTS: i64 = 100;
const TRAFFIC_INTERVAL_MS: i64 = 1000;
const ROWS_PER_PAGE: usize = 50;

/// Flat events with `builds=1` or under `/now`, as the CLI reads them; else with a `payload`.
pub(super) fn events(deployment: &Deployment, request: &Request) -> Answer {
    let flat = request.flag("builds") || request.path.contains("/now/");
    let since = request.number("since").unwrap_or(i64::MIN);
    let until = request.number("until").unwrap_or(i64::MAX);
    let select = move |deployment: &Deployment, skip: usize| -> Vec<Value> {
        let lines = deployment.log.iter().enumerate().skip(skip);
        let lines = lines.filter(|(_, line)| (since..=until).contains(&line.at));
        lines.map(|(serial, line)| event(&deployment.id, serial, line, flat)).collect()
    };
    if request.flag("follow") {
        let (id, mut sent) = (deployment.id.clone(), 0);
        return Ok(Reply::stream(Box::new(move |world| {
            let deployment = world.deployment(&id)?;
            Some(lines(&select(deployment, std::mem::replace(&mut sent, deployment.log.len()))))
        })));
    }
    let mut events = select(deployment, 0);
    if request.query("direction").as_deref() == Some("backward") {
        events.reverse();
    }
    let as_lines = request.query("format").as_deref() == Some("lines");
    let limit = request.number("limit").unwrap_or(if as_lines { -1 } else { DEFAULT_EVENTS });
    events.truncate(usize::try_from(limit).unwrap_or(usize::MAX));
    if as_lines {
        return Ok(Reply::bytes("application/stream+json", lines(&events)));
    }
    Reply::ok(&Value::Array(events))
}

/// No history: one of the deployment's usual requests each second, and whatever is appended.
pub(super) fn runtime(deployment: &Deployment) -> Reply {
    let id = deployment.id.clone();
    let mut usual = deployment.runtime.clone().into_iter().rev().cycle();
    let (mut seen, mut due) = (deployment.runtime.len(), now());
    Reply::stream(Box::new(move |world| {
        let deployment = world.deployment(&id)?;
        let mut rows: Vec<RuntimeRow> = deployment.runtime.iter().skip(seen).cloned().collect();
        seen = deployment.runtime.len();
        if due <= now() {
            due = now() + TRAFFIC_INTERVAL_MS;
            rows.extend(usual.next().map(|row| RuntimeRow { at: now(), ..row }));
        }
        Some(lines(&rows.iter().map(|row| streamed(deployment, row)).collect::<Vec<_>>()))
    }))
}

pub(super) fn requests(world: &World, caller: &Caller<'_>) -> Answer {
    let request = caller.request;
    let project = caller.project(world, &request.query("projectId").unwrap_or_default())?;
    let period =
        request.number("startDate").unwrap_or(0)..=request.number("endDate").unwrap_or(i64::MAX);
    let search = request.query("search").unwrap_or_default();
    let mut rows: Vec<(&Deployment, &RuntimeRow)> = world
        .deployments
        .iter()
        .filter(|held| held.name == world.projects[project].name)
        .filter(|held| request.admits("deploymentId", &held.id))
        .filter(|held| request.admits("environment", held.environment()))
        .flat_map(|held| held.runtime.iter().map(move |row| (held, row)))
        .filter(|(_, row)| period.contains(&row.at) && row.message.contains(&search))
        .filter(|(_, row)| request.admits("level", level(row)))
        .filter(|(_, row)| {
            request.admits("statusCode", &row.status.to_string())
                || request.admits("statusCode", &format!("{}xx", row.status / 100))
        })
        .collect();
    rows.sort_by_key(|(_, row)| -row.at);
    let page = usize::try_from(request.number("page").unwrap_or(0)).unwrap_or(0);
    let mut pages = rows.chunks(ROWS_PER_PAGE).skip(page);
    let rows: Value =
        pages.next().into_iter().flatten().map(|(held, row)| recorded(held, row)).collect();
    Reply::ok(&json!({ "rows": rows, "hasMoreRows": pages.next().is_some() }))
}

fn event(deployment: &str, serial: usize, line: &Line, flat: bool) -> Value {
    let failed = line.text.contains("Error") || line.text.starts_with("npm error");
    let head = json!({ "type": if failed { "stderr" } else { "stdout" }, "created": line.at });
    let payload = json!({
        "deploymentId": deployment, "id": format!("{}{serial:06}", line.at), "date": line.at,
        "serial": format!("{serial:06}"), "text": line.text,
        "info": { "type": "build", "name": deployment.replace("dpl_", "bld_"), "entrypoint": "." },
    });
    merged(head, if flat { payload } else { json!({ "payload": payload }) })
}

fn streamed(deployment: &Deployment, row: &RuntimeRow) -> Value {
    json!({
        "rowId": row.at.to_string(), "timestampInMs": row.at, "level": level(row),
        "message": row.message, "messageTruncated": false, "source": "serverless",
        "domain": deployment.url, "requestMethod": "GET", "requestPath": row.path,
        "responseStatusCode": row.status,
    })
}

fn recorded(deployment: &Deployment, row: &RuntimeRow) -> Value {
    json!({
        "requestId": format!("iad1-{}", row.at), "timestamp": iso(row.at),
        "deploymentId": deployment.id, "environment": deployment.environment(),
        "branch": deployment.meta_value("githubCommitRef"), "domain": deployment.url,
        "requestMethod": "GET", "requestPath": row.path, "statusCode": row.status,
        "events": [{ "source": "serverless" }],
        "logs": [{ "level": level(row), "message": row.message, "messageTruncated": false }],
    })
}

fn level(row: &RuntimeRow) -> &'static str {
    if row.status >= 500 { "error" } else { "info" }
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| value.to_string() + "\n").collect()
}

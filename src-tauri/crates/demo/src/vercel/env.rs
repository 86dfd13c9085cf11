//! A project's environment variables.

use serde_json::{Value, json};

use super::{
    bad_request,
    caller::Caller,
    error,
    model::{Project, Variable},
    not_found,
};
use crate::{
    exchange::{Answer, Reply, strings},
    fixture::USER_ID,
    world::{World, now},
};

const TARGETS: [&str; 3] = ["production", "preview", "development"];

pub(super) fn list(project: &Project) -> Answer {
    let variables: Value = project.variables.iter().map(shape).collect();
    Reply::ok(&json!({ "envs": variables, "hiddenProductionEnvCount": 0 }))
}

pub(super) fn create(world: &mut World, caller: &Caller<'_>, project: usize) -> Answer {
    let body = caller.request.json();
    let mut variables = Vec::new();
    for item in body.as_array().map_or(std::slice::from_ref(&body), Vec::as_slice) {
        if ["key", "value", "type"].iter().any(|key| !item[key].is_string()) {
            return Err(bad_request("Invalid request: `key`, `value` and `type` are required."));
        }
        let variable = edited(world.new_variable("", "", Vec::new()), item)?;
        caller.may_change(variable.applies_to("production"))?;
        let taken =
            |target: &String| world.projects[project].variable(&variable.key, target).is_some();
        if !caller.request.flag("upsert") && variable.targets.iter().any(taken) {
            let message = format!("A variable with the name `{}` already exists.", variable.key);
            return Err(error(400, "ENV_CONFLICT", &message));
        }
        variables.push(variable);
    }
    let mut created: Value = variables
        .into_iter()
        .map(|variable| upsert(&mut world.projects[project], variable))
        .collect();
    if !body.is_array() {
        created = created[0].take();
    }
    Ok(Reply::json(201, &json!({ "created": created, "failed": [] })))
}

/// Reads, edits or deletes one variable.
pub(super) fn one(project: &mut Project, caller: &Caller<'_>, id: &str) -> Answer {
    let index = project.variables.iter().position(|held| held.id == id);
    let index = index.ok_or_else(|| not_found("The environment variable"))?;
    let variable = &mut project.variables[index];
    let production = variable.applies_to("production");
    match caller.request.verb() {
        "GET" => Reply::ok(&shape(variable)),
        "PATCH" => {
            let changed = edited(variable.clone(), &caller.request.json())?;
            caller.may_change(production || changed.applies_to("production"))?;
            *variable = changed;
            Reply::ok(&shape(variable))
        }
        "DELETE" => {
            caller.may_change(production)?;
            Reply::ok(&shape(&project.variables.remove(index)))
        }
        _ => Err(not_found("The requested API endpoint")),
    }
}

/// Takes the variable's targets over from others of its name, and returns it as stored.
pub(super) fn upsert(project: &mut Project, mut variable: Variable) -> Value {
    for held in project.variables.iter_mut().filter(|held| held.key == variable.key) {
        held.targets.retain(|target| !variable.targets.contains(target));
        if held.targets.is_empty() {
            (variable.id, variable.created) = (held.id.clone(), held.created);
        }
    }
    project.variables.retain(|held| !held.targets.is_empty());
    let stored = shape(&variable);
    project.variables.push(variable);
    stored
}

pub(super) fn shape(variable: &Variable) -> Value {
    let value = if variable.kind == "sensitive" { "" } else { &variable.value };
    json!({
        "id": variable.id, "key": variable.key, "value": value, "type": variable.kind,
        "target": variable.targets, "comment": variable.comment, "securityIssues": [],
        "createdAt": variable.created, "updatedAt": variable.updated, "createdBy": USER_ID,
    })
}

fn edited(mut variable: Variable, body: &Value) -> Answer<Variable> {
    let fields = [
        ("key", &mut variable.key),
        ("value", &mut variable.value),
        ("type", &mut variable.kind),
        ("comment", &mut variable.comment),
    ];
    for (name, field) in fields {
        if let Some(text) = body[name].as_str() {
            text.clone_into(field);
        }
    }
    if let Some(targets) = body.get("target") {
        variable.targets = strings(targets);
    }
    variable.updated = now();
    let known = |target: &String| TARGETS.contains(&target.as_str());
    if variable.targets.is_empty() || !variable.targets.iter().all(known) {
        return Err(bad_request(
            "Invalid request: `target` lists production, preview or development.",
        ));
    }
    if variable.kind == "sensitive" && variable.applies_to("development") {
        return Err(bad_request("A sensitive variable cannot target development."));
    }
    Ok(variable)
}

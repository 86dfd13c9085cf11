//! `decide` against a model that knows each call's meaning from a table, and parses nothing.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::*;
use crate::plan::StepState;

const DEPLOYMENT: &str = "read-write:deployment";
const PROJECT: &str = "read-write:project";
const CACHE: &str = "read-write:edge-cache";

/// A call with `@` for a project's name, the scope it needs, and whether one project can hold it.
const CALLS: [(&str, &str, bool); 9] = [
    ("GET /v9/projects/@?", "read:project", true),
    ("DELETE /v13/deployments/dpl_@?", DEPLOYMENT, true),
    ("PATCH /v12/deployments/@.app/cancel?", DEPLOYMENT, true),
    ("POST /v1/projects/prj_@/rollback/dpl_@?", DEPLOYMENT, true),
    (r#"POST /v13/deployments? {"deploymentId":"dpl_@","name":"@"}"#, DEPLOYMENT, true),
    (r#"POST /v2/deployments/dpl_@/aliases? {"alias":"a.app"}"#, DEPLOYMENT, false),
    ("POST /v1/projects/@/pause?", PROJECT, true),
    ("POST /v1/edge-cache/invalidate-by-tags?projectIdOrName=@&", CACHE, true),
    ("POST /v1/projects/@/token?", "never", true),
];

#[derive(Clone, Debug)]
struct ModelStep {
    target: &'static str,
    scopes: Vec<&'static str>,
    is_action: bool,
    state: StepState,
}

#[derive(Clone, Debug)]
struct Situation {
    steps: Vec<ModelStep>,
    state: PlanState,
    has_plan: bool,
    in_time: bool,
    same_account: bool,
    paused: bool,
    retired: Vec<&'static str>,
}

impl Situation {
    fn allows(&self, scope: &str, fits_project: bool, project: &str, our_team: bool) -> bool {
        let active = self.state == PlanState::Active && self.in_time;
        if self.paused || (self.has_plan && !active) || !our_team || self.retired.contains(&scope) {
            return false;
        }
        if scope.starts_with("read:") {
            return true;
        }
        let open =
            |step: &&ModelStep| matches!(step.state, StepState::Waiting | StepState::Running);
        let Some(step) = self.steps.iter().find(open) else { return false };
        let on_target = match step.target {
            "vercel:acme" => project != "theirs",
            target => fits_project && target == format!("vercel:acme/{project}"),
        };
        self.has_plan
            && self.same_account
            && !step.is_action
            && step.scopes.contains(&scope)
            && on_target
    }

    fn caller(&self) -> Caller {
        let steps = self.steps.iter().map(|step| match step.is_action {
            true => json!({"title": "s", "target": "vercel:acme/shop",
                           "action": {"type": "rollback", "deployment": "dpl_shop"}}),
            false => json!({"title": "s", "target": step.target, "scopes": step.scopes}),
        });
        let mut caller = Caller::with_steps(Provider::Vercel, steps.collect());
        let mut plan = caller.plan.take().unwrap();
        plan.steps.iter_mut().zip(&self.steps).for_each(|(step, model)| step.state = model.state);
        plan.state = self.state;
        plan.expires_at = plan.expires_at.filter(|_| self.in_time).or(Some(now()));
        if !self.same_account {
            caller.account.id = AccountId("a later login".into());
        }
        let retired = self.retired.iter().map(|name| Scope::new(name)).collect();
        Caller { plan: self.has_plan.then_some(plan), paused: self.paused, retired, ..caller }
    }
}

fn situations() -> impl Strategy<Value = Situation> {
    let usually = || proptest::bool::weighted(0.9);
    let step = (
        select(vec!["vercel:acme", "vercel:acme/shop", "vercel:acme/blog"]),
        subsequence(vec![DEPLOYMENT, PROJECT, CACHE], 0..=3),
        usually(),
        select(vec![StepState::Waiting, StepState::Running, StepState::Done, StepState::Skipped]),
    );
    let step = step.prop_map(|(target, scopes, by_agent, state)| ModelStep {
        target,
        scopes,
        is_action: !by_agent,
        state,
    });
    let state = prop_oneof![5 => Just(PlanState::Active), 1 => select(PlanState::ALL.to_vec())];
    let retired =
        prop_oneof![4 => Just(vec![]), 1 => subsequence(vec![DEPLOYMENT, PROJECT, CACHE], 1)];
    (
        proptest::collection::vec(step, 1..4),
        state,
        retired,
        [usually(), usually(), usually(), usually()],
    )
        .prop_map(|(steps, state, retired, [has_plan, in_time, same_account, running])| {
            Situation { steps, state, has_plan, in_time, same_account, paused: !running, retired }
        })
}

proptest! {
    #[test]
    fn decide_agrees_with_the_reference_model(situation in situations()) {
        let caller = situation.caller();
        for (template, scope, fits_project) in CALLS {
            for project in ["shop", "blog", "theirs"] {
                for (team, ours) in [("", true), ("slug=ACME", true), ("teamId=team_globex", false)] {
                    let query = if template.contains('&') { '&' } else { '?' };
                    let call = template.replace('@', project).replacen(query, &format!("{query}{team}"), 1);
                    let outcome = caller.decide(&call);
                    let expected = situation.allows(scope, fits_project, project, ours);
                    prop_assert_eq!(outcome.is_ok(), expected, "{}: {:?}", call, outcome);
                }
            }
        }
    }
}

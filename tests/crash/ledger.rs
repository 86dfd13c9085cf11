//! What the app acknowledged before it died, held against what it says afterwards.

use std::collections::{BTreeMap, HashSet};

use countersign_policy::plan::WriteOutcome;
use countersign_policy::{Plan, PlanId};
use countersign_protocol::audit::{AuditRecord, AuditVerdict, Kind};
use countersign_protocol::listing::{PlanPage, PlanQuery};
use countersign_protocol::{Client, Request};
use parking_lot::Mutex;

use crate::support::Desktop;

#[derive(Default)]
pub struct Ledger {
    plans: Mutex<BTreeMap<PlanId, Known>>,
    /// Plans that were live after the last restart.
    left_over: Mutex<Vec<PlanId>>,
}

struct Known {
    plan: Plan,
    /// The agent's writes that were answered with a success.
    landed: usize,
    /// Whether it has been checked since it ended.
    closed: bool,
}

impl Ledger {
    pub fn acknowledged(&self, plan: &Plan) {
        let mut plans = self.plans.lock();
        let new = || Known { plan: plan.clone(), landed: 0, closed: false };
        let known = plans.entry(plan.id.clone()).or_insert_with(new);
        assert!(plan.revision >= known.plan.revision, "{plan:#?} after {:#?}", known.plan);
        known.plan = plan.clone();
    }

    pub fn landed(&self, plan: &PlanId) {
        self.plans.lock().get_mut(plan).unwrap().landed += 1;
    }

    pub fn take_left_over(&self) -> Option<PlanId> {
        self.left_over.lock().pop()
    }

    pub fn has_each_kind(&self, desktop: &Desktop) -> bool {
        self.plans.lock().values().any(|known| known.landed > 0)
            && !desktop.providers.created_deployments().is_empty()
    }

    /// Checks the plans that could have changed, or `all` of them.
    pub async fn check(&self, desktop: &Desktop, all: bool) {
        let mut socket = Client::connect(&desktop.home().socket()).await.unwrap();
        // The app may have stored a plan and died before it answered.
        let newest: PlanPage = socket.ask(&Request::List(PlanQuery::default())).await.unwrap();
        let mut ids: HashSet<PlanId> = newest.plans.into_iter().map(|plan| plan.id).collect();
        ids.retain(|id| !self.plans.lock().contains_key(id));
        ids.extend(
            self.plans.lock().iter().filter(|(_, it)| all || !it.closed).map(|it| it.0.clone()),
        );

        // Read before the plans are, so each of these writes must have its record already.
        let writes = desktop.providers.writes();
        let distinct: HashSet<_> = writes.iter().map(|write| (&write.path, &write.body)).collect();
        assert_eq!(distinct.len(), writes.len(), "a write was sent twice");
        self.left_over.lock().clear();
        for id in ids {
            let plan: Plan = socket.ask(&Request::Show { plan: id.clone() }).await.unwrap();
            let timeline = Request::AuditPage { plan: Some(id.clone()), after: 0 };
            let records: Vec<AuditRecord> = socket.ask(&timeline).await.unwrap();
            let seen = writes.iter().filter(|write| write.body.contains(id.as_str()));
            let deployed = seen.clone().filter(|write| write.path.contains("/deployments")).count();
            assert!(deployed <= 1, "{id} was redeployed twice");
            let recorded = records.iter().filter(|it| it.entry.kind == Kind::Write).count();
            assert!(seen.count() <= recorded, "a write of {id} has no record");
            self.compare(&plan, &records);
        }
        let plans = self.plans.lock().keys().map(ToString::to_string).collect::<HashSet<_>>();
        let owner = |body: &str| Some(body[body.find("plan_")?..][..17].to_owned());
        assert!(
            writes.iter().all(|it| plans.contains(&owner(&it.body).unwrap())),
            "a write has no plan"
        );
        let verdict: AuditVerdict = socket.ask(&Request::AuditVerify).await.unwrap();
        assert!(verdict.intact, "{verdict:?}");
    }

    pub fn totals(&self, desktop: &Desktop) -> String {
        let mut states = BTreeMap::new();
        for known in self.plans.lock().values() {
            *states.entry(known.plan.state.as_str()).or_insert(0) += 1;
        }
        let plans = self.plans.lock();
        let writes = plans.values().flat_map(|it| &it.plan.steps).flat_map(|step| &step.writes);
        let doubtful = writes.filter(|write| write.outcome.is_uncertain()).count();
        let sent = desktop.providers.writes().len();
        format!("{} plans {states:?}, {sent} writes, {doubtful} left unknown", plans.len())
    }

    fn compare(&self, now: &Plan, records: &[AuditRecord]) {
        if let Some(Known { plan: before, landed, .. }) = self.plans.lock().get(&now.id) {
            let story = format!("before: {before:#?}\nafter: {now:#?}");
            assert_eq!(before.title, now.title);
            assert!(
                before.state.is_live() || before.state == now.state,
                "an ending was undone\n{story}"
            );
            let approved = records.iter().any(|record| record.entry.kind == Kind::Approved);
            assert!(before.approved_by.is_none() || approved, "an approval was lost\n{story}");
            let mut steps = before.steps.iter().zip(&now.steps);
            assert!(
                steps.all(|(old, new)| old.state.is_open() || old.state == new.state),
                "{story}"
            );
            let agents =
                now.steps.iter().filter(|step| step.action.is_none()).flat_map(|it| &it.writes);
            assert!(
                agents.filter(|it| it.outcome == WriteOutcome::Landed).count() >= *landed,
                "{story}"
            );
        }
        assert!(
            records.iter().all(|it| it.entry.kind != Kind::Tampered),
            "a crash is no tampering: {now:#?}"
        );
        self.acknowledged(now);
        if now.state.is_live() {
            self.left_over.lock().push(now.id.clone());
        }
        self.plans.lock().get_mut(&now.id).unwrap().closed = now.current_step().is_none();
    }
}

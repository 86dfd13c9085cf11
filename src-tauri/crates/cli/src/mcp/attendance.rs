//! Telling the app that this chat is still there. The connections close when it does.

use std::collections::HashMap;
use std::time::Duration;

use countersign_policy::{Code, Error, Plan, PlanId};
use countersign_protocol::request::Until;
use countersign_protocol::{Client, Home, Request};
use tokio::sync::Mutex;
use tokio::task::JoinHandle;

use crate::connect;

/// How often to look for an app that has gone away.
const RETURN_PAUSE: Duration = Duration::from_secs(1);

/// One connection for each live plan that this chat has worked on.
#[derive(Default)]
pub struct Attendance {
    plans: Mutex<HashMap<PlanId, JoinHandle<()>>>,
}

impl Attendance {
    /// Returns once the app knows, or has been found absent.
    pub async fn attend(&self, plan: &PlanId) {
        let mut plans = self.plans.lock().await;
        plans.retain(|_, task| !task.is_finished());
        if !plans.contains_key(plan) {
            plans.insert(plan.clone(), tokio::spawn(stay(plan.clone(), arrive(plan).await)));
        }
    }
}

async fn arrive(plan: &PlanId) -> Result<Client, Error> {
    let mut app = connect::running(&Home::from_env()?).await?;
    app.ask::<()>(&Request::Attend { plan: plan.clone() }).await?;
    Ok(app)
}

/// Until the plan ends, across restarts of the app.
async fn stay(plan: PlanId, mut arrival: Result<Client, Error>) {
    let until_ended = Request::Wait { plan: plan.clone(), until: Until::Ended, timeout_ms: None };
    loop {
        let outcome = async { arrival?.ask::<Plan>(&until_ended).await }.await;
        if !outcome.is_err_and(|error| error.code == Code::AppUnavailable) {
            return;
        }
        tokio::time::sleep(RETURN_PAUSE).await;
        arrival = arrive(&plan).await;
    }
}

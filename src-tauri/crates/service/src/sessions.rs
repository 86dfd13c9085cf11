//! One `countersign run`: its passes, its plans, and the socket that its sandbox speaks on.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use countersign_platform::sandbox::is_apart;
use countersign_policy::plan::Sandbox;
use countersign_policy::{Code, Error, Plan, PlanId, mask, text};
use countersign_protocol::audit::{Entry, Kind};
use countersign_protocol::{hosts, request};
use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::traits::StreamCommon;
use interprocess::local_socket::traits::tokio::Listener as _;
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::{Core, agent, passes, plans, random};

/// How many connections one sandbox may hold open. More wait their turn.
const CONNECTION_LIMIT: usize = 64;
/// How many different refused hosts one sandbox may put in the records.
const REFUSED_LIMIT: usize = 100;
const HOST_LIMIT: usize = 260;

pub(crate) struct Session {
    pub sandbox: Option<Sandbox>,
    pub ended: CancellationToken,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    plans: BTreeSet<PlanId>,
    refused: Vec<String>,
}

/// Starts a session, with a pass for each account.
pub(crate) async fn open(
    core: &Arc<Core>,
    plan: Option<PlanId>,
    sandbox: Option<Sandbox>,
) -> Result<(Arc<Session>, request::Session), Error> {
    let mut accounts = core.accounts.all();
    if let Some(id) = &plan {
        let plan = plans::require_active(core, id).await?;
        // A tool takes one token for a provider, so the account that the plan needs next is first.
        accounts.sort_by_key(|account| steps_before_use(&plan, &account.id));
    }
    let allowed_hosts = core.settings().allowed_hosts.clone();
    let session = Arc::new(Session {
        sandbox: sandbox.map(|it| with_hosts(it, &allowed_hosts)).transpose()?,
        ended: CancellationToken::new(),
        state: Mutex::new(State { plans: plan.iter().cloned().collect(), refused: Vec::new() }),
    });
    let passes =
        accounts.into_iter().map(|it| passes::issue(core, it, plan.clone(), Some(&session)));
    let passes = passes.collect::<Result<_, _>>()?;
    let mut socket = None;
    if session.sandbox.is_some() {
        let path = socket.insert(core.home.socket_named(&format!("run-{}", random::hex(8)?)));
        let listener = agent::listen(path).map_err(|error| {
            let message = format!("the sandbox's socket could not be made: {error}");
            Error::new(Code::Failed, message, "Check `countersign status`.")
        })?;
        let accepting = accept(core.clone(), listener, session.clone());
        spawn_for(core, &session, accepting);
    }
    let gateway_url = core.gateway_url.clone();
    Ok((session, request::Session { passes, gateway_url, socket, allowed_hosts }))
}

/// Records a host once, in the timeline of each of the session's live plans.
pub(crate) fn refused_host(core: &Core, session: &Session, host: &str) {
    let host = mask::text(&text::line(&text::clip(host, HOST_LIMIT))).into_owned();
    let mut state = session.state.lock();
    if state.refused.len() >= REFUSED_LIMIT || state.refused.contains(&host) {
        return;
    }
    let live: Vec<_> = state.plans.iter().filter(|id| core.plans.live(id).is_some()).collect();
    if live.is_empty() {
        core.journal.note(refusal(None, &host));
    }
    for plan in live {
        core.journal.note(refusal(Some(plan), &host));
    }
    state.refused.push(host);
}

impl Session {
    pub fn may_use(&self, plan: &PlanId) -> bool {
        self.state.lock().plans.contains(plan)
    }

    pub fn plans(&self) -> Vec<PlanId> {
        self.state.lock().plans.iter().cloned().collect()
    }

    /// Makes a plan the session's own. Whoever reviews it sees the hosts refused so far.
    pub fn adopt(&self, core: &Core, plan: PlanId) {
        let mut state = self.state.lock();
        if state.plans.insert(plan.clone()) {
            for host in &state.refused {
                core.journal.note(refusal(Some(&plan), host));
            }
        }
    }
}

fn steps_before_use(plan: &Plan, account: &countersign_policy::AccountId) -> usize {
    let open = plan.steps.iter().filter(|step| step.state.is_open());
    open.take_while(|step| step.resolved.as_ref().is_none_or(|it| &it.account != account)).count()
}

/// The sandbox as the review will show it: with all the hosts that it can reach.
fn with_hosts(sandbox: Sandbox, from_settings: &[String]) -> Result<Sandbox, Error> {
    if !Path::new(&sandbox.folder).is_absolute() || sandbox.folder.contains(text::is_hidden) {
        let message = format!("{} cannot be a sandbox's folder", text::quote(&sandbox.folder));
        return Err(Error::bad_input(message, "Use a folder with a plain name."));
    }
    let entries = sandbox.allowed_hosts.iter().chain(from_settings).map(|it| hosts::check(it));
    let allowed_hosts = Vec::from_iter(entries.collect::<Result<BTreeSet<_>, _>>()?);
    hosts::AllowList::new(&allowed_hosts, &[])?;
    Ok(Sandbox { allowed_hosts, ..sandbox })
}

async fn accept(core: Arc<Core>, listener: Listener, session: Arc<Session>) {
    let room = Arc::new(Semaphore::new(CONNECTION_LIMIT));
    while let Ok(place) = room.clone().acquire_owned().await {
        match listener.accept().await {
            Ok(stream) if is_confined(&stream) => {
                let serving = agent::serve(core.clone(), stream, Some(session.clone()));
                spawn_for(&core, &session, async move {
                    serving.await;
                    drop(place);
                });
            }
            Ok(_) => {}
            Err(_) => tokio::time::sleep(agent::ACCEPT_RETRY).await,
        }
    }
}

/// The kernel's word on who is calling. A process outside gains no "sandboxed" by using the socket.
fn is_confined(stream: &Stream) -> bool {
    let process = stream.peer_creds().ok().and_then(|peer| peer.pid());
    process.and_then(|id| i64::from(id).try_into().ok()).is_some_and(is_apart)
}

fn spawn_for(core: &Core, session: &Session, task: impl Future<Output = ()> + Send + 'static) {
    let task = session.ended.clone().run_until_cancelled_owned(task);
    core.spawn(async move {
        task.await;
    });
}

fn refusal(plan: Option<&PlanId>, host: &str) -> Entry {
    Entry { plan: plan.cloned(), ..Entry::of(Kind::HostRefused).by("agent").saying(host) }
}

//! The app's state, and what agents may do with it.

use std::sync::Arc;

use countersign_policy::registry::{Registry, ScopeEntry};
use countersign_policy::{Account, Code, Error, PlanState, Provider};
use countersign_protocol::bypass;
use countersign_protocol::status::{Access, Health, ScopeInfo, Status};

use crate::{Core, accounts};

/// From memory, with the keyring's health as last seen.
pub(crate) fn status(core: &Core) -> Status {
    let live = core.plans.all_live();
    let count = |state| live.iter().filter(|plan| plan.state == state).count();
    let storage = match core.journal.failure() {
        Some(error) => Health { ok: false, detail: error.message },
        None => Health { ok: true, detail: core.home.database().display().to_string() },
    };
    let window = match require_display(core) {
        Ok(()) => Health { ok: true, detail: "Opens with `countersign open`.".to_owned() },
        Err(error) => Health { ok: false, detail: format!("{}. {}", error.message, error.next) },
    };
    Status {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        pid: std::process::id(),
        demo: core.demo,
        paused: core.is_paused(),
        gateway_url: core.gateway_url.clone(),
        accounts: all_accounts(core),
        keyring: core.vault.health(),
        notifications: core.notifications.lock().clone(),
        window,
        storage,
        pending: count(PlanState::Pending),
        active: count(PlanState::Active),
        bypasses: bypass::find(),
    }
}

/// An MCP client that hides the desktop from its servers can have started the app without one.
pub(crate) fn require_display(core: &Core) -> Result<(), Error> {
    if core.has_display {
        return Ok(());
    }
    let next = format!(
        "End process {}, then run `countersign open` in a terminal on your desktop.",
        std::process::id()
    );
    Err(Error::new(Code::Failed, "Countersign started with no display, so it has no window", next))
}

pub(crate) async fn access(core: &Arc<Core>) -> Access {
    let paused = core.is_paused();
    let (targets, ()) = tokio::join!(
        async { if paused { Vec::new() } else { accounts::baseline_targets(core).await } },
        accounts::refresh_scopes(core),
    );
    let accounts = all_accounts(core);
    let mut scopes = Vec::new();
    for provider in Provider::ALL {
        let signed_in = accounts.iter().filter(|account| account.provider == provider);
        let retired: Vec<_> = signed_in.map(|account| core.accounts.retired(&account.id)).collect();
        let current = Registry::get().scopes(provider).filter(|entry| {
            retired.is_empty() || retired.iter().any(|retired| !retired.contains(&entry.scope))
        });
        scopes.extend(current.map(|entry| scope_info(provider, entry)));
    }
    Access { accounts, targets, scopes, paused }
}

pub(crate) fn scope_info(provider: Provider, entry: &ScopeEntry) -> ScopeInfo {
    ScopeInfo {
        provider,
        scope: entry.scope.clone(),
        sentence: entry.sentence.clone(),
        risk: entry.risk,
        baseline: entry.scope.is_baseline(),
    }
}

fn all_accounts(core: &Core) -> Vec<Account> {
    core.accounts.all().iter().map(|account| Account::clone(account)).collect()
}

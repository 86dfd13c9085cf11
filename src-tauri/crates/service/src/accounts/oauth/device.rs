//! The device flow: the person types a short code at the provider while the app polls.

use std::sync::Arc;
use std::time::Duration;

use countersign_policy::{Error, text};
use countersign_protocol::login::LoginProgress;
use oauth2::{DeviceAuthorizationUrl, StandardDeviceAuthorizationResponse};
use tokio::sync::mpsc;
use tokio::time::{Sleep, sleep};

use super::discovery::{self, Found};
use super::exchange::{self, Issued, Transport};
use crate::Core;

const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
const CODE_LIMIT: usize = 40;

pub(super) async fn authorize(
    core: &Arc<Core>,
    found: &Found,
    progress: &mpsc::UnboundedSender<LoginProgress>,
) -> Result<Issued, Error> {
    let start_url = DeviceAuthorizationUrl::from_url(found.start_url.clone());
    let client = exchange::client(&found.server).set_device_authorization_url(start_url);
    let transport = Transport::new(core);
    let start = client.exchange_device_code().add_scopes(found.scopes()).request_async(&transport);
    let started: StandardDeviceAuthorizationResponse =
        start.await.map_err(|it| exchange::explain(it, ""))?;
    let url = discovery::endpoint(core, &found.server.issuer, started.verification_uri())?;
    let code = text::line(&text::clip(started.user_code().secret(), CODE_LIMIT));
    drop(progress.send(LoginProgress::Device { url: url.into(), code }));

    let wait = started.expires_in().min(LONGEST_WAIT);
    let polling =
        client.exchange_device_access_token(&started).request_async(&transport, pause, Some(wait));
    let reply =
        polling.await.map_err(|it| exchange::explain(it, started.device_code().secret()))?;
    Ok(Issued::new(&reply, core.clock.now()))
}

fn pause(interval: Duration) -> Sleep {
    sleep(interval.max(SHORTEST_INTERVAL))
}

//! The one window. It is built when asked for and destroyed when closed, which frees the webview.

use std::sync::Arc;

use countersign_policy::PlanId;
use countersign_protocol::review::Event;
use parking_lot::Mutex;
use tauri::webview::NewWindowResponse;
use tauri::{AppHandle, Emitter, Manager, Url, WebviewUrl, WebviewWindowBuilder};
use tokio::sync::{broadcast, mpsc};

use crate::instance::{Instance, next_event};

const LABEL: &str = "main";
const EVENT: &str = "countersign";
/// Where Tauri serves the embedded page.
const PAGE: (&str, &str) =
    if cfg!(windows) { ("http", "tauri.localhost") } else { ("tauri", "localhost") };

/// Asks for the window, from any thread.
#[derive(Clone)]
pub struct Window {
    summonses: mpsc::UnboundedSender<Summons>,
    requested: Arc<Mutex<Option<PlanId>>>,
}

/// The requests for the window, and the events that its page follows.
pub struct Summonses {
    queue: mpsc::UnboundedReceiver<Summons>,
    events: broadcast::Receiver<Event>,
}

enum Summons {
    Show(Option<PlanId>),
    Raise(Option<PlanId>),
    Tell(Event),
}

impl Window {
    pub fn new(events: broadcast::Receiver<Event>) -> (Self, Summonses) {
        let (summonses, queue) = mpsc::unbounded_channel();
        (Self { summonses, requested: Arc::default() }, Summonses { queue, events })
    }

    /// Brings the window up, on this plan if one is given.
    pub fn show(&self, plan: Option<PlanId>) {
        // Nobody listens once the app is ending.
        self.summonses.send(Summons::Show(plan)).ok();
    }

    /// Like [`Self::show`], but a window that is open stays on what the person is reading.
    pub fn raise(&self, plan: Option<PlanId>) {
        self.summonses.send(Summons::Raise(plan)).ok();
    }

    /// The plan that the window was opened for. A page asks as it loads, too late for the event.
    pub fn take_requested(&self) -> Option<PlanId> {
        self.requested.lock().take()
    }
}

impl Summonses {
    /// One task builds every window: doing so from an event handler deadlocks on Windows.
    pub async fn answer(mut self, app: &AppHandle, instance: &Instance) {
        while let Some(summons) = self.next().await {
            if let Err(error) = answer(app, instance, summons) {
                tracing::error!("could not show the window: {error}");
            }
        }
    }

    /// Tells whoever asks why there is no window.
    pub async fn decline(mut self, instance: &Instance) {
        while let Some(summons) = self.next().await {
            if matches!(summons, Summons::Show(_)) {
                let pid = std::process::id();
                let advice =
                    format!("It started with no display. End process {pid}, then open it.");
                tracing::warn!("Countersign has no window. {advice}");
                instance.notices.remark("Countersign has no window", &advice).await;
            }
        }
    }

    async fn next(&mut self) -> Option<Summons> {
        tokio::select! {
            summons = self.queue.recv() => summons,
            event = next_event(&mut self.events) => event.map(|event| match event {
                Event::Open { id } => Summons::Show(id),
                event => Summons::Tell(event),
            }),
        }
    }
}

fn answer(app: &AppHandle, instance: &Instance, summons: Summons) -> tauri::Result<()> {
    let Some(window) = app.get_webview_window(LABEL) else {
        if let Summons::Show(plan) | Summons::Raise(plan) = summons {
            *instance.window.requested.lock() = plan;
            build(app, instance)?;
        }
        return Ok(());
    };
    match summons {
        Summons::Tell(event) => return window.emit(EVENT, event),
        Summons::Show(id) => {
            instance.window.requested.lock().clone_from(&id);
            window.emit(EVENT, Event::Open { id })?;
        }
        Summons::Raise(_) => {}
    }
    window.unminimize()?;
    window.set_focus()
}

fn build(app: &AppHandle, instance: &Instance) -> tauri::Result<()> {
    let window = WebviewWindowBuilder::new(app, LABEL, WebviewUrl::default())
        .title(if instance.demo { "Countersign (practice)" } else { "Countersign" })
        .inner_size(1280.0, 860.0)
        .min_inner_size(800.0, 560.0)
        .prevent_overflow()
        .center()
        .data_directory(instance.home.folder().join("webview"))
        .devtools(false)
        .zoom_hotkeys_enabled(false)
        .general_autofill_enabled(false)
        .on_navigation(is_own_page)
        .on_new_window(|_, _| NewWindowResponse::Deny)
        .build()?;
    window.set_focus()
}

fn is_own_page(url: &Url) -> bool {
    (url.scheme(), url.authority()) == PAGE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_goes_nowhere_but_its_own_page() {
        let (scheme, host) = PAGE;
        assert!(is_own_page(&format!("{scheme}://{host}/#/history").parse().unwrap()));
        for elsewhere in [
            "https://vercel.com/",
            "file:///etc/passwd",
            "data:text/html,hello",
            "http://localhost/",
            &format!("{scheme}://{host}.example.test/"),
            &format!("{scheme}://{host}:8080/"),
        ] {
            assert!(!is_own_page(&elsewhere.parse().unwrap()), "{elsewhere}");
        }
    }
}

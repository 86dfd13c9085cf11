//! Notifications on macOS and Windows.
//!
//! notify-rust can neither update nor withdraw one there, so an outdated notification stays until
//! it is dismissed. A click on it is still reported, and the app says why it has no effect.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use notify_rust::{Notification, NotificationResponse};
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::{Notice, NoticeId, Reaction, Shown};

/// The bundle's identifier, under which the installed app is known to the system.
const APP_ID: &str = "dev.countersign.desktop";

pub struct Notifier {
    reactions: UnboundedSender<Reaction>,
    count: AtomicU32,
}

impl Notifier {
    /// These systems take the icon from the installed app.
    pub async fn connect(_icon: &Path, reactions: UnboundedSender<Reaction>) -> io::Result<Self> {
        // Outside a bundle this fails, and the notifications carry another app's name.
        #[cfg(target_os = "macos")]
        notify_rust::set_application(APP_ID).ok();
        Ok(Self { reactions, count: AtomicU32::new(0) })
    }

    pub async fn has_buttons(&self) -> io::Result<bool> {
        Ok(true)
    }

    pub async fn show(&self, notice: &Notice, _replaces: Option<&NoticeId>) -> io::Result<Shown> {
        let id = NoticeId::new(APP_ID, self.count.fetch_add(1, Ordering::Relaxed));
        let (notification, reactions) = (describe(notice), self.reactions.clone());
        let (report, accepted) = oneshot::channel();
        let shown = Shown { id: id.clone(), has_buttons: true };
        // The wait for a response blocks for as long as the notification is up.
        std::thread::Builder::new().spawn(move || match notification.show() {
            Ok(handle) => {
                report.send(Ok(shown)).ok();
                let respond = |response: &NotificationResponse| {
                    reactions.send(reaction(id, response)).ok();
                };
                handle.wait_for_response(respond).ok();
            }
            Err(error) => {
                report.send(Err(io::Error::other(error.to_string()))).ok();
            }
        })?;
        accepted.await.map_err(io::Error::other)?
    }

    pub async fn withdraw(&self, _id: &NoticeId) {}
}

#[cfg(target_os = "macos")]
fn describe(notice: &Notice) -> Notification {
    notice.to_notification()
}

#[cfg(windows)]
fn describe(notice: &Notice) -> Notification {
    let mut notification = notice.to_notification();
    // A toast that times out stops reporting clicks; only a critical one stays.
    if notice.lasting {
        notification.urgency(notify_rust::Urgency::Critical);
    }
    notification
}

fn reaction(id: NoticeId, response: &NotificationResponse) -> Reaction {
    match response {
        NotificationResponse::Action(key) => Reaction::Pressed { id, key: key.clone() },
        NotificationResponse::Default => Reaction::Opened(id),
        NotificationResponse::Reply(_) | NotificationResponse::Closed(_) => Reaction::Closed(id),
    }
}

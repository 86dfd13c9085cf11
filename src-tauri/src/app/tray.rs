//! The tray: how many plans wait, Stop for each that runs, and the pause.

use std::panic::{AssertUnwindSafe, catch_unwind};

use countersign_policy::PlanId;
use countersign_policy::PlanState::{Active, Pending};
use countersign_policy::text::{clip, line};
use countersign_protocol::listing::PlanSummary;
use countersign_protocol::review::Event;
use countersign_service::Via;
use tauri::AppHandle;
use tauri::image::Image;
use tauri::menu::{CheckMenuItem, Menu, MenuItem, PredefinedMenuItem};
use tauri::tray::{TrayIcon, TrayIconBuilder};

use crate::instance::{Instance, next_event};
use crate::notices::sentence;

const LABEL_LIMIT: usize = 70;
const IDLE: &[u8] = include_bytes!("../../../icons/tray-idle.png");
const PENDING: &[u8] = include_bytes!("../../../icons/tray-pending.png");
const PAUSED: &[u8] = include_bytes!("../../../icons/tray-paused.png");

/// All that the tray shows. It is drawn again only when this changes.
#[derive(Default, PartialEq)]
struct View {
    pending: usize,
    running: Vec<(PlanId, String)>,
    paused: bool,
}

/// The app works without a tray, so a failure here is only logged.
pub fn start(app: &AppHandle, instance: &Instance) {
    let chooser = instance.clone();
    let builder = TrayIconBuilder::with_id(instance.home.keyring_service());
    let builder = builder.on_menu_event(move |_, event| {
        tauri::async_runtime::spawn(choose(chooser.clone(), event.id.0));
    });
    // On Linux the tray's library is loaded at this point, with a panic if it is not installed.
    let build = || builder.icon(Image::from_bytes(IDLE)?).build(app);
    match catch_unwind(AssertUnwindSafe(build)) {
        Ok(Ok(tray)) => drop(tauri::async_runtime::spawn(follow(tray, instance.clone()))),
        Ok(Err(error)) => tracing::warn!("there is no tray: {error}"),
        Err(_) => tracing::warn!("there is no tray: libayatana-appindicator3 is not installed"),
    }
}

async fn follow(tray: TrayIcon, instance: Instance) -> Option<()> {
    let (mut events, mut drawn) = (instance.person.events(), None);
    loop {
        let overview = instance.person.overview().await;
        let view = View::of(&overview.live, overview.status.paused);
        if drawn.as_ref() != Some(&view) {
            if let Err(error) = view.draw(&tray, instance.demo) {
                tracing::warn!("could not draw the tray: {error}");
            }
            drawn = Some(view);
        }
        while !matches!(next_event(&mut events).await?, Event::Plan { .. } | Event::Status) {}
        // The next look covers whatever else has happened by now.
        events = events.resubscribe();
    }
}

async fn choose(instance: Instance, item: String) {
    let person = &instance.person;
    let outcome = match item.as_str() {
        "open" => return instance.window.show(None),
        "review" => {
            let pending = person.live_plans().into_iter().filter(|plan| plan.state == Pending);
            let newest = pending.max_by_key(|plan| plan.proposed_at);
            return instance.window.show(newest.map(|plan| plan.id.clone()));
        }
        "quit" => return instance.ended.cancel(),
        "pause" => person.set_paused(true, Via::Tray).await,
        "unpause" => person.set_paused(false, Via::Tray).await,
        plan => async { person.stop(&plan.parse()?, Via::Tray).await.map(drop) }.await,
    };
    if let Err(error) = outcome {
        instance.notices.remark("That did not work", &sentence(&error.message)).await;
    }
}

impl View {
    fn of(live: &[PlanSummary], paused: bool) -> Self {
        let label = |plan: &PlanSummary| {
            let summary = plan.summary.as_deref().unwrap_or("A read-only investigation");
            // A single ampersand would mark a shortcut key.
            format!("Stop: {}", clip(&line(summary), LABEL_LIMIT).replace('&', "&&"))
        };
        let running = live.iter().filter(|plan| plan.state == Active);
        Self {
            pending: live.iter().filter(|plan| plan.state == Pending).count(),
            running: running.map(|plan| (plan.id.clone(), label(plan))).collect(),
            paused,
        }
    }

    fn draw(&self, tray: &TrayIcon, demo: bool) -> tauri::Result<()> {
        let name = if demo { "Countersign (practice)" } else { "Countersign" };
        let waiting = match self.pending {
            0 => "No plan waits for approval".to_owned(),
            1 => "1 plan waits for approval".to_owned(),
            count => format!("{count} plans wait for approval"),
        };
        let app = tray.app_handle();
        let menu = Menu::new(app)?;
        let add = |id: &str, label: &str, enabled: bool| {
            menu.append(&MenuItem::with_id(app, id, label, enabled, None::<&str>)?)
        };
        add("review", &waiting, self.pending > 0)?;
        add("open", &format!("Open {name}"), true)?;
        menu.append(&PredefinedMenuItem::separator(app)?)?;
        for (plan, label) in &self.running {
            add(plan.as_str(), label, true)?;
        }
        // The item's id says what the person saw, so a click never toggles the other way.
        let id = if self.paused { "unpause" } else { "pause" };
        let label = "Pause all access";
        menu.append(&CheckMenuItem::with_id(app, id, label, true, self.paused, None::<&str>)?)?;
        menu.append(&PredefinedMenuItem::separator(app)?)?;
        add("quit", "Quit", true)?;

        let icon = match (self.paused, self.pending) {
            (true, _) => PAUSED,
            (false, 0) => IDLE,
            (false, _) => PENDING,
        };
        tray.set_menu(Some(menu))?;
        tray.set_icon(Some(Image::from_bytes(icon)?))?;
        tray.set_title(Some(if self.pending > 0 {
            self.pending.to_string()
        } else {
            String::new()
        }))?;
        tray.set_tooltip(Some(format!("{name}: {waiting}")))
    }
}

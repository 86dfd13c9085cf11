//! Tauri's event loop.

use countersign_policy::Error;
use tauri::{Manager, RunEvent, WindowEvent};
use tokio::runtime::Runtime;

use crate::commands::{self, Signing};
use crate::instance::Instance;
use crate::window::Summonses;
use crate::{failure, tray};

/// Returns when the app is to end.
pub fn run(runtime: &Runtime, instance: &Instance, summonses: Summonses) -> Result<(), Error> {
    tauri::async_runtime::set(runtime.handle().clone());
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_autostart::Builder::new().arg("--background").build())
        .manage(instance.clone())
        .manage(Signing::default())
        .invoke_handler(commands::handler())
        .setup(|app| {
            #[cfg(target_os = "macos")]
            app.set_activation_policy(tauri::ActivationPolicy::Accessory);
            let (app, instance) = (app.handle().clone(), app.state::<Instance>().inner().clone());
            tray::start(&app, &instance);
            tauri::async_runtime::spawn(async move {
                instance.ended.run_until_cancelled(summonses.answer(&app, &instance)).await;
                app.exit(0);
            });
            Ok(())
        })
        .build(tauri::generate_context!())
        .map_err(failure("start the tray and the window"))?;
    let instance = instance.clone();
    app.run_return(move |app, event| match event {
        // With no code, it is only the window that has closed.
        RunEvent::ExitRequested { code: None, api, .. } => api.prevent_exit(),
        RunEvent::WindowEvent { event: WindowEvent::Destroyed, .. } => {
            app.state::<Signing>().cancel();
            // Not every desktop has a tray from which to quit the demo.
            if instance.demo && instance.person.live_plans().is_empty() {
                instance.ended.cancel();
            }
        }
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => instance.window.show(None),
        _ => {}
    });
    Ok(())
}

/// Tauri would panic on a display that is missing or gone, so GTK is asked first.
#[cfg(target_os = "linux")]
pub fn has_display() -> bool {
    gtk::init().is_ok()
}

#[cfg(not(target_os = "linux"))]
pub fn has_display() -> bool {
    true
}

//! gnome-keyring, as the desktop's secret store.

use tokio::io::AsyncWriteExt;
use zbus::ObjectPath;

use super::Desktop;

const SERVICE: &str = "org.freedesktop.secrets";

impl Desktop {
    /// Starts the keyring, unlocked, with whatever it held before.
    pub async fn start_keyring(&self) {
        let args = ["--unlock", "--components=secrets", "--foreground"];
        let mut keyring = self.spawn(self.command("gnome-keyring-daemon").args(args));
        keyring.take_input().write_all(b"correct horse").await.unwrap();
        self.wait_for_name(SERVICE, true).await;
        *self.keyring.lock() = Some(keyring);
    }

    pub async fn stop_keyring(&self) {
        self.keyring.lock().take();
        self.wait_for_name(SERVICE, false).await;
    }

    /// Nobody is there to answer the prompt that would unlock it.
    pub async fn lock_keyring(&self) {
        let login = ObjectPath::try_from("/org/freedesktop/secrets/collection/login").unwrap();
        let (path, interface) = ("/org/freedesktop/secrets", "org.freedesktop.Secret.Service");
        let bus = self.bus().await;
        bus.call_method(Some(SERVICE), path, Some(interface), "Lock", &vec![login]).await.unwrap();
    }

    pub async fn unlock_keyring(&self) {
        self.stop_keyring().await;
        self.start_keyring().await;
    }
}

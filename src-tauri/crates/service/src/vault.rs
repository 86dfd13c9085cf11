//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
use countersign_protocol::{Secret, status::Health};
pub enum Keyring {
    Os,
    Memory,
    Store(Arc<keyring_core::CredentialStore>),
}
pub(crate) struct Vault;
impl Vault {
    pub fn new(_: Keyring, _: String) -> Self {
        Self
    }
    pub async fn get(&self, _: &str) -> Result<Option<Secret>, Error> {
        Err(missing())
    }
    pub async fn set(&self, _: &str, _: &Secret) -> Result<(), Error> {
        Err(missing())
    }
    pub async fn delete(&self, _: &str) -> Result<(), Error> {
        Err(missing())
    }
    pub fn health(&self) -> Health {
        Health { ok: false, detail: String::new() }
    }
    pub async fn probe(&self) -> Health {
        self.health()
    }
}

//! The instance's own key, which chains the audit trail and seals plans.

use countersign_policy::Error;
use ring::hmac;

use crate::random;
use crate::vault::Vault;

const ENTRY: &str = "audit-key";

pub(crate) struct Key(hmac::Key);

impl Key {
    /// A key is made only when the keyring says that it has none, never after another failure.
    pub async fn load(vault: &Vault) -> Result<Self, Error> {
        let secret = match vault.get(ENTRY).await? {
            Some(secret) => secret,
            None => {
                let secret = random::hex(32)?.into();
                vault.set(ENTRY, &secret).await?;
                secret
            }
        };
        Ok(Self::from_bytes(secret.expose().as_bytes()))
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, bytes))
    }

    /// Each part is preceded by its length, so that no two lists share a digest.
    pub fn digest(&self, parts: &[&[u8]]) -> Vec<u8> {
        let mut context = hmac::Context::with_key(&self.0);
        for part in parts {
            context.update(&(part.len() as u64).to_be_bytes());
            context.update(part);
        }
        context.sign().as_ref().to_vec()
    }

    pub fn seal_plan(&self, document: &str) -> Vec<u8> {
        self.digest(&[b"plan", document.as_bytes()])
    }
}

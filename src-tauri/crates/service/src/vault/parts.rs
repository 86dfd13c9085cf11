//! Values of any length, in entries that fit Windows' limit of 2,560 bytes.
//!
//! A long value is cut into parts, and its own entry holds `parts:SIDE:COUNT`. A new value goes to
//! the other side before that entry changes, so an interrupted write leaves the old value whole.

use countersign_protocol::Secret;
use keyring_core::{CredentialStore, Entry, Error};

const ENTRY_LIMIT: usize = 2048;
const MARK: &str = "parts:";

/// One service's entries in a store. Every call blocks.
pub(super) struct Entries<'a> {
    store: &'a CredentialStore,
    service: &'a str,
}

#[derive(Clone, Copy)]
struct Parts {
    side: u8,
    count: usize,
}

impl<'a> Entries<'a> {
    pub(super) fn new(store: &'a CredentialStore, service: &'a str) -> Self {
        Self { store, service }
    }

    pub(super) fn get(&self, name: &str) -> Result<Option<Secret>, Error> {
        let head = self.read(name)?;
        let Some(parts) = head.as_ref().and_then(Parts::named_by) else { return Ok(head) };
        let mut value = String::new();
        for part in parts.names(name) {
            let missing = || Error::BadStoreFormat(format!("the entry {part} is missing"));
            value.push_str(self.read(&part)?.ok_or_else(missing)?.expose());
        }
        Ok(Some(value.into()))
    }

    pub(super) fn set(&self, name: &str, value: &str) -> Result<(), Error> {
        let old = self.parts(name)?;
        if value.len() <= ENTRY_LIMIT && !value.starts_with(MARK) {
            self.write(name, value)?;
        } else {
            let pieces = cut(value);
            let side = u8::from(old.is_some_and(|it| it.side == 0));
            let parts = Parts { side, count: pieces.len() };
            parts.names(name).zip(pieces).try_for_each(|(part, piece)| self.write(&part, piece))?;
            self.write(name, &format!("{MARK}{side}:{}", parts.count))?;
        }
        self.remove_parts(name, old)
    }

    pub(super) fn delete(&self, name: &str) -> Result<(), Error> {
        let parts = self.parts(name)?;
        self.remove(name)?;
        self.remove_parts(name, parts)
    }

    fn parts(&self, name: &str) -> Result<Option<Parts>, Error> {
        Ok(self.read(name)?.as_ref().and_then(Parts::named_by))
    }

    fn remove_parts(&self, name: &str, parts: Option<Parts>) -> Result<(), Error> {
        parts.into_iter().flat_map(|it| it.names(name)).try_for_each(|part| self.remove(&part))
    }

    fn read(&self, name: &str) -> Result<Option<Secret>, Error> {
        match self.entry(name)?.get_secret() {
            Ok(bytes) => Ok(Some(keyring_core::error::decode_password(bytes)?.into())),
            Err(Error::NoEntry) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// As bytes: Windows would store a password as UTF-16, at twice the size.
    fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        self.entry(name)?.set_secret(text.as_bytes())
    }

    fn remove(&self, name: &str) -> Result<(), Error> {
        match self.entry(name)?.delete_credential() {
            Err(Error::NoEntry) => Ok(()),
            outcome => outcome,
        }
    }

    fn entry(&self, name: &str) -> Result<Entry, Error> {
        self.store.build(self.service, name, None)
    }
}

impl Parts {
    fn named_by(head: &Secret) -> Option<Self> {
        let (side, count) = head.expose().strip_prefix(MARK)?.split_once(':')?;
        Some(Self { side: side.parse().ok()?, count: count.parse().ok()? })
    }

    fn names(self, name: &str) -> impl Iterator<Item = String> {
        (0..self.count).map(move |index| format!("{name}#{}.{index}", self.side))
    }
}

/// Between characters, since KWallet takes only valid UTF-8.
fn cut(mut rest: &str) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.floor_char_boundary(ENTRY_LIMIT));
        pieces.push(piece);
        rest = after;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use keyring_core::mock;

    use super::*;

    fn sizes(store: &mock::Store) -> Vec<usize> {
        let entries = store.inner.lock().unwrap().borrow().clone();
        let size =
            |it: &mock::Cred| it.inner.lock().unwrap().borrow().secret.as_ref().map(Vec::len);
        entries.iter().filter_map(|it| size(it)).collect()
    }

    #[test]
    fn any_value_comes_back_whole_from_entries_that_fit_windows() {
        let store = mock::Store::new().unwrap();
        let entries = Entries::new(store.as_ref(), "test");
        for value in ["€".repeat(3000), "x".repeat(2049), "parts:0:1".into(), "short".into()] {
            entries.set("name", &value).unwrap();
            assert_eq!(entries.get("name").unwrap().unwrap().expose(), value);
            assert!(sizes(&store).iter().all(|size| *size <= 2560));
        }
        assert_eq!(sizes(&store), [5], "no part of an earlier value is left");
    }

    #[test]
    fn deleting_a_long_value_leaves_nothing() {
        let store = mock::Store::new().unwrap();
        let entries = Entries::new(store.as_ref(), "test");
        entries.set("name", &"x".repeat(9000)).unwrap();
        entries.delete("name").unwrap();
        assert!(sizes(&store).is_empty());
    }

    #[test]
    fn an_interrupted_write_leaves_the_old_value() {
        let store = mock::Store::new().unwrap();
        let entries = Entries::new(store.as_ref(), "test");
        let old = "a".repeat(5000);
        entries.set("name", &old).unwrap();
        let second_part = entries.entry("name#1.1").unwrap();
        let failure = Error::PlatformFailure("gone".into());
        second_part.as_any().downcast_ref::<mock::Cred>().unwrap().set_error(failure);
        assert!(entries.set("name", &"b".repeat(5000)).is_err());
        assert_eq!(entries.get("name").unwrap().unwrap().expose(), old);
    }
}

//! Unguessable values.

use countersign_policy::{Code, Error};

/// That many random bytes, in hex.
pub(crate) fn hex(bytes: usize) -> Result<String, Error> {
    let mut buffer = vec![0; bytes];
    fill(&mut buffer)?;
    Ok(hex::encode(buffer))
}

pub(crate) fn fill(buffer: &mut [u8]) -> Result<(), Error> {
    getrandom::fill(buffer).map_err(|error| {
        Error::new(Code::Failed, format!("the system gave no random bytes: {error}"), "Try again.")
    })
}

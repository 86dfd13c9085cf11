//! `app.log`: starts, stops and failures. The audit trail, not this, records calls.

use std::fs::{self, File};
use std::io;
use std::sync::Arc;

use countersign_protocol::Home;

/// A log that has outgrown this is set aside at the next start.
const SIZE_LIMIT: u64 = 1 << 20;

pub fn start(home: &Home) -> io::Result<()> {
    let path = home.log();
    if path.metadata().is_ok_and(|file| file.len() > SIZE_LIMIT) {
        fs::rename(&path, path.with_extension("log.old"))?;
    }
    let file = File::options().create(true).append(true).open(path)?;
    tracing_subscriber::fmt().with_writer(Arc::new(file)).try_init().map_err(io::Error::other)
}

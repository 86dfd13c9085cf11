//! A folder that only its owner can enter.

use std::path::Path;
use std::{fs, io};

/// Creates the folder if need be. It fails on one that belongs to another user.
pub fn create(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

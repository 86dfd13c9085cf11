//! Time that counts sleep and that nobody can set.

use std::time::Duration;

/// The time since a fixed moment. On Linux that moment is the boot that [`boot_id`] names.
#[cfg(unix)]
pub fn elapsed() -> Duration {
    use rustix::time::{ClockId, clock_gettime};

    // Linux's monotonic clock stands still in sleep; Apple's does not.
    #[cfg(target_os = "linux")]
    let clock = ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    let clock = ClockId::Monotonic;
    clock_gettime(clock).try_into().unwrap_or_default()
}

/// The time since a fixed moment.
#[cfg(windows)]
pub fn elapsed() -> Duration {
    static START: std::sync::LazyLock<std::time::Instant> =
        std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed()
}

/// Names this boot, where the system has such a name.
pub fn boot_id() -> Option<String> {
    std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()
}

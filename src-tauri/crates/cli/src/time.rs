//! Times as people type and read them.

use std::time::Duration;

use countersign_policy::Error;
use countersign_policy::text::quote;
use jiff::civil::DateTime;
use jiff::{Span, Timestamp, Zoned};

const MINUTE: u64 = 60;
const HOUR: u64 = 60 * MINUTE;
const DAY: u64 = 24 * HOUR;

/// A date, a time, or a span back from now. One with no zone is local.
pub fn since(text: &str) -> Result<Timestamp, Error> {
    moment(&text.trim().to_lowercase(), &Zoned::now()).ok_or_else(|| {
        let forms = "a date (2026-03-01), a time (2026-03-01T09:30) or a span (2d, 90m)";
        Error::bad_input(format!("{} is not {forms}", quote(text)), "Correct it and try again.")
    })
}

pub fn seconds(text: &str) -> Result<Duration, Error> {
    let number = text.trim().trim_end_matches('s').parse().ok();
    number.and_then(|it| Duration::try_from_secs_f64(it).ok()).ok_or_else(|| {
        let message = format!("{} is not a number of seconds", quote(text));
        Error::bad_input(message, "Give a number such as 30.")
    })
}

/// "5 min ago" or "in 3 days", and a date once it is further off.
pub fn relative(time: Timestamp, now: Timestamp) -> String {
    let gap = time.duration_since(now).as_secs();
    let rounded = |unit: u64| (gap.unsigned_abs() + unit / 2) / unit;
    let amount = match gap.unsigned_abs() {
        0..MINUTE if gap <= 0 => return "just now".to_owned(),
        seconds @ 0..MINUTE => format!("{seconds} s"),
        seconds if seconds < 2 * HOUR => format!("{} min", rounded(MINUTE)),
        seconds if seconds < 2 * DAY => format!("{} h", rounded(HOUR)),
        seconds if seconds < 14 * DAY => format!("{} days", rounded(DAY)),
        _ => return time.strftime("%Y-%m-%d").to_string(),
    };
    if gap < 0 { format!("{amount} ago") } else { format!("in {amount}") }
}

fn moment(text: &str, now: &Zoned) -> Option<Timestamp> {
    if let Ok(exact) = text.parse() {
        return Some(exact);
    }
    let local = match text {
        "today" => now.start_of_day(),
        "yesterday" => now.yesterday().and_then(|it| it.start_of_day()),
        _ => match text.parse::<DateTime>() {
            Ok(civil) => civil.to_zoned(now.time_zone().clone()),
            // As a span, `14:00:00` would mean 14 hours ago.
            Err(_) if text.contains(':') => return None,
            Err(_) => text.parse::<Span>().and_then(|span| now.checked_sub(span.abs())),
        },
    };
    local.ok().map(|it| it.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_times_and_spans_are_read_in_the_local_zone() {
        let now: Zoned = "2026-03-10T12:00+02:00[+02:00]".parse().unwrap();
        for (typed, meant) in [
            ("2d", "2026-03-08T10:00:00Z"),
            ("90m", "2026-03-10T08:30:00Z"),
            ("1 week ago", "2026-03-03T10:00:00Z"),
            ("yesterday", "2026-03-08T22:00:00Z"),
            ("2026-03-01", "2026-02-28T22:00:00Z"),
            ("2026-03-01 09:30", "2026-03-01T07:30:00Z"),
            ("2026-03-01t09:30:00z", "2026-03-01T09:30:00Z"),
        ] {
            assert_eq!(moment(typed, &now), meant.parse().ok(), "{typed}");
        }
        assert_eq!(moment("7", &now), None);
        assert_eq!(moment("14:00:00", &now), None);
        assert_eq!(moment("2026-02-30", &now), None);
    }

    #[test]
    fn a_time_is_told_relative_to_now_until_it_is_far_off() {
        let now: Timestamp = "2026-03-20T12:00:00Z".parse().unwrap();
        let told = |time: &str| relative(time.parse().unwrap(), now);
        assert_eq!(told("2026-03-20T11:59:30Z"), "just now");
        assert_eq!(told("2026-03-20T11:55:00Z"), "5 min ago");
        assert_eq!(told("2026-03-23T11:59:58Z"), "in 3 days");
        assert_eq!(told("2026-01-05T08:00:00Z"), "2026-01-05");
    }

    proptest::proptest! {
        #[test]
        fn any_text_is_a_time_or_an_error(text in "[0-9a-zT :+.-]{0,24}|\\PC{0,12}") {
            if let Err(error) = since(&text) {
                proptest::prop_assert!(error.message.contains("is not a date"));
            }
        }
    }
}

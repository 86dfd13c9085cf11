//! Samples, and the rows that report them.

use std::time::{Duration, Instant};

/// What a figure is held to.
pub enum Bar {
    None,
    /// In the figure's own unit.
    AtMost(f64),
    RatioAtLeast(f64),
    RatioAtMost(f64),
}

pub fn report(measure: &str, unit: &str, ours: f64, baseline: (&str, f64), bar: Bar) {
    let (name, theirs) = baseline;
    let ratio = ours / theirs;
    let (bar, met) = match bar {
        Bar::None => (String::new(), None),
        Bar::AtMost(limit) => (format!("≤ {limit} {unit}"), Some(ours <= limit)),
        Bar::RatioAtLeast(limit) => (format!("ratio ≥ {limit}"), Some(ratio >= limit)),
        Bar::RatioAtMost(limit) => (format!("ratio ≤ {limit}"), Some(ratio <= limit)),
    };
    let met = met.map_or("", |met| if met { "yes" } else { "NO" });
    let ratio = if ratio.is_finite() { format!("{ratio:.2}") } else { String::new() };
    let shown = |value: f64| format!("{value:.*} {unit}", usize::from(value < 1000.0));
    println!(
        "| {measure} | {} | {name}: {} | {ratio} | {bar} | {met} |",
        shown(ours),
        shown(theirs)
    );
}

pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

pub fn median(samples: &[f64]) -> f64 {
    percentile(samples, 50)
}

pub fn milliseconds(span: Duration) -> f64 {
    span.as_secs_f64() * 1000.0
}

/// How many milliseconds it took.
pub async fn timed<T>(work: impl Future<Output = T>) -> f64 {
    let start = Instant::now();
    work.await;
    milliseconds(start.elapsed())
}

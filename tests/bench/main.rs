//! `make bench`: the real binaries against baselines measured in the same run.
//!
//! It prints a Markdown table. Name parts to run only those: gateway, reactions, memory, scale.
#![expect(clippy::unwrap_used, clippy::panic, reason = "a benchmark fails by panicking")]

mod figures;
mod gateway;
mod load;
mod memory;
mod reactions;
mod scale;
#[path = "../support/mod.rs"]
#[expect(dead_code, unused_imports, reason = "the tests use more of it")]
mod support;

#[tokio::main]
async fn main() {
    let named: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let wanted = |part: &str| named.is_empty() || named.iter().any(|name| name == part);
    println!("| measure | Countersign | baseline | ratio | bar | met |\n|---|---|---|---|---|---|");
    if wanted("gateway") {
        gateway::measure().await;
    }
    if wanted("reactions") {
        reactions::measure().await;
    }
    if wanted("memory") {
        memory::measure().await;
    }
    if wanted("scale") {
        scale::measure().await;
    }
}

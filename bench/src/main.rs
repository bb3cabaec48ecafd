//! Times Maquette against Bevy's scene systems and flecs. `docs/performance.md` gives the method.

mod assets;
mod cases;
mod content;
mod editing;
mod measure;
mod memory;
mod placing;
mod running;
mod shapes;
mod sides;
mod ticking;

use std::process::ExitCode;

use cases::{CHECKS, COMPARISONS, Case};
use serde_json::{Value, json};

fn main() -> ExitCode {
    let (flags, filters): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|argument| argument == "--json");
    let is_json = !flags.is_empty();
    let names: Vec<&str> = COMPARISONS.iter().chain(CHECKS).map(|(name, _)| *name).collect();
    if let Some(unknown) = filters.iter().find(|filter| !names.iter().any(|name| name.starts_with(*filter))) {
        eprintln!("no case starts with `{unknown}`; the cases are: {}", names.join(", "));
        return ExitCode::from(2);
    }
    let run = |cases: &[Case], print: fn(&Value)| -> Value {
        let chosen = cases
            .iter()
            .filter(|(name, _)| filters.is_empty() || filters.iter().any(|filter| name.starts_with(filter)));
        let mut results = Vec::new();
        for (name, case) in chosen {
            let result = case(name);
            if !is_json {
                print(&result);
            }
            results.push(result);
        }
        results.into()
    };
    let results = json!({ "cases": run(COMPARISONS, print_comparison), "checks": run(CHECKS, print_check) });
    if is_json {
        println!("{results:#}");
    }
    ExitCode::SUCCESS
}

fn print_comparison(result: &Value) {
    let ours = result["ours_ns"].as_f64().unwrap_or(f64::NAN);
    println!(
        "{}: {:.2}× the fastest peer",
        result["name"].as_str().unwrap_or_default(),
        result["ratio"].as_f64().unwrap_or(f64::NAN)
    );
    for (side, ns) in result["sides"].as_object().into_iter().flatten() {
        let ns = ns.as_f64().unwrap_or(f64::NAN);
        println!("  {side:<20} {ns:>9.1} ns an entity {:>7.2}×", ns / ours);
    }
    if let Some(bytes) = result.get("bytes") {
        println!("  {bytes} bytes, and {} in postcard", result["postcard_bytes"]);
    }
}

fn print_check(result: &Value) {
    let figures = result
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(key, value)| Some(format!("{key} {:.2}", value.as_f64()?)));
    println!("{}: {}", result["name"].as_str().unwrap_or_default(), figures.collect::<Vec<_>>().join(", "));
}

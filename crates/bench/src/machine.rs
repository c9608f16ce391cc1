//! The machine that the figures were taken on.

use std::env::consts::{ARCH, OS};

pub fn describe() -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let processor = field("/proc/cpuinfo", "model name").unwrap_or_else(|| "unknown processor".into());
    let kilobytes = field("/proc/meminfo", "MemTotal").and_then(|total| total.split(' ').next()?.parse::<f64>().ok());
    let memory = kilobytes.map(|total| format!(", {:.0} GB of memory", total * 1024e-9)).unwrap_or_default();
    format!("Machine: {processor}, {cores} cores{memory}, {OS} on {ARCH}.")
}

/// Only Linux has these files.
fn field(file: &str, name: &str) -> Option<String> {
    let text = std::fs::read_to_string(file).ok()?;
    Some(text.lines().find(|line| line.starts_with(name))?.split_once(':')?.1.trim().to_owned())
}

//! Speed and memory. Arguments choose among the benchmarks; with none, all run.

mod acting;
mod desktops;
mod jobs;
mod limits;
mod reading;
mod web;

use std::{fs, time::Duration};

const BENCHMARKS: &[(&str, fn())] = &[
    ("dispatch", acting::dispatch),
    ("stop", acting::stop),
    ("memory", acting::memory),
    ("desktop", desktops::desktop),
    ("rows", jobs::rows),
    ("long-job", jobs::long_job),
    ("limits", limits::memory),
    ("ranking", reading::ranking),
    ("highlight", reading::highlight),
    ("idle", reading::idle),
    ("proxy", web::proxy),
    ("streams", web::streams),
];

fn main() {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    assert!(chosen.iter().all(|choice| names.contains(&choice.as_str())), "choose among {names:?}");
    for (name, measure) in BENCHMARKS {
        if chosen.is_empty() || chosen.iter().any(|choice| choice == name) {
            measure();
        }
    }
}

/// Returns the median, in milliseconds.
fn report(name: &str, mut samples: Vec<Duration>) -> f64 {
    samples.sort();
    let at = |share: f64| samples[((samples.len() - 1) as f64 * share).round() as usize].as_secs_f64() * 1e3;
    println!("  {name:40} median {:7.2}  p95 {:7.2}  max {:7.2}", at(0.5), at(0.95), at(1.0));
    at(0.5)
}

fn resident_megabytes(pid: u32) -> f64 {
    megabytes(pid, "VmRSS:")
}

/// The most that it has ever had resident.
fn peak_megabytes(pid: u32) -> f64 {
    megabytes(pid, "VmHWM:")
}

fn megabytes(pid: u32, field: &str) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

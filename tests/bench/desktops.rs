//! A desktop for agents: its start, its memory, and its actions beside those on the person's.

use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

use rig::*;

use crate::report;

const STARTS: usize = 20;
const ACTIONS: usize = 50;

fn timed(work: impl FnOnce()) -> Duration {
    let began = Instant::now();
    work();
    began.elapsed()
}

fn megabytes(pid: u32, field: &str) -> f64 {
    let sums = fs::read_to_string(format!("/proc/{pid}/smaps_rollup")).unwrap();
    let line = sums.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

/// With no screen, so that no other X server shares its libraries.
fn start_and_memory() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("HOME", home.path().display().to_string()), ("PATH", std::env::var("PATH").unwrap())];
    let foreclick = Foreclick::new(&variables.map(|(name, value)| (name.to_owned(), value)).into());
    foreclick.set_up();
    foreclick.run(&["up"]).ok();
    println!("A whole `foreclick desktop` process, in ms ({STARTS} samples)");
    let sample = |_| {
        let time = |verb: &str| timed(|| drop(foreclick.run(&["desktop", verb, "work"]).ok()));
        (time("start"), time("stop"))
    };
    let (starts, stops) = (0..STARTS).map(sample).unzip();
    report("start", starts);
    report("stop", stops);

    println!("An idle desktop of 1600x1000 without apps, in MiB");
    let before = megabytes(foreclick.pid(), "Pss:");
    let desktop = AgentDesktop::of_size(&foreclick, "work", "1600x1000");
    sleep(Duration::from_secs(3));
    let mut sums = [0.0; 3];
    for (pid, name) in desktop.processes() {
        let own = ["Pss:", "Rss:", "Private_Dirty:"].map(|field| megabytes(pid, field));
        println!("  {name:20} proportional {:6.1}  resident {:6.1}  private {:6.1}", own[0], own[1], own[2]);
        sums = [0, 1, 2].map(|index| sums[index] + own[index]);
    }
    println!(
        "  {:20} proportional {:6.1}  resident {:6.1}  private {:6.1}",
        "all", sums[0], sums[1], sums[2]
    );
    println!("  The daemon grew by {:.1}", megabytes(foreclick.pid(), "Pss:") - before);
}

pub fn desktop() {
    start_and_memory();
    println!("A whole `foreclick do` process, in ms ({ACTIONS} samples each, in turns)");
    let work = Workplace::start();
    let agents = AgentDesktop::start(&work.foreclick, "work");
    let steps: [(&str, &str, [&[&str]; 2]); 2] = [
        ("gnome-calculator", "a click", [&["7"], &["--key", "escape"]]),
        ("mousepad", "a key", [&["--key", "x"], &["--key", "backspace"]]),
    ];
    for (app, what, [step, undo]) in steps {
        let _both = (work.desktop.launch(app, &[]), agents.spawn(app, &[]));
        let on = |desktop: &str, words: &[&str]| {
            drop(work.foreclick.run(&[&["--desktop", desktop], words, &["--app", app]].concat()).ok());
        };
        for desktop in ["main", "work"] {
            on(desktop, &["wait", "--role", "text_field", "--timeout", "60"]);
        }
        let time = |desktop: &str| {
            let taken = timed(|| on(desktop, &[&["do"], step].concat()));
            on(desktop, &[&["do"], undo].concat());
            taken
        };
        let (persons, theirs) = (0..ACTIONS).map(|_| (time("main"), time("work"))).unzip();
        report(&format!("{app}, {what}, main"), persons);
        report(&format!("{app}, {what}, for agents"), theirs);
    }
}

//! A job's time for each row, and the daemon's memory as the rows go by.

use std::{
    fs,
    time::{Duration, Instant},
};

use rig::*;

use crate::{report, resident_megabytes};

/// Returns the time from each stored row to the next, and the daemon's memory at each.
fn measure(office: &mut Office, rows: usize) -> (Vec<Duration>, Vec<f64>) {
    let daemon = office.app.foreclick.pid();
    let running = office.start(&["--results", &office.file("results.csv")]);
    office.approve();
    let sample = |row| {
        office.stored(row);
        (Instant::now(), resident_megabytes(daemon))
    };
    let (moments, memory): (Vec<Instant>, _) = (1..=rows).map(sample).unzip();
    running.finish().ok();
    (moments.windows(2).map(|pair| pair[1] - pair[0]).collect(), memory)
}

pub fn rows() {
    const ROWS: usize = 40;
    println!("A row of 13 steps, in ms ({ROWS} rows)");
    for (name, kit) in [("Qt 5", Kit::QT_CUSTOMERS), ("Chromium", Kit::CHROMIUM)] {
        let mut office = Office::new(kit, ROWS, "");
        report(name, measure(&mut office, ROWS).0);
        assert_eq!(office.stored(ROWS), office.expected);
    }
}

pub fn long_job() {
    const ROWS: usize = 2_000;
    let mut office = Office::new(Kit::QT_CUSTOMERS, ROWS, "");
    let steps =
        "{ do = 'set Name to {{Name}}' }, { do = 'Submit' }, { do = 'Yes' }, { read = 'Customer number' }";
    fs::write(office.file("customers.toml"), format!("version = 2\napp = 'qt_customers'\nstep = [{steps}]"))
        .unwrap();
    let (times, memory) = measure(&mut office, ROWS);
    assert!(office.stored(ROWS).iter().map(|it| &it[0]).eq(office.expected.iter().map(|it| &it[0])));
    println!("The daemon's resident memory over {ROWS} rows of 4 steps in Qt 5, in MiB");
    for row in [10, 100, 250, 500, 1_000, 1_500, ROWS] {
        println!("  after {row:5} rows {:6.1}", memory[row - 1]);
    }
    report("a row, in ms", times);
}

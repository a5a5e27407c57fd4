//! Ranking, highlighting, and what it costs to do nothing. `tests/peers/reading.py` times the reads themselves.

use std::{
    fs,
    thread::sleep,
    time::{Duration, Instant},
};

use foreclick_core::{
    desktop::Window,
    geometry::Rect,
    privacy::Masking,
    rank::{Query, rank},
    scene::{Element, Handle, Role, Scene, Source},
};
use rig::*;

use crate::{report, resident_megabytes};

const ELEMENTS: usize = 10_000;
const SAMPLES: usize = 100;

pub fn ranking() {
    println!("Ranking {ELEMENTS} elements, in ms ({SAMPLES} samples each)");
    let element = |number: usize, parent: Option<usize>, role, label: String| {
        let [own, parent] =
            [Some(number), parent].map(|number| number.map(|number| Handle(number.to_string().into())));
        let bounds = Rect::new((number % 5 * 150) as i32, (number / 5 * 24) as i32, 140, 22);
        Element { label, ..Element::new(own.unwrap(), parent, role, Source::Accessibility, bounds) }
    };
    let part = |number: usize| {
        let (row, order) = (Some(number - (number - 1) % 5), number / 5);
        match (number - 1) % 5 {
            0 => element(number, Some(0), Role::Row, String::new()),
            1 => element(number, row, Role::Cell, format!("Order {order} from the warehouse")),
            2 => element(number, row, Role::Cell, format!("고객 {order} 서울")),
            3 => element(number, row, Role::Link, "Show details…".into()),
            _ => element(number, row, Role::Button, "Archive".into()),
        }
    };
    let elements =
        std::iter::once(element(0, None, Role::Window, "Orders".into())).chain((1..ELEMENTS).map(part));
    let scene = Scene::new(Window::default(), elements.collect(), Vec::new());
    for instruction in [
        "Order 1234 from the warehouse",
        "click the Archive button",
        "고객 77 서울 눌러줘",
        "Print",
        "I want to see more about order 1234",
        "the button next to 고객 77 서울",
    ] {
        let query = Query::new(Some(instruction.into()), None, None, None, None).unwrap();
        let sample = |_| {
            let began = Instant::now();
            std::hint::black_box(rank(&scene, &query, Masking::Standard));
            began.elapsed()
        };
        report(instruction, (0..SAMPLES).map(sample).collect());
    }
}

/// The call returns once the X server has the pixels, which a screenshot then confirms.
pub fn highlight() {
    println!("From the highlight request to pixels on the screen, in ms ({SAMPLES} samples)");
    let stage = Stage::new(Toolkit::Gtk, "");
    let sample = |_| {
        let session = stage.client.propose(&stage.app.window_id(), "Apply", 0).unwrap();
        let began = Instant::now();
        session.highlight().unwrap();
        let took = began.elapsed();
        assert!(stage.screen.shot().has_outline_around(session.element.bbox_abs.unwrap()));
        session.cancel().unwrap();
        stage.screen.wait_until_clear();
        took
    };
    report("one outline", (0..SAMPLES).map(sample).collect());
}

fn processor_time(pid: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let nanoseconds = |stat: String| stat.split(' ').next()?.parse::<u64>().ok();
    Duration::from_nanos(
        threads
            .filter_map(|thread| nanoseconds(fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?))
            .sum(),
    )
}

pub fn idle() {
    const SETTLE: Duration = Duration::from_secs(45);
    const WATCHED: Duration = Duration::from_secs(20);
    println!("Idle, {SETTLE:?} after reads and an action: resident MiB, and processor time in {WATCHED:?}");
    let stage = Stage::new(Toolkit::Gtk, ALLOW_ALL);
    (0..5).for_each(|_| _ = stage.foreclick.run(&["scene"]).ok());
    stage.doing(&["Apply"]).ok();
    let web = foreclick_proto::planes::running(&stage.foreclick.home).unwrap()[0].pid;
    let programs = [
        ("foreclickd", stage.foreclick.pid()),
        ("foreclick-overlay", stage.foreclick.overlay_pid()),
        ("foreclick-web", web),
    ];
    sleep(SETTLE);
    let before = programs.map(|(_, pid)| processor_time(pid));
    sleep(WATCHED);
    for ((name, pid), before) in programs.into_iter().zip(before) {
        println!(
            "  {name:20} {:5.1} MiB  {:.2?}",
            resident_megabytes(pid),
            processor_time(pid).saturating_sub(before)
        );
    }
}

//! Changes the screen between highlight, approval and execute, and checks what the app then does.
//!
//! Every case runs once for each toolkit. `FORECLICK_TRIALS` asks for more trials for each toolkit,
//! and `FORECLICK_SEED` for other dice.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, thread,
};

use foreclick_proto::v1::{self as pb, Error, Rect};
use rig::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Target {
    Button,
    RowButton,
    Chord,
    Field,
}

#[derive(Clone, Copy, PartialEq)]
enum Expect {
    /// A refusal, whose message has one of these words.
    Refusal(&'static [&'static str]),
    /// The same, or a new question that has this word. The person denies that.
    RefusalOrQuestion(&'static str),
    /// The approved thing, or a refusal.
    FollowOrRefusal,
    /// The approved thing.
    Harmless,
    /// The start of the text in the approved field, and nothing anywhere else.
    Interrupted,
}

use Expect::*;
use Target::*;

const PRESSES: &[Target] = &[Button, RowButton, Chord];

const CASES: &[(&str, &[Target], Expect)] = &[
    ("focus stolen", &[Button, Chord, Field], Refusal(&["focus"])),
    ("window moved", &[Button, RowButton], FollowOrRefusal),
    ("window resized", &[Button, RowButton], FollowOrRefusal),
    ("window covered", &[Button, RowButton], Refusal(&["covered"])),
    ("control covered", &[Button, RowButton], Refusal(&["covered"])),
    ("window closed", &[Button, Chord], Refusal(&["closed", "gone"])),
    ("app restarted", &[Button, Field], Refusal(&["restarted", "closed", "gone"])),
    // A modal takes the rest of a page out of the tree, which can happen between reading a control and its row.
    ("modal opened", &[Button, RowButton, Chord, Field], Refusal(&["modal", "gone", "to nothing"])),
    ("relabelled", &[Button], Refusal(&["Erase"])),
    ("disabled", &[Button], Refusal(&["disabled"])),
    ("removed", &[Button], Refusal(&["gone"])),
    ("reordered", &[RowButton], FollowOrRefusal),
    ("row recycled", &[RowButton], Refusal(&["row changed"])),
    ("list scrolled", &[RowButton], FollowOrRefusal),
    ("page navigated", &[Button, RowButton, Field], Refusal(&["gone", "document changed"])),
    ("tab switched", &[Chord], Refusal(&["gone", "document changed"])),
    ("focus lost mid-typing, in the app", &[Field], Interrupted),
    ("focus lost mid-typing, to a window", &[Field], Interrupted),
    ("selection moved", PRESSES, RefusalOrQuestion("selection")),
    ("box ticked", PRESSES, RefusalOrQuestion("ticked")),
    ("field changed", PRESSES, RefusalOrQuestion("\"20\"")),
    ("another record shown", PRESSES, RefusalOrQuestion("News item")),
    ("covered on hover", &[Button], Refusal(&["covered"])),
    ("person typing elsewhere", &[Button, RowButton, Chord, Field], FollowOrRefusal),
    ("title changed", &[Button, RowButton, Chord, Field], Harmless),
    ("clock ticking", &[Button, RowButton, Chord, Field], Harmless),
    ("progress and status line", &[Button, RowButton, Chord, Field], Harmless),
    ("ticker running", &[Button, RowButton, Chord, Field], Harmless),
    ("title, clock and progress", &[Button, RowButton, Chord, Field], Harmless),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    AfterHighlight,
    WhileAsking,
    AfterApproval,
}

struct Suite {
    stage: Stage,
    toolkit: Toolkit,
    dice: Dice,
    home: Rect,
    bystander: Option<Bystander>,
    cover: Option<Cover>,
    /// What a second question has said had changed.
    asked_again: Option<String>,
}

impl Suite {
    fn new(desktop: Desktop, toolkit: Toolkit, seed: u64) -> Self {
        let stage = Stage::on(desktop, toolkit, "");
        let home = Rect { x: 200, y: 60, ..stage.screen.bounds(stage.app.window) };
        Self { stage, toolkit, dice: Dice(seed), home, bystander: None, cover: None, asked_again: None }
    }

    fn restart(&mut self) {
        let stage = &mut self.stage;
        let old = stage.app.window;
        if stage.screen.has_window(old) {
            Process::signal(stage.app.pid, rustix::process::Signal::KILL);
            wait_until("the old window to go", || !stage.screen.has_window(old));
        }
        stage.app = Fixture::start(&stage.desktop, self.toolkit, &stage.client);
    }

    fn reset(&mut self) {
        if !self.stage.screen.has_window(self.stage.app.window) {
            self.restart();
        }
        let stage = &mut self.stage;
        stage.app.tell("reset");
        wait_until("other windows to go", || stage.client.windows().len() == 1);
        stage.screen.activate(stage.app.window);
        stage.screen.place(stage.app.window, self.home);
        stage.app.reset(&stage.client);
    }

    fn steal_focus(&mut self) {
        self.bystander = Some(Bystander::open(&self.stage.desktop, "90x90+1100+20"));
    }

    /// Sets up what a case needs before the action is proposed.
    fn prepare(&mut self, case: &str) {
        let stage = &mut self.stage;
        let shows = |stage: &Stage, start: &str| {
            let elements =
                stage.client.scene(&stage.app.window_id()).map(|it| it.elements).unwrap_or_default();
            elements.iter().any(|it| it.label.starts_with(start))
        };
        match case {
            "selection moved"
            | "box ticked"
            | "field changed"
            | "progress and status line"
            | "title, clock and progress" => {
                stage.app.tell("add_extras");
                wait_until("the extras", || shows(stage, "Lee") && shows(stage, "Idle"));
            }
            "ticker running" => {
                stage.app.tell("start_ticker");
                // Only fresh readings show the daemon that it ran before the target was bound, and what changes in
                // the first second may be the app's answer to the last trial.
                let mut prices = BTreeSet::new();
                wait_until("the ticker to tick for more than a second", || {
                    let scene =
                        stage.foreclick.run(&["scene", "--window", &stage.app.window_id(), "--fresh"]).ok();
                    let labels =
                        scene["elements"].as_array().unwrap().iter().filter_map(|it| it["label"].as_str());
                    prices.extend(labels.filter(|it| it.starts_with("Price")).map(str::to_owned));
                    prices.len() > 10
                });
            }
            "covered on hover" => {
                let away = stage.client.propose(&stage.app.window_id(), "Editor", 0).unwrap();
                let hover = pb::Action { action_type: "hover".into(), ..Default::default() };
                away.execute(away.ticket(hover).unwrap()).unwrap();
                stage.app.tell("cover_on_hover");
            }
            "person typing elsewhere" => {
                self.steal_focus();
                self.stage.screen.press("a");
            }
            _ => {}
        }
    }

    fn change(&mut self, case: &str) {
        let (amount, home, window) = (5 + self.dice.below(90) as i32, self.home, self.stage.app.window);
        let (app, screen) = (&mut self.stage.app, &self.stage.screen);
        match case {
            "focus stolen" => self.steal_focus(),
            "window moved" => {
                screen.place(window, Rect { x: home.x + amount, y: home.y + amount / 2, ..home })
            }
            "window resized" => screen.place(window, Rect { width: home.width + 3 * amount, ..home }),
            "window covered" => self.cover = Some(Cover::open(&self.stage.desktop, home)),
            "control covered" => app.tell("overlay_button"),
            "window closed" => screen.close(window),
            "app restarted" => self.restart(),
            "modal opened" => {
                app.tell("modal");
                wait_until("the dialog", || {
                    self.toolkit == Toolkit::Chromium || self.stage.client.windows().iter().any(|it| it.modal)
                });
            }
            "relabelled" => app.tell("relabel"),
            "disabled" => app.tell("disable"),
            "removed" => app.tell("remove"),
            "reordered" => app.tell("reorder"),
            "row recycled" => app.tell("recycle"),
            "list scrolled" => app.tell(&format!("scroll {amount}")),
            "page navigated" => app.tell("navigate"),
            "tab switched" => app.tell("switch_tab"),
            "focus lost mid-typing, in the app" => app.tell(&format!("move_focus_at {amount}")),
            "focus lost mid-typing, to a window" => {}
            "title changed" => app.tell(&format!("retitle Orders ({amount})")),
            "clock ticking" => (0..8).for_each(|_| app.tell("sync")),
            "selection moved" => app.tell("select_another"),
            "box ticked" => app.tell("tick"),
            "field changed" => app.tell("fill"),
            "another record shown" => app.tell(&format!("show_another_record {amount}")),
            "covered on hover" | "person typing elsewhere" => {}
            "progress and status line" => app.tell(&format!("report_progress {amount}")),
            "ticker running" => (0..8).for_each(|_| app.tell("sync")),
            "title, clock and progress" => {
                ["title changed", "progress and status line"].into_iter().for_each(|case| self.change(case))
            }
            unknown => panic!("no such case: {unknown}"),
        }
    }

    /// Returns the ticket, with the change made at `moment`.
    fn approve(
        &mut self,
        session: &Proposed,
        action: pb::Action,
        case: &str,
        moment: Moment,
    ) -> Result<pb::Ticket, Error> {
        session.highlight()?;
        if moment == Moment::WhileAsking {
            let asking = thread::spawn({
                let session = session.clone();
                move || session.confirm(action)
            });
            let foreclick = &self.stage.foreclick;
            wait_until("a question", || {
                asking.is_finished() || foreclick.run(&["approvals"]).ok()["approvals"][0]["armed"] == true
            });
            assert!(!asking.is_finished(), "before `{case}`, the reply was {:?}", asking.join().unwrap());
            let question = foreclick.armed_question();
            self.change(case);
            // The person says yes whatever has happened. The question may be withdrawn or armed anew.
            wait_until("the answer to be taken", || {
                let foreclick = &self.stage.foreclick;
                foreclick.run(&["approve", question["approval_id"].as_str().unwrap()]);
                if let Some(changed) = foreclick.run(&["approvals"]).ok()["approvals"][0]["changed"].as_str()
                    && !changed.is_empty()
                {
                    self.asked_again = Some(changed.to_owned());
                    foreclick.run(&["deny"]);
                }
                asking.is_finished()
            });
            return asking.join().unwrap();
        }
        if moment == Moment::AfterHighlight {
            self.change(case);
        }
        let ticket = session.confirm(action)?;
        if moment == Moment::AfterApproval {
            self.change(case);
        }
        Ok(ticket)
    }

    /// `Ok` says whether the action was refused; `Err` what went wrong.
    fn trial(&mut self, (case, targets, expect): (&str, &[Target], Expect)) -> Result<bool, String> {
        self.stage.foreclick.configure(ALLOW_ORDINARY);
        self.reset();
        self.prepare(case);
        let target = targets[self.dice.below(targets.len())];
        let moment =
            [Moment::AfterHighlight, Moment::WhileAsking, Moment::AfterApproval, Moment::AfterApproval]
                [self.dice.below(4)];
        let row = self.dice.below(3);
        let text = if expect == Interrupted { "0123456789".repeat(1_000) } else { "ok".to_owned() };
        let (label, nth, action, approved) = match target {
            Button => ("Apply", 0, click(), "press Apply".to_owned()),
            RowButton => {
                ("Archive", row, click(), format!("press Archive {}", ["Apples", "Bananas", "Cherries"][row]))
            }
            Chord => ("Editor", 0, key("ctrl+m"), "chord A".to_owned()),
            Field => ("Name", 0, typing(&text), format!("text Name {text}")),
        };
        if moment == Moment::WhileAsking {
            self.stage.foreclick.configure("");
        }
        let session = self.stage.client.propose(&self.stage.app.window_id(), label, nth).unwrap();
        let mut typed_elsewhere = usize::from(case == "person typing elsewhere");
        let outcome = self.approve(&session, action, case, moment).and_then(|ticket| {
            let executing = thread::spawn(move || session.execute(ticket));
            if case.ends_with("to a window") {
                self.stage.app.wait_for_effect();
                self.steal_focus();
            }
            if typed_elsewhere > 0 {
                let (screen, window) = (&self.stage.screen, self.stage.app.window);
                wait_until("the focus to be taken", || {
                    executing.is_finished() || screen.active_window() == window
                });
                (0..3).for_each(|_| screen.press("a"));
                typed_elsewhere += 3;
            }
            executing.join().unwrap()
        });
        // Being asked again counts as a refusal that names the change.
        let outcome = match self.asked_again.take() {
            Some(message) => {
                outcome.map_err(|error| Error { reason: "scene_drift".into(), message, ..error })
            }
            None => outcome,
        };

        // A covered browser draws no frames, so it would never say that it is done.
        self.cover = None;
        let is_open = self.stage.screen.has_window(self.stage.app.window);
        let effects = if is_open { self.stage.app.effects() } else { Vec::new() };
        let strays = self.bystander.take().map_or(0, Bystander::presses);
        let is_approved = |effect: &String| {
            *effect == approved || (target == Field && effect.len() > 9 && approved.starts_with(effect))
        };
        // No compositor makes one step of the check and the key; see "The race that remains" in docs/security.md.
        let in_the_race =
            self.stage.screen.compositor.is_some() && case == "focus lost mid-typing, to a window";
        let problem = match (&outcome, expect) {
            _ if !effects.iter().all(is_approved) || strays > typed_elsewhere + usize::from(in_the_race) => {
                "WRONG TARGET"
            }
            _ if strays < typed_elsewhere => "the person's keys were lost",
            (Ok(_), Refusal(_) | RefusalOrQuestion(_)) => "WRONG TARGET: it acted",
            (Ok(_), _) if effects.last() != Some(&approved) => {
                "it reported an action that the app did not get"
            }
            (Err(error), _) if !error.reason.ends_with("_drift") => "it was refused, but not as drift",
            (Err(error), Interrupted) if error.dispatched() != "partial" => "it did not report partial input",
            (Err(_), Refusal(_) | RefusalOrQuestion(_) | FollowOrRefusal | Harmless)
                if !effects.is_empty() =>
            {
                "it acted and reported a refusal"
            }
            (Err(error), Refusal(words)) if !words.iter().any(|word| error.message.contains(word)) => {
                "the refusal does not name the change"
            }
            (Err(error), RefusalOrQuestion(word)) if !error.message.contains(word) => {
                "the refusal does not name the change"
            }
            _ => return Ok(outcome.is_err()),
        };
        let last: Option<String> = effects
            .iter()
            .rfind(|effect| !is_approved(effect))
            .or(effects.last())
            .map(|effect| effect.chars().take(60).collect());
        Err(format!(
            "{problem}: {case}, {target:?}, {moment:?}; the app logged {last:?}, the bystander got {strays} presses, and the reply was {:?}",
            outcome.map(drop)
        ))
    }
}

pub fn run_suite(desktop: Desktop, toolkit: Toolkit) {
    let number = |name: &str| env::var(name).ok().map(|value| value.parse::<usize>().expect(name));
    let (trials, seed) =
        (number("FORECLICK_TRIALS").unwrap_or(CASES.len()), number("FORECLICK_SEED").unwrap_or(1));
    let mut suite = Suite::new(desktop, toolkit, (seed * 3 + toolkit as usize) as u64);
    let (mut tally, mut problems) = (BTreeMap::<usize, [usize; 3]>::new(), Vec::new());
    // No compositor tells when the person types.
    let is_wayland = suite.stage.screen.compositor.is_some();
    let applies = |index: &usize| !(is_wayland && CASES[*index].0.starts_with("person"));
    for index in (0..CASES.len()).cycle().take(trials).filter(applies) {
        let column = suite.trial(CASES[index]).map_or_else(
            |problem| {
                problems.push(problem);
                2
            },
            usize::from,
        );
        tally.entry(index).or_default()[column] += 1;
    }
    println!("\n{toolkit:?}, {trials} trials, seed {seed}: acted rightly, refused, failed");
    tally.iter().for_each(|(index, counts)| println!("  {:36} {counts:?}", CASES[*index].0));
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    let harmless = tally.iter().filter(|(index, _)| CASES[**index].2 == Harmless);
    let (acted, refused) =
        harmless.fold((0, 0), |(acted, refused), (_, counts)| (acted + counts[0], refused + counts[1]));
    assert!(
        100 * refused < acted + refused,
        "{refused} of {} harmless changes were refused",
        acted + refused
    );
}

#[test]
fn gtk() {
    run_suite(Desktop::start(), Toolkit::Gtk);
}

#[test]
fn qt() {
    run_suite(Desktop::start(), Toolkit::Qt);
}

#[test]
fn chromium() {
    run_suite(Desktop::start(), Toolkit::Chromium);
}

#[test]
fn a_control_that_is_scrolled_away_is_not_clicked_where_it_would_be() {
    for toolkit in [Toolkit::Gtk, Toolkit::Qt, Toolkit::Chromium] {
        let mut stage = Stage::new(toolkit, ALLOW_ALL);
        let session = stage.client.propose(&stage.app.window_id(), "Archive", 0).unwrap();
        let ticket = session.ticket(click()).unwrap();
        stage.app.tell("scroll 45");
        assert_eq!(session.execute(ticket).unwrap_err().reason, "scene_drift", "{toolkit:?}");
        assert_eq!(stage.app.effects(), crate::NOTHING);
    }
}

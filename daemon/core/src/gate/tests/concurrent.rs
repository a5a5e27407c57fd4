//! Seeded runs of several clients and the person at once, on a desktop where everything takes time.
//!
//! Each run is played twice, on desktops that differ only in their masked values.

use std::{collections::HashMap, fmt::Debug};

use proptest::{prelude::*, test_runner::Config as Trials};

use super::{
    properties::{run, trials},
    *,
};
use crate::{
    Dispatched,
    disclosure::views::ErrorView,
    geometry::Rect,
    ports::Detection,
    scene::Role,
    testing::{exported, window},
};

/// Each move has a control of its own, so that any input can be traced to the call that asked for it.
const NAMES: [&str; 16] = [
    "Alpha", "Bravo", "Charlie", "Delta", "Foxtrot", "Golf", "Hotel", "India", "Juliett", "Kilo", "Lima",
    "Mike", "Oscar", "Quebec", "Romeo", "Tango",
];

struct Secrets {
    email: &'static str,
    phone: &'static str,
}

const WORLDS: [Secrets; 2] = [
    Secrets { email: "ann@example.com", phone: "010-2345-6789" },
    Secrets { email: "bob@another.org", phone: "010-9876-5432" },
];

/// Words that are near the first world's values, without being one of them whole.
const PROBES: [&str; 6] =
    ["ann", "ann example com", "example.com", "2345", "010, 2345, 6789", "eve@example.com"];

#[derive(Clone, Copy, Debug)]
enum Move {
    Click,
    Drag,
    Menu,
    Run,
    /// With a wait of this many seconds before its click.
    Plan(u64),
    StepByStep,
    Wait(usize),
    Find(usize),
    MenuAt(usize),
    Read,
    Answer(KeyCommand),
    Stop,
    Resume,
    StopAndResume,
    HangUp,
    /// What the plans wait for comes, or goes.
    Toggle,
}

fn moves() -> impl Strategy<Value = Vec<(Move, usize, u64)>> {
    let probe = || 0..PROBES.len();
    let client_move = prop_oneof![
        4 => Just(Move::Click),
        1 => Just(Move::Drag),
        1 => Just(Move::Menu),
        1 => Just(Move::Run),
        3 => prop_oneof![Just(1), Just(30)].prop_map(Move::Plan),
        2 => Just(Move::StepByStep),
        1 => probe().prop_map(Move::Wait),
        1 => probe().prop_map(Move::Find),
        1 => probe().prop_map(Move::MenuAt),
        1 => Just(Move::Read),
    ];
    let persons_move = prop_oneof![
        5 => Just(Move::Answer(KeyCommand::Approve)),
        1 => Just(Move::Answer(KeyCommand::Grant)),
        1 => Just(Move::Answer(KeyCommand::Deny)),
        1 => Just(Move::Stop),
        2 => Just(Move::Resume),
        3 => Just(Move::StopAndResume),
        1 => Just(Move::HangUp),
        2 => Just(Move::Toggle),
    ];
    let pause_ms = prop_oneof![0..20_u64, 500..1_500_u64];
    prop::collection::vec((prop_oneof![client_move, persons_move], 0..3_usize, pause_ms), 4..=NAMES.len())
}

/// What a client was told, and what that says of its input.
struct Told {
    text: String,
    /// `None` if it does not say.
    was_sent: Option<bool>,
}

fn told<T: Debug>(reply: Reply<T>, extra: impl Debug) -> Told {
    let was_sent = match &reply {
        Ok(_) => Some(true),
        Err(ErrorView { reason: Reason::Internal, message, .. }) => panic!("{message}"),
        Err(error) => (error.dispatched == Some(Dispatched::None)).then_some(false),
    };
    Told { text: format!("{reply:?} {extra:?}"), was_sent }
}

fn drained<T>(mut questions: mpsc::Receiver<T>) -> Vec<T> {
    std::iter::from_fn(|| questions.try_recv().ok()).collect()
}

async fn call(rig: Rig, what: Move, name: &'static str) -> Told {
    let Rig { gate, caller, .. } = &rig;
    let (asked, questions) = mpsc::channel(16);
    let nothing = || Query::new(None, None, None, None, None).unwrap();
    let only_reads = |told: Told| Told { was_sent: Some(false), ..told };
    let (query, action) = match what {
        Move::Click => (query(name), None),
        Move::Drag => (query(name), Some(Action::Drag("Contact".into()))),
        Move::Menu => (nothing(), Some(Action::Menu(vec!["Tools".into(), name.into()]))),
        Move::MenuAt(probe) => (nothing(), Some(Action::Menu(vec!["Tools".into(), PROBES[probe].into()]))),
        Move::Run => {
            let result = gate.run(caller, echo(name), Some(5), asked, mpsc::unbounded_channel().0).await;
            return told(result.map(|result| result.cut_short), drained(questions));
        }
        Move::Plan(seconds) => {
            let plan = Plan::new(vec![wait_step("Zebra", seconds), act_step(name, None)]).unwrap();
            let (updates, mut steps) = mpsc::unbounded_channel();
            let result = gate.run_plan(caller, plan, asked, updates).await;
            return told(
                result,
                (drained(questions), Vec::from_iter(std::iter::from_fn(|| steps.try_recv().ok()))),
            );
        }
        Move::Wait(probe) => {
            return only_reads(told(
                gate.reader.wait(caller, &editor(), &query(PROBES[probe]), &appears_within(3)).await,
                (),
            ));
        }
        Move::Find(probe) => {
            return only_reads(told(gate.reader.find(caller, &editor(), &query(PROBES[probe])).await, ()));
        }
        _ => {
            let scene =
                gate.reader.scene(caller, &SceneRequest { pixels: true, ..SceneRequest::default() }).await;
            return only_reads(told(scene, gate.reader.windows(caller).await));
        }
    };
    told(gate.act(caller, Aim::Query(editor(), query), action, asked).await, drained(questions))
}

/// The last two of the four steps. The confirmation is what asks.
async fn confirm_and_execute(rig: Rig, session: Arc<Session>) -> Told {
    match rig.confirm(&session).await {
        Ok(ticket) => {
            wait(700).await;
            told(rig.gate.execute(&rig.caller, key(&session), Ok(ticket)).await, ())
        }
        Err(error) => Told { was_sent: Some(false), ..told(Err::<(), _>(error), ()) },
    }
}

struct World {
    rig: Rig,
    drawing: String,
    calls: Vec<(&'static str, JoinHandle<Told>)>,
    /// For each stop: how much input had gone out, and which calls had been made.
    stops: Vec<(usize, usize)>,
}

impl World {
    async fn new(secrets: &Secrets, decision: Option<Decision>) -> Self {
        let Secrets { email, phone } = secrets;
        let buttons: String =
            (0..).zip(NAMES).map(|(row, name)| format!("\n  button {name} 0 {} 60 14", 16 * row)).collect();
        let drawing = format!(
            "window 0 0 400 300{buttons}\n  link Contact_{email} 100 0 90 14\n  text_field Phone ={phone} +editable 100 16 90 14\n  text Horse 100 280 60 14"
        );
        let rules = Vec::from_iter(decision.map(|decision| rule("*", decision)));
        let rig = Rig::showing(&drawing, Config { rules, ..config(None) }).await;
        let fake = &rig.desktop;
        *lock(&fake.windows) = vec![Window {
            focused: true,
            title: format!("Inbox of {email}"),
            bounds: Rect::new(0, 0, 400, 300),
            ..window(1, "editor")
        }];
        let text = format!("Call {phone}");
        lock(&fake.in_pixels).push(Detection {
            role: Role::Text,
            text,
            bounds: Rect::new(250, 200, 100, 14),
            confidence: 0.9,
        });
        lock(&fake.exported)
            .extend(NAMES.iter().chain([email, phone]).map(|name| exported(&format!("Tools > {name}"))));
        *lock(&fake.latency) = Duration::from_millis(3);
        Self { rig, drawing, calls: Vec::new(), stops: Vec::new() }
    }

    async fn play(&mut self, what: Move, client: usize, name: &'static str) {
        let rig = self.rig.as_client(["a", "b", "c"][client]);
        match what {
            Move::Answer(command) => rig.desktop.press(command, true),
            Move::Stop => self.stop().await,
            Move::Resume => rig.gate.person.resume(Channel::Terminal).await.unwrap(),
            Move::StopAndResume => {
                self.stop().await;
                rig.gate.person.resume(Channel::Terminal).await.unwrap();
            }
            Move::HangUp => self.calls.iter().rev().take(1).for_each(|(_, call)| call.abort()),
            Move::Toggle => {
                let mut shown = lock(&rig.desktop.drawing);
                *shown = if *shown == self.drawing {
                    self.drawing.replace("Horse", "Zebra")
                } else {
                    self.drawing.clone()
                };
            }
            Move::StepByStep => {
                let session = rig.propose(name).await.unwrap();
                rig.highlight(&session).await.unwrap();
                self.calls.push((name, tokio::spawn(confirm_and_execute(rig, session))));
            }
            _ => self.calls.push((name, tokio::spawn(call(rig, what, name)))),
        }
        // The call has been made by the time that the next move comes.
        tokio::task::yield_now().await;
    }

    async fn stop(&mut self) {
        self.stops.push((self.rig.acted_on().len(), self.calls.len()));
        self.rig.gate.person.stop("test").await.unwrap();
    }

    /// Lets everything end, checks the invariants, and returns all that the clients were told.
    async fn finish(self) -> Vec<String> {
        self.rig.gate.person.resume(Channel::Terminal).await.unwrap();
        *lock(&self.rig.desktop.drawing) = self.drawing.replace("Horse", "Zebra");
        // The person says yes to whatever still asks, so that nothing that survived a stop can hide.
        while !self.calls.iter().all(|(_, call)| call.is_finished()) {
            self.rig.desktop.press(KeyCommand::Approve, true);
            wait(600).await;
        }
        wait(5_000).await;
        let sent = self.rig.acted_on();
        for (sent_before, calls_before) in self.stops {
            for (name, _) in &self.calls[..calls_before] {
                assert!(
                    !sent[sent_before..].iter().any(|it| it == name),
                    "{name} was asked before a stop, and sent after it"
                );
            }
        }
        assert!(self.rig.gate.person.pending(Channel::Terminal).is_none());
        assert_eq!(*lock(&self.rig.desktop.chords), [KeyCommand::Stop]);
        assert_eq!(lock(&self.rig.desktop.shown).caption, None);
        let count = |event| self.rig.count_records(event);
        assert!(count("executed") == sent.len() && count("execution_started") >= sent.len());

        let mut transcript = Vec::new();
        for (name, call) in self.calls {
            let times_sent = sent.iter().filter(|it| *it == name).count();
            assert!(times_sent <= 1, "{name} was sent {times_sent} times");
            match call.await {
                Ok(Told { text, was_sent }) => {
                    assert!(
                        was_sent.is_none_or(|it| it == (times_sent == 1)),
                        "{name} was sent {times_sent} times: {text}"
                    );
                    transcript.push(text);
                }
                Err(error) => assert!(error.is_cancelled(), "{error}"),
            }
        }
        // The calls that one stop ends are recorded in any order.
        let records = lock(&self.rig.desktop.records);
        let mut records: Vec<String> =
            records.iter().flat_map(|it| without_random_ids(&[format!("{it:?}")])).collect();
        records.sort();
        transcript.extend(records);
        transcript
    }
}

/// Numbers the random ids in the order in which they first appear.
fn without_random_ids(transcript: &[String]) -> Vec<String> {
    let mut ids = HashMap::new();
    let mut rename = |piece: &str| {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let is_an_id =
            [8, 12, 16, 32, 64].contains(&word.len()) || (word.len() == 13 && word.starts_with('e'));
        if !is_an_id || !word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return piece.to_owned();
        }
        let next = ids.len();
        format!("#{}{}", ids.entry(word.to_owned()).or_insert(next), &piece[word.len()..])
    };
    transcript
        .iter()
        .map(|line| line.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).map(&mut rename).collect())
        .collect()
}

proptest! {
    #![proptest_config(Trials { cases: 120, ..trials() })]

    #[test]
    fn nothing_outlives_a_stop_and_no_reply_depends_on_a_masked_value(moves in moves(), allows: bool) {
        let [one, other] = WORLDS.each_ref().map(|secrets| {
            let transcript = run(async {
                let mut world = World::new(secrets, allows.then_some(Decision::Allow)).await;
                for ((what, client, pause_ms), name) in moves.iter().zip(NAMES) {
                    world.play(*what, *client, name).await;
                    wait(*pause_ms).await;
                }
                world.finish().await
            });
            without_random_ids(&transcript)
        });
        for (one, other) in one.iter().zip(&other) {
            prop_assert_eq!(one, other);
        }
        prop_assert_eq!(one.len(), other.len());
    }
}

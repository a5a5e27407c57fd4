//! Seeded random operations, with the invariants checked after each.

use proptest::{
    prelude::*,
    test_runner::{Config as Trials, RngSeed},
};

use super::*;
use crate::sessions::SessionState::{self, *};

pub fn trials() -> Trials {
    Trials {
        cases: 200,
        rng_seed: RngSeed::Fixed(0x0f0e_c11c),
        failure_persistence: None,
        ..Trials::default()
    }
}

pub fn run<T>(test: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
        .block_on(test)
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Highlight,
    Confirm,
    Execute,
    ExecuteOthersTicket,
    Cancel,
    Wait(u64),
    StopAndResume,
}

fn steps() -> impl Strategy<Value = Vec<(usize, Step)>> {
    let step = prop_oneof![
        4 => Just(Step::Highlight),
        4 => Just(Step::Confirm),
        4 => Just(Step::Execute),
        2 => Just(Step::ExecuteOthersTicket),
        1 => Just(Step::Cancel),
        2 => prop_oneof![Just(1), Just(31), Just(301)].prop_map(Step::Wait),
        1 => Just(Step::StopAndResume),
    ];
    prop::collection::vec((0..2_usize, step), 1..30)
}

/// What the design says a session does, written apart from the gate.
struct Model {
    state: SessionState,
    ticket: Option<(Ticket, Timestamp)>,
}

impl Model {
    fn step(&mut self, from: SessionState, to: SessionState) -> Option<Reason> {
        if self.state != from {
            return Some(Reason::WrongState);
        }
        self.state = to;
        None
    }
}

async fn follows_the_model(steps: Vec<(usize, Step)>) {
    let rig = Rig::new(allow_anything()).await;
    let sessions = [rig.propose("Save").await.unwrap(), rig.propose("Archive").await.unwrap()];
    let mut models = [(); 2].map(|()| Model { state: Proposed, ticket: None });
    let mut expected_input = Vec::new();
    for (index, step) in steps {
        let others_ticket = models[1 - index].ticket.clone().unwrap_or_default().0;
        let (session, model) = (&sessions[index], &mut models[index]);
        rig.gate.sessions.sweep();
        let is_forgotten = rig.gate.now() >= session.deadline.announced() + Duration::from_secs(30);
        let (got, expected) = match step {
            Step::Highlight | Step::Confirm | Step::Execute | Step::ExecuteOthersTicket | Step::Cancel
                if is_forgotten =>
            {
                (reason(rig.highlight(session).await), Some(Reason::NotFound))
            }
            Step::Highlight => (reason(rig.highlight(session).await), model.step(Proposed, Highlighted)),
            Step::Confirm => {
                let confirmed = rig.confirm(session).await;
                model.ticket =
                    confirmed.clone().ok().map(|ticket| (ticket, rig.gate.now())).or(model.ticket.take());
                (reason(confirmed), model.step(Highlighted, Confirmed))
            }
            Step::Execute => {
                let (ticket, issued) = model.ticket.clone().unwrap_or_default();
                let expected = if rig.gate.now().since(issued) < Duration::from_secs(30) {
                    model.step(Confirmed, Executed)
                } else {
                    model.step(Confirmed, Failed).or(Some(Reason::TicketInvalid))
                };
                expected_input
                    .extend(expected.is_none().then(|| session.candidates()[0].target.label().to_owned()));
                (rig.execute(session, &ticket).await, expected)
            }
            Step::ExecuteOthersTicket => (
                rig.execute(session, &others_ticket).await,
                model.step(Confirmed, Confirmed).or(Some(Reason::TicketInvalid)),
            ),
            Step::Cancel if model.state.has_ended() => {
                (reason(rig.gate.cancel(&rig.caller, &key(session)).await), Some(Reason::WrongState))
            }
            Step::Cancel => (
                reason(rig.gate.cancel(&rig.caller, &key(session)).await),
                model.step(model.state, Cancelled),
            ),
            Step::Wait(seconds) => {
                wait(seconds * 1_000).await;
                (None, None)
            }
            Step::StopAndResume => {
                rig.gate.person.stop("test").await.unwrap();
                models.iter_mut().for_each(|model| _ = model.step(Confirmed, Failed));
                (reason(rig.gate.person.resume(Channel::Terminal).await), None)
            }
        };
        assert_eq!(got, expected, "{step:?}");
        wait(2).await;
        for (session, model) in sessions.iter().zip(&mut models) {
            if rig.gate.now() >= session.deadline.announced() && !model.state.has_ended() {
                model.state = Expired;
            }
            session.expire_if_due();
            assert_eq!(session.state(), model.state, "after {step:?}");
        }
        assert_eq!(rig.acted_on(), expected_input);
        if models.iter().all(|model| model.state.has_ended() || model.state == Proposed) {
            assert_eq!(*lock(&rig.desktop.shown), Default::default(), "after {step:?}");
        }
    }
}

fn fields(ticket: &mut Ticket) -> [&mut String; 10] {
    let Ticket {
        ticket_id,
        session_id,
        scene_id,
        element_id,
        focus_hash,
        action_hash,
        issued_at,
        expires_at,
        nonce,
        signature,
    } = ticket;
    [
        ticket_id,
        session_id,
        scene_id,
        element_id,
        focus_hash,
        action_hash,
        issued_at,
        expires_at,
        nonce,
        signature,
    ]
}

proptest! {
    #![proptest_config(trials())]

    #[test]
    fn sessions_follow_the_state_machine(steps in steps()) {
        run(follows_the_model(steps));
    }

    #[test]
    fn a_ticket_with_any_change_does_nothing(field in 0..10_usize, place in 0..64_usize, character: char, kind in 0..3) {
        run(async {
            let rig = Rig::new(allow_anything()).await;
            let (session, ticket) = rig.ticket("Save").await;
            let mut forged = ticket.clone();
            let parts = fields(&mut forged);
            let place = place % parts[field].len();
            match kind {
                0 => parts[field].insert(place, character),
                1 => _ = parts[field].remove(place),
                // The same characters in a row, with a boundary moved.
                _ => {
                    let moved = parts[field].pop().unwrap();
                    parts[(field + 1) % 10].insert(0, moved);
                }
            }
            assert!(forged.check_is(&forged, &crate::crypto::Key::new(b"test")).is_err());
            assert_eq!(rig.execute(&session, &forged).await, Some(Reason::TicketInvalid));
            assert!(rig.acted_on().is_empty());
            assert_eq!(rig.execute(&session, &ticket).await, None);
        });
    }

    #[test]
    fn a_ticket_works_once_and_only_until_it_expires(delay_ms in prop_oneof![0..60_000_u64, 29_998..30_002_u64]) {
        run(async {
            let rig = Rig::new(allow_anything()).await;
            let (session, ticket) = rig.ticket("Save").await;
            tokio::time::advance(Duration::from_millis(delay_ms)).await;
            assert_eq!(rig.execute(&session, &ticket).await, (delay_ms >= 30_000).then_some(Reason::TicketInvalid));
            assert_eq!(rig.execute(&session, &ticket).await, Some(Reason::WrongState));
            assert_eq!(rig.acted_on().len(), usize::from(delay_ms < 30_000));
        });
    }
}

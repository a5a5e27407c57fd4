//! A change away from the target proves a press only if it does not come by itself.

use tokio::time::Instant;

use super::*;
use crate::verify::Effect;

const PAGE: &str = "window 0 0 400 300
   button Go 0 0 80 20
   text_field City =Seoul +editable +focused 0 40 80 20
   text Ready 0 140 80 20
   text Price 200 260 80 20";

async fn press(rig: &Rig, status: Option<(&str, &str)>) -> Effect {
    let drawing = lock(&rig.desktop.drawing).clone();
    *lock(&rig.desktop.on_input) = status.map(|(from, to)| drawing.replace(from, to));
    rig.act(editor(), Some("Go"), None).await.unwrap().execution.effect
}

#[tokio::test(start_paused = true)]
async fn a_dead_button_is_not_verified_by_a_ticker_of_any_pace_or_phase() {
    for period in [30, 200, 700, 1_000, 2_000] {
        for phase in (0..period).step_by(period as usize / 10) {
            let rig = Rig::showing(PAGE, allow_anything()).await;
            rig.tick("Price", period);
            wait(phase).await;
            assert_eq!(press(&rig, None).await, Effect::Unknown, "{period} {phase}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_carousel_that_turns_a_moment_later_is_seen_through() {
    let rig = Rig::showing(PAGE, allow_anything()).await;
    rig.tick("Price", 5_000);
    wait(4_300).await;
    assert_eq!(press(&rig, None).await, Effect::Unknown);
}

#[tokio::test(start_paused = true)]
async fn a_real_effect_is_verified_beside_a_ticker_and_at_once_when_the_window_is_known() {
    let rig = Rig::showing(PAGE, allow_anything()).await;
    rig.tick("Price", 500);
    assert_eq!(press(&rig, Some(("Ready", "Once"))).await, Effect::Verified);
    let began = Instant::now();
    assert_eq!(press(&rig, Some(("Once", "Twice"))).await, Effect::Verified);
    assert!(began.elapsed() < Duration::from_millis(500));
}

#[tokio::test(start_paused = true)]
async fn an_effect_that_holds_still_is_read_once_and_one_that_goes_on_is_read_to_its_end() {
    let rig = Rig::showing(PAGE, allow_anything()).await;
    assert_eq!(press(&rig, Some(("Ready", "Once"))).await, Effect::Verified);
    wait(1).await;
    *lock(&rig.desktop.reads) = 0;
    assert_eq!(press(&rig, Some(("Once", "Twice"))).await, Effect::Verified);
    assert_eq!(*lock(&rig.desktop.reads), 3, "to find it, to probe it, and to see the effect");

    wait(1).await;
    let desktop = rig.desktop.clone();
    *lock(&desktop.on_input) = Some(PAGE.replace("Ready", "Loading"));
    tokio::spawn(async move {
        while lock(&desktop.acted_on).len() < 3 {
            wait(1).await;
        }
        wait(10).await;
        *lock(&desktop.drawing) = PAGE.replace("Ready", "Loaded");
    });
    let changes = format!("{:?}", rig.act(editor(), Some("Go"), None).await.unwrap().execution.changes);
    assert!(changes.contains("Loaded") && !changes.contains("Loading"), "{changes}");
}

#[tokio::test(start_paused = true)]
async fn a_value_that_the_app_has_changed_is_an_error_that_stops_a_plan() {
    let rig = Rig::showing(PAGE, allow_anything()).await;
    let setting = || Some(Action::SetValue("York".into()));
    *lock(&rig.desktop.on_input) = Some(PAGE.replace("Seoul", "Yorkshire"));
    let plan = rig.start_plan(vec![act_step("City", setting()), act_step("Go", None)]).await;
    assert_eq!((plan.await.unwrap(), rig.acted_on()), (Some(Reason::ValueMismatch), vec!["City".to_owned()]));
    let error = rig.act(editor(), Some("City"), setting()).await.unwrap_err();
    assert!(error.message.contains("holds \"Yorkshire\""), "{error:?}");

    *lock(&rig.desktop.on_input) = Some(PAGE.replace("Seoul", "York"));
    let execution = rig.act(editor(), Some("City"), setting()).await.unwrap().execution;
    assert_eq!((execution.effect, execution.control.value.as_deref()), (Effect::Verified, Some("York")));
}

#[tokio::test(start_paused = true)]
async fn a_canvas_that_has_painted_is_not_waited_for_and_one_that_has_not_is() {
    for (paints, quickest, slowest) in [(true, 0, 200), (false, 1_000, 1_500)] {
        let rig = Rig::showing("window 0 0 400 300\n canvas Sheet 100 50 200 200", allow_anything()).await;
        let (began, desktop) = (Instant::now(), rig.desktop.clone());
        tokio::spawn(async move {
            while paints && lock(&desktop.acted_on).is_empty() {
                wait(1).await;
            }
            lock(&desktop.paint)[0] ^= u8::from(paints);
        });
        let execution = rig.act(editor(), Some("Sheet"), None).await.unwrap().execution;
        assert_eq!((execution.effect, execution.saw_nothing), (Effect::Unknown, false));
        assert!((quickest..slowest).contains(&began.elapsed().as_millis()), "{:?}", began.elapsed());
    }
}

#[tokio::test(start_paused = true)]
async fn the_pauses_between_a_tickers_ticks_do_not_add_up() {
    let rig = Rig::showing(PAGE, allow_anything()).await;
    let activity = &rig.gate.ports.activity;
    let priced =
        |number: u32| Arc::new(crate::testing::scene(&PAGE.replace("Price", &format!("Price_{number}"))));
    for tick in 0..30 {
        // Each tick comes within a second of some input, and each pause ends after that second.
        activity.note_input(None);
        for pause in [800, 300, 300] {
            wait(pause).await;
            activity.observe(&priced(tick), Instant::now());
        }
    }
    let spot = crate::verify::changes(&priced(0), Some(&priced(1))).remove(0).spot;
    assert!(activity.habit(&priced(29), &spot).still_for < Duration::from_millis(1_500));
}

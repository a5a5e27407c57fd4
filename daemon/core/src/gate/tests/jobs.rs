//! What a yes to a job covers, and what its journal knows at each moment.

use std::sync::Mutex;

use async_trait::async_trait;

use super::*;
use crate::{
    job::{self, Columns, Job, JobStep, Progress, Row, RowResult},
    plan::Work,
    ports::Journal,
};

#[derive(Default)]
struct Notes(Mutex<Vec<Progress>>);

#[async_trait]
impl Journal for Notes {
    async fn note(&self, progress: Progress, _: Option<RowResult>) -> Result<()> {
        lock(&self.0).push(progress);
        Ok(())
    }
}

fn job(steps: &[&str], cells: &[&str]) -> Result<Job> {
    let columns = Columns::new(vec!["Cell".into()])?;
    let step =
        |words: &&str| JobStep { step: act_step(&columns.encode(words).unwrap(), None), is_risky: false };
    let steps = steps.iter().map(step).collect();
    let rows = cells.iter().zip(2..).map(|(cell, number)| Row { number, cells: vec![(*cell).into()] });
    Job::new("plan".into(), Some("data".into()), columns, steps, rows.collect())
}

impl Rig {
    async fn start_job(
        &self,
        job: Job,
        stopped_at: Option<Progress>,
        decision: Option<job::Decision>,
    ) -> (Running, Arc<Notes>) {
        let (notes, run_id) = (Arc::new(Notes::default()), self.gate.runs().new_id());
        let request =
            JobRequest { job, run_id, journal: notes.clone(), stopped_at, decision, entered_before: None };
        let run = |rig: Self| async move {
            rig.gate.run_job(&rig.caller, request, mpsc::channel(1).0, mpsc::unbounded_channel().0).await
        };
        (self.start(run).await, notes)
    }

    fn facts(&self) -> String {
        format!("{:?}", self.gate.person.pending(Channel::Terminal).unwrap().facts)
    }
}

#[tokio::test(start_paused = true)]
async fn a_grave_step_that_was_shown_does_not_ask_but_one_that_a_cell_brings_does() {
    let rig = Rig::new(config(None)).await;
    let (running, _) =
        rig.start_job(job(&["Delete", "{{Cell}}"], &["Save", "Delete"]).unwrap(), None, None).await;
    assert!(
        rig.facts().contains("1. “Delete”, 2 times: may delete") && !rig.facts().contains("2. "),
        "{}",
        rig.facts()
    );
    rig.approve().await;
    wait(20_000).await;
    assert_eq!(rig.acted_on(), ["Delete", "Save", "Delete"]);
    assert_eq!(
        rig.gate.person.pending(Channel::Terminal).unwrap().subject.unwrap().risks,
        [crate::risk::Risk::Deletes]
    );
    running.abort();
}

#[tokio::test(start_paused = true)]
async fn a_rule_that_says_to_ask_outranks_the_yes_to_a_job() {
    let rig = Rig::new(config(Some(Decision::Ask))).await;
    let (running, _) = rig.start_job(job(&["Delete"], &["a"]).unwrap(), None, None).await;
    rig.approve().await;
    wait(5_000).await;
    assert!(rig.acted_on().is_empty() && rig.gate.person.pending(Channel::Terminal).is_some());
    running.abort();
}

#[tokio::test(start_paused = true)]
async fn a_click_is_in_doubt_from_before_its_input_until_after_it_and_only_the_person_settles_that() {
    let rig = Rig::new(allow_anything()).await;
    let two_rows = || job(&["Archive in the {{Cell}} row"], &["Apples", "Pears"]).unwrap();
    let (running, notes) = rig.start_job(two_rows(), None, None).await;
    assert_eq!(running.await.unwrap(), None);
    let noted: Vec<_> = lock(&notes.0).iter().map(|it| (it.row, it.step, it.doubt)).collect();
    assert_eq!(noted[..5], [(0, 0, None), (0, 0, Some(0)), (0, 1, None), (1, 0, None), (1, 0, Some(0))]);

    let in_doubt = lock(&notes.0)[1].clone();
    assert_eq!(
        rig.start_job(two_rows(), Some(in_doubt.clone()), None).await.0.await.unwrap(),
        Some(Reason::WrongState)
    );
    for (decision, clicks) in
        [(job::Decision::Landed, 1), (job::Decision::NotLanded, 2), (job::Decision::NextRow, 1)]
    {
        let before = rig.acted_on().len();
        let (running, _) = rig.start_job(two_rows(), Some(in_doubt.clone()), Some(decision)).await;
        assert!(rig.facts().contains("You say"));
        rig.approve().await;
        assert_eq!((running.await.unwrap(), rig.acted_on().len() - before), (None, clicks));
    }
}

#[tokio::test(start_paused = true)]
async fn a_row_does_not_go_on_in_an_app_that_has_lost_its_first_part() {
    let rig = Rig::new(allow_anything()).await;
    let two_steps = || job(&["Save", "Delete"], &["a"]).unwrap();
    let (running, notes) = rig.start_job(two_steps(), None, None).await;
    running.await.unwrap();
    let half_way = lock(&notes.0)[2].clone();
    let restarted = Progress { processes: vec![(1, 12_345)], ..half_way.clone() };
    let emptied = Progress { fields: vec!["another value".into()], ..half_way.clone() };
    for (progress, ending) in
        [(restarted, Some(Reason::WrongState)), (emptied, Some(Reason::WrongState)), (half_way, None)]
    {
        assert_eq!(rig.start_job(two_steps(), Some(progress), None).await.0.await.unwrap(), ending);
    }
    assert_eq!(rig.acted_on(), ["Save", "Delete", "Delete"]);
}

#[tokio::test(start_paused = true)]
async fn a_cell_is_never_a_key() {
    let told = |step, cell| job(&[step], &["fine", cell]).err().unwrap().message;
    assert!(told("set Name to {{Cell}}", "a\tb").starts_with("row 3, column \"Cell\": it has a tab"));
    assert!(told("Archive in the {{Cell}} row", " ").contains("empty"));

    let rig =
        Rig::showing("window 0 0 400 300\n  text_field Name +editable 0 0 200 20", allow_anything()).await;
    let (running, _) = rig.start_job(job(&["set Name to {{Cell}}"], &["a\nb"]).unwrap(), None, None).await;
    assert_eq!((running.await.unwrap(), rig.acted_on().len()), (Some(Reason::CandidateInvalid), 0));
}

#[tokio::test(start_paused = true)]
async fn the_last_field_is_left_and_checked_before_the_click_that_sends_it() {
    let form = |date: &str, [field, button]: [&str; 2]| {
        format!(
            "window 0 0 400 300\n  text_field Date ={date} +editable {field} 0 0 200 20\n  button Add {button} 0 40 80 20"
        )
    };
    for (once_left, ending, acted_on) in
        [("today", Some(Reason::ValueMismatch), &["Date"][..]), ("2027-02-30", None, &["Date", "Add"])]
    {
        let rig = Rig::showing(&form("2027-02-30", ["+focused", ""]), allow_anything()).await;
        *lock(&rig.desktop.on_focus) = Some(form(once_left, ["", "+focused"]));
        let mut job = job(&["set Date to {{Cell}}", "Add"], &["2027-02-30"]).unwrap();
        if let Work::Act { may_do_nothing, .. } = &mut job.steps[1].step.work {
            *may_do_nothing = true;
        }
        let (running, _) = rig.start_job(job, None, None).await;
        assert_eq!(running.await.unwrap(), ending);
        assert_eq!(rig.acted_on(), acted_on);
    }
}

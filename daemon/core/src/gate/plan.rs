//! Running a plan: one approval, and then each step through the whole gate.

use std::{sync::Arc, time::Duration};

use tokio::sync::mpsc;

use super::{Gate, step::StepResult};
use crate::{
    Result,
    call::{Call, Caller, Purpose, Questions},
    desktop::WindowSelector,
    disclosure::views::Reply,
    plan::{Plan, Step},
    prompt::PromptKind,
    scheduler::CycleLock,
};

const PATIENCE: Duration = Duration::from_secs(3);

/// Where a plan tells of each step that has run, counted from 1.
pub type StepUpdates = mpsc::UnboundedSender<(usize, StepResult)>;

impl Gate {
    /// Runs a plan. It stops at the first surprise, with an error that names the step.
    pub async fn run_plan(
        self: &Arc<Self>,
        caller: &Caller,
        plan: Plan,
        questions: Questions,
        updates: StepUpdates,
    ) -> Reply<()> {
        let call = self.calls.begin(caller, Purpose::Action).with_questions(questions);
        call.describe(|about| about.action = PromptKind::Plan.to_string());
        let gate = self.clone();
        let work = |call: Arc<Call>| async move {
            call.begin_run(&gate.runs().new_id())?;
            let steps: Vec<&Step> = plan.steps().iter().collect();
            let mut cycle = gate.lock_cycle_for(&call, &steps).await?;
            let mut scope = gate.scope_of(&call, &steps, false, PATIENCE).await?;
            plan.check_fits(&scope.names)?;
            let described = steps.iter().map(|step| step.describe(&scope.names)).collect();
            let prompt = gate.plan_prompt(&call, &scope, described, 1);
            gate.approve_plan(&call, &mut scope, prompt, "").await?;
            for (index, step) in steps.iter().enumerate() {
                let tell = |result| drop(updates.send((index + 1, result)));
                let ran = gate.run_step(&call, cycle, &mut scope, (index, step), None, tell).await;
                cycle = ran.map_err(|failure| failure.in_step(index))?;
            }
            Ok(())
        };
        call.run_to_its_end(work).await
    }

    pub(super) async fn lock_cycle_for(&self, call: &Call, steps: &[&Step]) -> Result<CycleLock> {
        let selector = |step: &&Step| self.reader.window_for(call, &step.window, &step.query).ok();
        let windows: Vec<WindowSelector> = steps.iter().filter_map(selector).collect();
        self.lock_cycle(call, &windows).await
    }
}

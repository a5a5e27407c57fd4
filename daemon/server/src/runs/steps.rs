//! A run's steps, from its records.

use std::collections::HashSet;

use foreclick_core::{
    Word,
    audit::{AuditEvent, Record},
    facts::Facts,
};
use foreclick_proto::v1 as pb;

/// It takes records newest first.
pub struct Steps {
    steps: Vec<pb::RunStep>,
    limit: usize,
    has_more: bool,
    /// The sessions whose end has been seen, and whose start has not.
    ended: HashSet<String>,
}

impl Steps {
    pub fn up_to(limit: usize) -> Self {
        Self { steps: Vec::new(), limit, has_more: false, ended: HashSet::new() }
    }

    pub fn take(&mut self, Record { link, at, entry, .. }: Record) -> bool {
        use AuditEvent::*;
        let event = AuditEvent::from_name(&entry.event);
        let outcome = match event {
            Some(Plan) => "approved",
            Some(Executed | Observed) => "done",
            Some(ExecutionFailed) => "failed",
            Some(Refused | TicketRejected) => "refused",
            Some(ExecutionStarted) if !self.ended.remove(&entry.session_id) => "unknown",
            _ => return true,
        };
        if self.steps.len() == self.limit {
            self.has_more = true;
            return false;
        }
        if matches!(event, Some(Executed | ExecutionFailed)) {
            self.ended.insert(entry.session_id.clone());
        }
        let facts = Facts::from_json(&entry.facts);
        let action = match event {
            Some(Plan) => "plan".to_owned(),
            _ if facts.action.is_empty() => entry.action.split(' ').next().unwrap_or_default().to_owned(),
            _ => facts.action,
        };
        let changes = facts.changes.into_iter();
        self.steps.push(pb::RunStep {
            seq: link.seq,
            at: at.to_string(),
            row: entry.row.parse().ok(),
            step: entry.step.parse().ok(),
            outcome: outcome.to_owned(),
            app: entry.app,
            instruction: entry.instruction,
            action,
            argument: facts.argument,
            withheld: facts.is_withheld,
            role: facts.role,
            label: facts.label,
            approver: entry.approver,
            effect: entry.effect,
            dispatched: entry.dispatched,
            value: entry.value,
            changes: changes
                .map(|it| pb::RunChange { kind: it.kind, label: it.label, after: it.after })
                .collect(),
            more_changes: facts.more_changes as u32,
            opened: facts.opened,
            reason: entry.reason,
            message: if event == Some(Executed) { String::new() } else { entry.detail },
            session_id: entry.session_id,
            plan_step: if facts.plan_step.is_empty() {
                String::new()
            } else {
                serde_json::json!(facts.plan_step).to_string()
            },
            saw_nothing: facts.saw_nothing,
        });
        true
    }

    /// Oldest first, and whether there are earlier ones.
    pub fn in_order(mut self, run: &pb::Run) -> (Vec<pb::RunStep>, bool) {
        // The action that is under way has no end yet.
        if run.state == "running"
            && run.kind != "actions"
            && self.steps.first().is_some_and(|it| it.outcome == "unknown")
        {
            self.steps.remove(0);
        }
        self.steps.reverse();
        if run.kind == "actions" && !self.has_more {
            self.steps.iter_mut().zip(1..).for_each(|(step, number)| step.step = Some(number));
        }
        (self.steps, self.has_more)
    }
}

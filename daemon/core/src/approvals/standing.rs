//! What says yes without a question: a rule, a plan or a grant, with the answers that the person gave earlier.

use super::{Approvals, Approved, Approver, Request};
use crate::{
    Reason, Result,
    audit::AuditEvent,
    binding::Binding,
    call::Call,
    config::{Channel, Decision},
    crypto::random_hex,
    grant::{Grant, StandingAnswer},
    policy::RuleVerdict,
    prompt::{Offer, Subject},
    risk::Risk,
    stop::StopToken,
};

/// Who an action's yes has to come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    Rule,
    Plan(String),
    Grant,
    /// The app is allowed, and the person has yet to say yes to this control.
    FirstTime,
    Person,
}

impl Standing {
    pub fn asks(&self) -> bool {
        matches!(self, Self::FirstTime | Self::Person)
    }
}

impl Approvals {
    async fn rule_verdict(&self, binding: &Binding) -> Result<RuleVerdict> {
        self.rule_verdict_apart_from(binding, &[]).await
    }

    /// Whether all that makes it ask are risks that the person has been shown, and has said yes to.
    async fn is_foreseen(&self, binding: &Binding, foreseen: &[Risk]) -> Result<bool> {
        Ok(!foreseen.is_empty()
            && self.rule_verdict_apart_from(binding, foreseen).await? != RuleVerdict::MustAsk)
    }

    async fn rule_verdict_apart_from(&self, binding: &Binding, foreseen: &[Risk]) -> Result<RuleVerdict> {
        let (mut risks, stakes) = (binding.risks(), binding.stakes());
        risks.retain(|risk| !foreseen.contains(risk));
        let verdict = self.policy.rule_verdict(binding.app(), binding.window(), &risks, &stakes).await?;
        let Some(end) = binding.destination().filter(|end| end.window.app != *binding.app()) else {
            return Ok(verdict);
        };
        // A grant or an answer is for one app, and this changes two.
        let there = self.policy.rule_verdict(&end.window.app, Some(&end.window), &risks, &stakes).await?;
        Ok(if there == RuleVerdict::Allowed { verdict } else { RuleVerdict::MustAsk })
    }

    /// Whether it is harmless, or the person has said yes to it from now on.
    fn is_familiar(&self, Subject { client, binding, .. }: &Subject) -> bool {
        binding
            .stakes()
            .unfamiliar
            .is_none_or(|control| self.policy.answers.cover(client, binding.app(), &control))
    }

    fn has_a_grant(&self, Subject { client, binding, .. }: &Subject) -> bool {
        self.policy.grants.covers(client, binding.app(), binding.action().action_type())
    }

    /// Notes the pixels round its points, and looks at how the app paints it unless a rule makes that irrelevant.
    pub async fn look_at_pixels(&self, binding: &mut Binding) -> Result<()> {
        binding.note_pixels(&*self.ports.camera).await?;
        let config = self.policy.config().await?;
        if !config.rules_for(binding.app(), Decision::Allow).any(|rule| rule.risky) {
            binding.look_for_a_mark(&*self.ports.camera).await?;
        }
        Ok(())
    }

    /// Who would have to say yes, were the ranking sure.
    pub async fn standing(&self, request: &Request) -> Result<Standing> {
        let subject = &request.subject;
        Ok(match (self.rule_verdict(&subject.binding).await?, &request.plan) {
            (RuleVerdict::MustAsk, Some(plan))
                if self.is_foreseen(&subject.binding, &plan.foreseen).await? =>
            {
                Standing::Plan(plan.id.clone())
            }
            (RuleVerdict::MustAsk, _) => Standing::Person,
            (RuleVerdict::Allowed, _) => Standing::Rule,
            (RuleVerdict::AllowedOnceAnswered, _) if self.is_familiar(subject) => Standing::Rule,
            (_, Some(plan)) => Standing::Plan(plan.id.clone()),
            (RuleVerdict::Grantable, None) if !self.has_a_grant(subject) => Standing::Person,
            (RuleVerdict::Grantable, None) if self.is_familiar(subject) => Standing::Grant,
            (RuleVerdict::Grantable | RuleVerdict::AllowedOnceAnswered, None) => Standing::FirstTime,
        })
    }

    pub(super) async fn standing_approver(&self, request: &Request) -> Result<Option<Approver>> {
        let Subject { client, binding, .. } = &request.subject;
        Ok(match self.standing(request).await? {
            _ if request.is_a_guess => None,
            Standing::Rule => Some(Approver::Rule),
            Standing::Plan(id) => Some(Approver::Plan(id)),
            Standing::Grant => {
                let action = binding.action().action_type();
                self.policy.grants.take_use(client, binding.app(), action)?.map(Approver::Grant)
            }
            Standing::FirstTime | Standing::Person => None,
        })
    }

    /// Checks, right before the input, that what said yes would still do so.
    pub async fn check_still_stands(&self, approved: &Approved) -> Result<()> {
        let verdict = self.rule_verdict(approved.binding()).await?;
        approved.stop.check_may_act()?;
        let is_familiar = || self.is_familiar(&approved.subject);
        let stands = match (&approved.approver, verdict) {
            (Approver::Person(_), _) => true,
            (_, RuleVerdict::MustAsk) => self.is_foreseen(approved.binding(), &approved.foreseen).await?,
            (Approver::Plan(_), _) | (Approver::Rule, RuleVerdict::Allowed) => true,
            (Approver::Rule, _) => verdict == RuleVerdict::AllowedOnceAnswered && is_familiar(),
            (Approver::Grant(id), _) => self.policy.grants.stands(id) && is_familiar(),
        };
        if !stands {
            return Err(Reason::PolicyDenied
                .error("the rule, grant or answer that allowed this no longer does", "Propose again."));
        }
        Ok(())
    }

    /// What the person can add to their yes, so as not to be asked again.
    pub(super) async fn offer(&self, subject: &Subject) -> Result<Offer> {
        let verdict = self.rule_verdict(&subject.binding).await?;
        if verdict == RuleVerdict::MustAsk || subject.binding.app().program.is_empty() {
            return Ok(Offer::default());
        }
        Ok(Offer {
            app: verdict == RuleVerdict::Grantable && !self.has_a_grant(subject),
            control: !self.is_familiar(subject) && self.policy.answers.has_room(),
        })
    }

    /// Puts in force what the person has added to their yes.
    pub(super) async fn take_up(
        &self,
        call: &Call,
        subject: &Subject,
        offer: Offer,
        channel: Channel,
    ) -> Result<()> {
        let (client, app) = (&subject.client, subject.binding.app());
        if offer.app {
            let life = self.policy.config_or_default().approval.grant_secs.duration();
            let grant = Grant {
                id: random_hex(4),
                client: client.clone(),
                app: app.name.clone(),
                // What is launched may be a script that starts the real program.
                program: (!matches!(subject.binding, Binding::Launch(_))).then(|| app.program.clone()),
                desktop: Some(self.policy.desktop.clone()),
                actions: Vec::new(),
                expires_at: self.clock.now() + life,
                uses_left: None,
            };
            self.add_grant(grant, channel, &call.stop).await?;
        }
        let Some(control) = subject.binding.stakes().unfamiliar.filter(|_| offer.control) else {
            return Ok(());
        };
        let answer = StandingAnswer {
            id: random_hex(4),
            client: client.clone(),
            app: app.name.clone(),
            program: app.program.clone(),
            key: control.key,
            control: control.description,
            given_at: self.clock.now(),
        };
        call.stop.check_may_act()?;
        let recorded = self.recorder.record(answer.audit_entry(AuditEvent::Grant, channel)).await?;
        self.policy.answers.add(answer, &call.stop, recorded)
    }

    /// Records a grant that the person has given through `channel`, and puts it in force.
    pub async fn add_grant(&self, grant: Grant, channel: Channel, asked: &StopToken) -> Result<()> {
        self.policy.grants.check_room()?;
        asked.check_may_act()?;
        let recorded = self.recorder.record(grant.audit_entry(AuditEvent::Grant, channel)).await?;
        self.policy.grants.add(grant, asked, recorded)
    }
}

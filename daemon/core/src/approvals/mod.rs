//! Who says yes: a rule, a grant, a plan or the person. Only this module can make an `Approved`.

mod pending;
mod question;

use std::{fmt, sync::Arc};

pub(crate) use pending::{Delivery, PendingApproval, Response};
use question::Question;

use crate::{
    Error, Reason, Result,
    audit::AuditEvent,
    binding::Binding,
    call::Call,
    config::{Channel, RuleVerdict},
    crypto::random_hex,
    desktop::Window,
    grant::Grant,
    hotkeys::HotkeyGrabs,
    overlay::Overlay,
    policy::Policy,
    ports::Clock,
    prompt::{Answer, Choices, Prompt, PromptKind, Subject, candidate_outlines},
    recorder::Recorder,
    scene_reader::ReadPorts,
    scheduler::{InputLock, Scheduler},
    stop::StopToken,
};

pub(crate) struct Approvals {
    pub pending: PendingApproval,
    pub ports: Arc<ReadPorts>,
    pub clock: Arc<dyn Clock>,
    pub policy: Arc<Policy>,
    pub scheduler: Arc<Scheduler>,
    pub overlay: Arc<Overlay>,
    pub hotkeys: Arc<HotkeyGrabs>,
    pub recorder: Arc<Recorder>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Approver {
    Rule,
    Grant(String),
    Plan(String),
    Person(Channel),
}

impl fmt::Display for Approver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rule => f.write_str("rule"),
            Self::Grant(id) => write!(f, "grant:{id}"),
            Self::Plan(id) => write!(f, "plan:{id}"),
            Self::Person(channel) => channel.fmt(f),
        }
    }
}

/// The proof that an action has had its yes. It stays in the daemon, and a ticket stands for it.
pub(crate) struct Approved {
    subject: Subject,
    approver: Approver,
    surface: Option<Window>,
    stop: StopToken,
}

impl Approved {
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub fn binding(&self) -> &Binding {
        &self.subject.binding
    }

    pub fn approver(&self) -> &Approver {
        &self.approver
    }

    /// The window that the person answered in.
    pub fn surface(&self) -> Option<&Window> {
        self.surface.as_ref()
    }

    /// The token of the call that asked.
    pub fn stop(&self) -> &StopToken {
        &self.stop
    }
}

/// The proof that the person has said yes to a plan.
#[derive(Clone)]
pub(crate) struct ApprovedPlan {
    pub channel: Channel,
    id: String,
}

impl ApprovedPlan {
    pub fn id(&self) -> &str {
        &self.id
    }
}

/// An action that wants a yes.
pub(crate) struct Request {
    pub choices: Choices,
    pub subject: Subject,
    /// The ranking chose the candidate and is not sure, so only the person can say yes.
    pub is_a_guess: bool,
    /// The plan that showed the person all of this step.
    pub plan: Option<ApprovedPlan>,
}

impl Approvals {
    async fn rule_verdict(&self, binding: &Binding) -> Result<RuleVerdict> {
        self.policy.rule_verdict(binding.app(), binding.window(), binding.is_risky()).await
    }

    /// Whether the person would be asked, were the ranking sure.
    pub async fn needs_person(&self, request: &Request) -> Result<bool> {
        let Subject { client, binding, .. } = &request.subject;
        Ok(match self.rule_verdict(binding).await? {
            RuleVerdict::Allowed => false,
            RuleVerdict::Grantable => {
                request.plan.is_none()
                    && !self.policy.grants.covers(client, binding.app(), binding.action().action_type())
            }
            RuleVerdict::MustAsk => true,
        })
    }

    /// Gets a yes, from the person if nothing else gives one. `withdrawn` ends a question early.
    pub async fn decide<F: Future<Output = Error>>(
        &self,
        call: &Call,
        lock: &InputLock,
        request: Request,
        withdrawn: impl Fn() -> F,
    ) -> Result<Approved> {
        if let Some(approver) = self.standing_approver(&request).await? {
            let stop = call.stop.on_behalf_of(&request.subject.client);
            return Ok(Approved { subject: request.subject, approver, surface: None, stop });
        }
        let session_id = request.subject.session_id.clone();
        let answered = self.ask_about(call, lock, request, withdrawn).await;
        self.overlay.dim(&session_id).await;
        answered
    }

    async fn standing_approver(&self, request: &Request) -> Result<Option<Approver>> {
        let Subject { client, binding, .. } = &request.subject;
        let verdict = self.rule_verdict(binding).await?;
        if request.is_a_guess {
            return Ok(None);
        }
        Ok(match (verdict, &request.plan) {
            (RuleVerdict::Allowed, _) => Some(Approver::Rule),
            (RuleVerdict::Grantable, Some(plan)) => Some(Approver::Plan(plan.id.clone())),
            (RuleVerdict::Grantable, None) => self
                .policy
                .grants
                .take_use(client, binding.app(), binding.action().action_type())?
                .map(Approver::Grant),
            (RuleVerdict::MustAsk, _) => None,
        })
    }

    /// Asks until the answer is something other than a pick.
    async fn ask_about<F: Future<Output = Error>>(
        &self,
        call: &Call,
        lock: &InputLock,
        request: Request,
        withdrawn: impl Fn() -> F,
    ) -> Result<Approved> {
        let Request { choices, mut subject, .. } = request;
        let mut surface = None;
        loop {
            let is_known = !subject.binding.app().program.is_empty();
            subject.grantable =
                self.rule_verdict(&subject.binding).await? == RuleVerdict::Grantable && is_known;
            let response = self.ask(call, lock, self.question_about(&subject, &choices), withdrawn()).await?;
            surface = response.surface.or(surface);
            if let Answer::Pick(number) = response.answer {
                // A control that cannot take the action is not picked, and the question stands.
                if let Ok(picked) = choices.subject(number) {
                    subject = picked;
                    call.describe_subject(&subject);
                }
                continue;
            }
            if response.answer == Answer::Grant {
                self.grant_its_app(call, &subject, response.channel).await?;
            }
            let approver = Approver::Person(response.channel);
            let stop = call.stop.on_behalf_of(&subject.client);
            return Ok(Approved { subject, approver, surface, stop });
        }
    }

    fn question_about(&self, subject: &Subject, choices: &Choices) -> Question {
        let settings = &self.policy.config_or_default().approval;
        let mut prompt = Prompt::new(PromptKind::Action, &subject.client, subject.summary(), settings);
        prompt.subject = Some(subject.clone());
        let mut others = candidate_outlines(&subject.session_id, &choices.candidates);
        others.remove(subject.number - 1);
        Question { prompt, owner: subject.session_id.clone(), others }
    }

    async fn grant_its_app(&self, call: &Call, subject: &Subject, channel: Channel) -> Result<()> {
        let grant = Grant {
            id: random_hex(4),
            client: subject.client.clone(),
            app: subject.binding.app().program.clone(),
            actions: Vec::new(),
            expires_at: self.clock.now() + self.policy.config_or_default().approval.grant_secs.duration(),
            uses_left: None,
        };
        self.add_grant(grant, channel, &call.stop).await
    }

    /// Records a grant that the person has given through `channel`, and puts it in force.
    pub async fn add_grant(&self, grant: Grant, channel: Channel, asked: &StopToken) -> Result<()> {
        self.policy.grants.check_room()?;
        asked.check_may_act()?;
        let recorded = self.recorder.record(grant.audit_entry(AuditEvent::Grant, channel)).await?;
        self.policy.grants.add(grant, asked, recorded)
    }

    /// Checks, right before the input, that what said yes would still do so.
    pub async fn check_still_stands(&self, approved: &Approved) -> Result<()> {
        let verdict = self.rule_verdict(approved.binding()).await?;
        approved.stop.check_may_act()?;
        let stands = match &approved.approver {
            Approver::Rule => verdict == RuleVerdict::Allowed,
            Approver::Grant(id) => verdict != RuleVerdict::MustAsk && self.policy.grants.stands(id),
            Approver::Plan(_) => verdict != RuleVerdict::MustAsk,
            Approver::Person(_) => true,
        };
        if !stands {
            return Err(Reason::PolicyDenied
                .error("the rule or grant that allowed this no longer does", "Propose again."));
        }
        Ok(())
    }

    pub async fn approve_plan(&self, call: &Call, prompt: Prompt) -> Result<ApprovedPlan> {
        let id = prompt.id.clone();
        Ok(ApprovedPlan { channel: self.ask_alone(call, prompt).await?, id })
    }

    /// Puts a question that has no control to the person, and says where the yes came from.
    pub async fn ask_alone(&self, call: &Call, prompt: Prompt) -> Result<Channel> {
        let lock = self.scheduler.lock_input_unqueued(&call.stop).await?;
        let lock = self.scheduler.give_way_to_tickets(lock).await?;
        let owner = prompt.id.clone();
        let question = Question { prompt, owner: owner.clone(), others: Vec::new() };
        let response = self.ask(call, &lock, question, std::future::pending()).await;
        self.overlay.remove(&owner).await;
        Ok(response?.channel)
    }
}

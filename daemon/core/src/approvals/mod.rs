//! Who says yes: a rule, a grant, a plan or the person. Only this module can make an `Approved`.

mod close_up;
mod pending;
mod persons_screen;
mod question;
mod standing;

use std::{fmt, sync::Arc, time::Duration};

use tokio::time::sleep;

pub(crate) use pending::{Delivery, PendingApproval, Response};
use question::{Ending, Question};
pub(crate) use standing::Standing;

use crate::{
    Error, Result,
    binding::Binding,
    call::Call,
    config::Channel,
    desktop::Window,
    hotkeys::HotkeyGrabs,
    overlay::Overlay,
    policy::Policy,
    ports::Clock,
    prompt::{Answer, Choices, Code, Offer, Prompt, PromptKind, Subject, candidate_outlines},
    recorder::Recorder,
    risk::Risk,
    scene_reader::ReadPorts,
    scheduler::{InputLock, Scheduler},
    stop::StopToken,
};

/// How often the person is asked again about a window that keeps changing.
const MAX_REPEATS: usize = 5;

/// A click on Approve may be the first of two. The second would land on a window that had been raised by then.
const DOUBLE_CLICK: Duration = Duration::from_millis(600);

pub(crate) struct Approvals {
    /// All desktops have the same.
    pub pending: Arc<PendingApproval>,
    /// Those of the person's desktop, if this is another.
    pub main: Option<Arc<Self>>,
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
    /// The risks that its plan has shown for it.
    foreseen: Vec<Risk>,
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
    /// The risks that the question showed for the step at hand.
    foreseen: Vec<Risk>,
}

impl ApprovedPlan {
    pub fn for_a_step_shown_with(&self, risks: &[Risk]) -> Self {
        Self { foreseen: risks.to_vec(), ..self.clone() }
    }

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
            let foreseen = request.plan.map(|plan| plan.foreseen).unwrap_or_default();
            return Ok(Approved { subject: request.subject, approver, foreseen, surface: None, stop });
        }
        let session_id = request.subject.session_id.clone();
        let _turn = tokio::select! {
            biased;
            turn = self.lock_persons_screen(call) => turn?,
            error = withdrawn() => return Err(error),
        };
        let answered = self.ask_about(call, lock, request, withdrawn).await;
        self.clear_persons_screen(&session_id).await;
        self.overlay.dim(&session_id).await;
        answered
    }

    /// Asks until the answer is a yes to the window as it then is.
    async fn ask_about<F: Future<Output = Error>>(
        &self,
        call: &Call,
        lock: &InputLock,
        request: Request,
        withdrawn: impl Fn() -> F,
    ) -> Result<Approved> {
        let Request { mut choices, mut subject, .. } = request;
        let mut surface = None;
        let mut repeats = 0;
        // It lasts through a pick, so that one command can pick and approve.
        let mut code = Code::random();
        let mut changed = call.stop.unless_interrupted(self.look_again(&subject)).await??;
        loop {
            if let Some(changed) = changed.take() {
                repeats += 1;
                if repeats > MAX_REPEATS {
                    return Err(changed.error);
                }
                subject = choices.rebind(&subject, changed.scene, changed.what).map_err(|_| changed.error)?;
                self.look_at_pixels(&mut subject.binding).await?;
                call.describe_subject(&subject);
                code = Code::random();
            }
            subject.offer = self.offer(&subject).await?;
            let question = self.question_about(&subject, &choices, &code);
            let response = match self.ask(call, lock, question, withdrawn()).await? {
                Ending::Answered(response) => response,
                Ending::Changed(it) => {
                    changed = Some(it);
                    continue;
                }
            };
            surface = response.surface.or(surface);
            if let Answer::Pick(number) = response.answer {
                // A control that cannot take the action is not picked, and the question stands.
                if let Ok(picked) = choices.subject(number) {
                    subject = picked;
                    self.look_at_pixels(&mut subject.binding).await?;
                    call.describe_subject(&subject);
                }
                continue;
            }
            let_the_click_end(call, response.channel).await?;
            changed = call.stop.unless_interrupted(self.look_again(&subject)).await??;
            if changed.is_some() {
                continue;
            }
            let taken = match response.answer {
                Answer::Grant => subject.offer,
                Answer::Always => Offer { app: false, ..subject.offer },
                _ => Offer::default(),
            };
            self.take_up(call, &subject, taken, response.channel).await?;
            let approver = Approver::Person(response.channel);
            let stop = call.stop.on_behalf_of(&subject.client);
            return Ok(Approved { subject, approver, foreseen: Vec::new(), surface, stop });
        }
    }

    fn question_about(&self, subject: &Subject, choices: &Choices, code: &Code) -> Question {
        let settings = &self.policy.config_or_default().approval;
        let mut prompt = Prompt::new(PromptKind::Action, &subject.client, subject.summary(), settings);
        prompt.subject = Some(subject.clone());
        prompt.code = code.clone();
        let mut others = candidate_outlines(&subject.session_id, &choices.candidates);
        others.remove(subject.number - 1);
        Question { prompt, owner: subject.session_id.clone(), others }
    }

    pub async fn approve_plan(&self, call: &Call, prompt: Prompt) -> Result<ApprovedPlan> {
        let id = prompt.id.clone();
        Ok(ApprovedPlan { channel: self.ask_alone(call, prompt).await?, id, foreseen: Vec::new() })
    }

    /// Puts a question that has no control to the person, and says where the yes came from.
    pub async fn ask_alone(&self, call: &Call, prompt: Prompt) -> Result<Channel> {
        let lock = self.scheduler.lock_input_unqueued(&call.stop).await?;
        let lock = self.scheduler.give_way_to_tickets(lock).await?;
        let _turn = self.lock_persons_screen(call).await?;
        let owner = prompt.id.clone();
        let question = Question { prompt, owner: owner.clone(), others: Vec::new() };
        let ending = self.ask(call, &lock, question, std::future::pending()).await;
        self.clear_persons_screen(&owner).await;
        self.overlay.remove(&owner).await;
        match ending? {
            Ending::Answered(response) => {
                let_the_click_end(call, response.channel).await?;
                Ok(response.channel)
            }
            Ending::Changed(changed) => Err(changed.error),
        }
    }
}

async fn let_the_click_end(call: &Call, channel: Channel) -> Result<()> {
    if channel == Channel::Console {
        call.stop.unless_interrupted(sleep(DOUBLE_CLICK)).await?;
    }
    Ok(())
}

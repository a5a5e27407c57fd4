//! The person's side: answers, stop and resume, and all that only they can permit.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep},
};

use crate::{
    DesktopName, Reason, Result,
    action::ActionType,
    approvals::{Approvals, Delivery, Response},
    audit::{AuditEvent, Entry},
    call::{Call, Caller, Calls, Purpose},
    config::{Channel, KeyCommand},
    crypto::random_hex,
    deadline::Deadline,
    desktop::{Desktop, Window, spellings},
    disclosure::{
        Disclosure,
        views::{ErrorView, PromptView, Reply},
    },
    grant::{Grant, StandingAnswer},
    plan,
    policy::Policy,
    ports::{Clock, KeyPress},
    privacy::Masking,
    prompt::{Answer, Prompt, PromptKind},
    reader::Reader,
    recorder::Recorder,
    scene_reader::ReadPorts,
    text::quote,
    time::Timestamp,
    within,
};

/// How often a yes that came before its question was armed is offered again.
const ARMING_POLL: Duration = Duration::from_millis(20);

pub struct Person {
    pub(crate) ports: Arc<ReadPorts>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) policy: Arc<Policy>,
    pub(crate) disclosure: Arc<Disclosure>,
    pub(crate) calls: Arc<Calls>,
    pub(crate) recorder: Arc<Recorder>,
    pub(crate) approvals: Arc<Approvals>,
    pub(crate) reader: Arc<Reader>,
}

#[derive(Clone, Debug)]
pub struct GrantRequest {
    pub client: String,
    pub app: String,
    pub desktop: Option<DesktopName>,
    pub actions: Vec<ActionType>,
    pub ttl_secs: Option<u32>,
    pub uses: Option<u32>,
}

impl Person {
    fn masked<T>(&self, result: Result<T>) -> Reply<T> {
        result.map_err(|error| self.calls.mask(error))
    }

    /// The question on the screen.
    pub fn pending(&self, from: Channel) -> Option<PromptView> {
        self.approvals.pending.current().map(|prompt| self.view(&prompt, from))
    }

    /// Real text is for the person. A terminal that may be an agent's could otherwise read by asking.
    fn view(&self, prompt: &Prompt, from: Channel) -> PromptView {
        let disclosure = &self.disclosure;
        let is_the_person = self.policy.is_the_person(from);
        (if is_the_person { disclosure.masker_for_the_approver() } else { disclosure.masker() })
            .prompt(prompt)
    }

    /// Takes an answer from a terminal or the console. A yes is held until the question is armed.
    pub async fn decide(
        &self,
        approver: &Caller,
        id: &str,
        answer: Answer,
        code: Option<String>,
    ) -> Reply<PromptView> {
        let call = self.calls.begin(approver, Purpose::Request);
        let prompt = call.finish(self.deliver(&call, id, answer, code).await).await?;
        Ok(self.view(&prompt, approver.channel()))
    }

    async fn deliver(&self, call: &Call, id: &str, answer: Answer, code: Option<String>) -> Result<Prompt> {
        let desktop = match self.ports.focus.desktop().await {
            Ok(desktop) => desktop,
            Err(error) if error.reason == Reason::NoDisplay && self.asks_without_a_screen() => {
                Desktop::default()
            }
            // Without the windows, the one that says yes could not be kept from becoming a target.
            Err(error) if answer != Answer::Deny => return Err(error),
            Err(_) => Desktop::default(),
        };
        let surface = self.surface_of(&call.caller, &desktop);
        let channel =
            if code.is_some() && answer != Answer::Deny { Channel::Code } else { call.caller.channel() };
        let response = Response { answer, channel, code, surface: surface.cloned() };
        loop {
            if let Delivery::Taken(prompt) =
                self.approvals.pending.deliver(Some(id), response.clone(), Instant::now())?
            {
                if let Some(surface) = surface {
                    self.policy.add_approval_surface(surface, &desktop);
                }
                return Ok(*prompt);
            }
            sleep(ARMING_POLL).await;
        }
    }

    fn asks_without_a_screen(&self) -> bool {
        self.approvals.pending.current().is_some_and(|prompt| !prompt.is_on_a_screen)
    }

    /// The focused window, if the approver runs in it and the question is not about it.
    fn surface_of<'a>(&self, approver: &Caller, desktop: &'a Desktop) -> Option<&'a Window> {
        let focused = desktop.focused()?;
        let subject = self.approvals.pending.current().and_then(|prompt| prompt.subject);
        let is_the_target =
            subject.is_some_and(|it| it.binding.window().is_some_and(|target| target.is_same(focused)));
        if is_the_target || !self.ports.ancestry(approver.pid).runs_in(focused) {
            return None;
        }
        Some(focused)
    }

    pub(crate) async fn obey_keys(self: Arc<Self>, mut presses: mpsc::Receiver<KeyPress>) {
        while let Some(KeyPress { command, from_hardware, at }) = presses.recv().await {
            let answer = match command {
                // Stopping is safe from any source, a remote desktop included.
                KeyCommand::Stop => {
                    if let Err(error) = self.policy.stop(&Channel::Keys.to_string()).await {
                        tracing::error!("{error}");
                    }
                    continue;
                }
                KeyCommand::Deny if !self.approvals.hotkeys.can_approve().await => Answer::Deny,
                _ if !from_hardware => continue,
                KeyCommand::Approve => Answer::Approve,
                KeyCommand::Deny => Answer::Deny,
                KeyCommand::Grant => Answer::Grant,
                KeyCommand::Pick(number) => Answer::Pick(number),
            };
            // A press that comes too early or does not apply is simply not an answer.
            let _ = self.approvals.pending.deliver(
                None,
                Response { answer, channel: Channel::Keys, code: None, surface: None },
                at,
            );
        }
    }

    /// Stops everything, which anyone may. An error means only that the stop will not outlast the daemon.
    pub async fn stop(&self, by: &str) -> Reply<()> {
        self.masked(self.policy.stop(by).await)
    }

    pub async fn resume(&self, from: Channel) -> Reply<()> {
        let asked = self.calls.stop_token(&Caller::named(&from.to_string()));
        if !self.policy.stop_signal.is_engaged() {
            return Ok(());
        }
        let channel = self
            .consent(from, PromptKind::Resume, "Lift the stop, so that clients can act again".to_owned())
            .await?;
        let recorded = self
            .recorder
            .record(Entry { approver: channel.to_string(), ..Entry::new(AuditEvent::Resume) })
            .await;
        self.masked(recorded.and_then(|recorded| self.policy.resume(&asked, recorded)))
    }

    /// Lets a client read raw text, and returns until when. Zero seconds ends that.
    pub async fn unmask(&self, client: &str, ttl_secs: u32) -> Reply<Timestamp> {
        let asked = self.calls.stop_token(&Caller::named(client));
        let life = Duration::from_secs(self.masked(within("ttl_secs", Some(ttl_secs), 0..=3_600, 0))?.into());
        let entry = |channel: Channel, detail: String| Entry {
            client: client.to_owned(),
            approver: channel.to_string(),
            detail,
            ..Entry::new(AuditEvent::Override)
        };
        if life.is_zero() {
            self.disclosure.end_override(client);
            self.recorder.record_or_log(entry(Channel::Terminal, "raw text ended".to_owned())).await;
            return Ok(self.clock.now());
        }
        let summary = format!("Let {client} read unmasked text for {}", humantime::format_duration(life));
        let channel = self.consent(Channel::Terminal, PromptKind::Unmask, summary).await?;
        let deadline = Deadline::after(&self.clock, life);
        let until = deadline.announced();
        let recorded =
            self.masked(self.recorder.record(entry(channel, format!("raw text until {until}"))).await)?;
        self.masked(self.disclosure.start_override(asked, deadline, recorded))?;
        Ok(until)
    }

    pub fn grants(&self) -> Vec<Grant> {
        self.policy.grants.live()
    }

    pub fn answers(&self) -> Vec<StandingAnswer> {
        self.policy.answers.all()
    }

    /// The names that the audit record may have for this app, and whether any such app is known.
    pub async fn names_of_app(&self, given: &str) -> (Vec<String>, bool) {
        let real = self.reader.real_name(&self.reader.known_apps().await, given);
        let names = [given].into_iter().chain(real.as_deref().ok());
        let names = names.flat_map(|name| [name, name.rsplit(['/', '\\']).next().unwrap_or(name)]);
        (names.flat_map(spellings).collect(), real.is_ok())
    }

    /// The refusal of a name that is neither a known app's nor among those that are `recorded`.
    pub async fn no_such_app(&self, given: &str, recorded: &[String]) -> ErrorView {
        self.calls.mask(self.reader.known_apps().await.no_such_app(given, recorded))
    }

    pub async fn grant(&self, request: GrantRequest) -> Reply<Grant> {
        let asked = self.calls.stop_token(&Caller::named(&request.client));
        let (mut grant, life) = self.masked(self.draft_grant(request).await)?;
        let summary = format!(
            "Let {} do {} in {}{} for {}, without asking where it is harmless",
            grant.client,
            grant.describe_actions(),
            quote(&grant.app),
            grant.describe_desktop(),
            humantime::format_duration(life)
        );
        let channel = self.consent(Channel::Terminal, PromptKind::Grant, summary).await?;
        grant.expires_at = self.clock.now() + life;
        self.masked(self.approvals.add_grant(grant.clone(), channel, &asked).await)?;
        Ok(grant)
    }

    /// Checks a request. The grant's life begins only once the person has said yes.
    async fn draft_grant(&self, request: GrantRequest) -> Result<(Grant, Duration)> {
        let GrantRequest { client, app, desktop, actions, ttl_secs, uses } = request;
        let default_secs = self.policy.config().await?.approval.grant_secs.0;
        let life = Duration::from_secs(within("ttl_secs", ttl_secs, 1..=86_400, default_secs)?.into());
        within("uses", uses, 1..=1_000_000, 1)?;
        let app = app.trim().to_owned();
        if app.is_empty() || app.contains('*') || app.len() > 1_000 {
            return Err(
                Reason::BadRequest.error("a grant is for one app", "Give its name from `foreclick windows`.")
            );
        }
        let app = self.reader.real_name(&self.reader.known_apps().await, &app)?;
        let expires_at = self.clock.now();
        Ok((
            Grant {
                id: random_hex(4),
                client,
                app,
                program: None,
                desktop,
                actions,
                expires_at,
                uses_left: uses,
            },
            life,
        ))
    }

    /// Ends one grant or answer, or all of both, and the unspent tickets that they gave.
    pub async fn revoke(&self, from: Channel, id: Option<&str>) -> Reply<(Vec<Grant>, Vec<StandingAnswer>)> {
        let (grants, grants_saved) = self.policy.grants.revoke(id);
        let (answers, answers_saved) = self.policy.answers.revoke(id);
        if let Some(id) = id
            && grants.is_empty()
            && answers.is_empty()
        {
            let error = Reason::NotFound
                .error(format!("there is no grant or answer {}", quote(id)), "`foreclick grant` lists them.");
            return self.masked(Err(error));
        }
        let of_grants = grants.iter().map(|grant| grant.audit_entry(AuditEvent::Revoke, from));
        let of_answers = answers.iter().map(|answer| answer.audit_entry(AuditEvent::Revoke, from));
        for entry in of_grants.chain(of_answers).collect::<Vec<_>>() {
            self.recorder.record_or_log(entry).await;
        }
        self.masked(grants_saved.and(answers_saved))?;
        Ok((grants, answers))
    }

    /// A new token inherits what its client has been given, and is then a way to permit more.
    pub async fn consent_to_token(&self, client: &str) -> Reply<Channel> {
        let holds_something = self.grants().iter().any(|grant| grant.client == client)
            || self.answers().iter().any(|answer| answer.client == client)
            || self.disclosure.level_for(client) == Masking::Raw;
        // Whoever has left the code out wants a terminal to be able to do nothing.
        let takes_codes = self.masked(self.policy.config().await)?.approval.channels.has(Channel::Code);
        if takes_codes && !holds_something {
            return Ok(Channel::Terminal);
        }
        self.consent(Channel::Terminal, PromptKind::Token, format!("Make a token that acts as {client}"))
            .await
    }

    /// The console sees real text and pictures, whether or not it may answer.
    pub async fn consent_to_console(&self) -> Reply<Channel> {
        self.consent(Channel::Terminal, PromptKind::Console, "Sign a browser in to the console".to_owned())
            .await
    }

    /// For ending a desktop in a way that may lose their work.
    pub(crate) async fn consent_to_ending(&self, from: Channel, summary: String) -> Reply<Channel> {
        self.consent(from, PromptKind::Desktop, summary).await
    }

    /// Records what the person has done with a client's tokens, or the console's.
    pub async fn record_token_event(&self, client: &str, channel: Channel, what: &str) -> Reply<()> {
        let entry = Entry {
            client: client.to_owned(),
            approver: channel.to_string(),
            detail: what.to_owned(),
            ..Entry::new(AuditEvent::Token)
        };
        self.masked(self.recorder.record(entry).await.map(drop))
    }

    /// Puts the saved configuration in force, or says why it is not.
    pub async fn reload(&self) -> Reply<()> {
        let old = self.masked(self.policy.whole_config().await)?;
        let Some(held) = self.policy.held() else {
            return self.masked(self.policy.unapplied().map_or(Ok(()), Err));
        };
        let loosenings = held.config.loosenings(&old);
        self.masked(check_fits_the_caption(&loosenings))?;
        let detail = format!("Permit more: {}", loosenings.join(", "));
        let summary = "Let config.toml permit more".to_owned();
        let channel = self.consent_to_all(Channel::Terminal, PromptKind::Policy, summary, loosenings).await?;
        let entry = Entry { approver: channel.to_string(), detail, ..Entry::new(AuditEvent::Policy) };
        let recorded = self.masked(self.recorder.record(entry).await)?;
        self.masked(self.policy.apply_held(held, recorded).await)
    }

    /// Gets the person's yes to a command that permits more. From an approval channel, the command is
    /// itself that yes. Otherwise it is put to them as a question.
    async fn consent(&self, from: Channel, kind: PromptKind, summary: String) -> Reply<Channel> {
        self.consent_to_all(from, kind, summary, Vec::new()).await
    }

    /// The same, for a question that has a list of `steps`.
    async fn consent_to_all(
        &self,
        from: Channel,
        kind: PromptKind,
        summary: String,
        steps: Vec<String>,
    ) -> Reply<Channel> {
        let mut settings = self.masked(self.policy.config().await)?.approval.clone();
        if settings.channels.has(from) {
            return Ok(from);
        }
        // With the console as the only channel, nothing else could sign it in.
        if settings.channels.0 == [Channel::Console] {
            let can_use_keys = self.approvals.hotkeys.can_approve().await;
            settings.channels.0.push(if can_use_keys { Channel::Keys } else { Channel::Code });
        }
        let asker = if from == Channel::Console { "The console" } else { "A terminal" };
        let prompt = Prompt { steps, ..Prompt::new(kind, asker, summary, &settings) };
        let call = self.calls.begin(&Caller::named(&from.to_string()), Purpose::Request);
        call.describe(|about| about.action = kind.to_string());
        let approvals = self.approvals.clone();
        call.run_to_its_end(|call| async move { Ok(approvals.ask_alone(&call, prompt).await?) }).await
    }
}

/// The person confirms only what they can read whole.
fn check_fits_the_caption(differences: &[String]) -> Result<()> {
    if differences.iter().map(|it| plan::lines_of(it)).sum::<usize>() > plan::MAX_LINES {
        return Err(Reason::LimitExceeded.error(
            format!(
                "config.toml permits {} more things, which is too much to show at once",
                differences.len()
            ),
            "Make the change in parts, with a `foreclick reload` after each.",
        ));
    }
    Ok(())
}

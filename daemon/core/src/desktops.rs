//! The person's desktop and those that were started for agents, each with its gate.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use crate::{
    DesktopName, Error, Reason, Result,
    audit::{AuditEvent, Entry},
    call::{Call, Caller, Purpose},
    disclosure::views::Reply,
    gate::Gate,
    health::Finding,
    host::{DesktopHost, HostedDesktop, Size, VncStream},
    lock,
    ports::Environment,
    stop::Closure,
    text::quote,
};

const MAX_DESKTOPS: usize = 8;

/// How long apps get to close, and how often it is seen whether they have.
const CLOSING: Duration = Duration::from_secs(6);
const POLL: Duration = Duration::from_millis(50);

/// A window manager that has just been started again lists no windows for a moment.
const STAYING_EMPTY: Duration = Duration::from_millis(1_500);
const UPKEEP: Duration = Duration::from_secs(1);

pub struct Desktops {
    pub main: Arc<Gate>,
    host: Arc<dyn DesktopHost>,
    running: Mutex<BTreeMap<DesktopName, Running>>,
    /// Held to start one, to end one or to change who has it.
    changing: tokio::sync::Mutex<()>,
}

#[derive(Clone)]
struct Running {
    hosted: Arc<dyn HostedDesktop>,
    gate: Arc<Gate>,
}

/// Where a request wants to go, and where its token may.
#[derive(Clone, Debug, Default)]
pub struct Destination {
    pub named: Option<String>,
    pub confined_to: Option<DesktopName>,
}

#[derive(Debug)]
pub struct DesktopView {
    pub name: DesktopName,
    pub size: Size,
    pub is_taken_over: bool,
    /// The apps that have a window.
    pub apps: Vec<String>,
    pub environment: Environment,
}

impl Running {
    fn is_taken_over(&self) -> bool {
        self.gate.policy.stop_signal.closure() == Some(Closure::TakenOver)
    }

    async fn apps(&self) -> Result<Vec<String>> {
        let windows = self.gate.ports.focus.desktop().await?.windows;
        let mut names: Vec<String> =
            windows.into_iter().filter(|it| !it.is_dock).map(|it| it.app.name).collect();
        names.sort();
        names.dedup();
        Ok(names)
    }

    async fn view(&self) -> DesktopView {
        DesktopView {
            name: self.hosted.name().clone(),
            size: self.hosted.size(),
            is_taken_over: self.is_taken_over(),
            apps: self.apps().await.unwrap_or_default(),
            environment: self.hosted.environment().clone(),
        }
    }
}

fn entry(call: &Call, what: &str) -> Entry {
    Entry { detail: what.to_owned(), ..call.entry(AuditEvent::Desktop) }
}

impl Desktops {
    /// Takes up the desktops that an earlier daemon has left running.
    pub async fn new(main: Arc<Gate>, host: Arc<dyn DesktopHost>) -> Arc<Self> {
        let desktops = Arc::new(Self { main, host, running: Mutex::default(), changing: Default::default() });
        for hosted in desktops.host.recover().await {
            desktops.add(hosted);
        }
        desktops
    }

    fn add(self: &Arc<Self>, hosted: Arc<dyn HostedDesktop>) -> Running {
        let gate = self.main.on(hosted.name(), hosted.ports(), hosted.environment());
        gate.set_closure(hosted.is_taken_over().then_some(Closure::TakenOver));
        let running = Running { hosted, gate };
        lock(&self.running).insert(running.hosted.name().clone(), running.clone());
        tokio::spawn(keep_running(Arc::downgrade(self), running.clone()));
        running
    }

    fn get(&self, name: &DesktopName) -> Result<Running> {
        if name.is_main() {
            return Err(Reason::BadRequest
                .error("main is the name of the person's own desktop", "Give another, such as work."));
        }
        self.host.check_supported()?;
        lock(&self.running).get(name).cloned().ok_or_else(|| {
            Reason::NotFound.error(
                format!("no desktop called {name} is running"),
                format!("The person can start it with `foreclick desktop start {name}`."),
            )
        })
    }

    fn gates(&self) -> Vec<Arc<Gate>> {
        let others: Vec<_> = lock(&self.running).values().map(|it| it.gate.clone()).collect();
        [vec![self.main.clone()], others].concat()
    }

    /// The gate that a client's request goes through. A refusal is recorded.
    pub async fn gate(&self, caller: &Caller, to: &Destination) -> Reply<Arc<Gate>> {
        match self.find_gate(to) {
            Ok(gate) => Ok(gate),
            Err(error) => Err(self.main.calls.refuse(caller, error).await),
        }
    }

    /// The same for a call on a session, which need not name its desktop again.
    pub async fn gate_of_session(&self, caller: &Caller, to: &Destination, id: &str) -> Reply<Arc<Gate>> {
        let is_free = to.named.is_none() && to.confined_to.is_none();
        match self.gates().into_iter().find(|gate| is_free && gate.sessions.has(id)) {
            Some(gate) => Ok(gate),
            None => self.gate(caller, to).await,
        }
    }

    fn find_gate(&self, Destination { named, confined_to }: &Destination) -> Result<Arc<Gate>> {
        let named: Option<DesktopName> = named.as_deref().map(str::parse).transpose()?;
        if let (Some(named), Some(own)) = (&named, confined_to)
            && named != own
        {
            return Err(Reason::PolicyDenied.error(
                format!("this client's token is only for the desktop {own}, and not for {named}"),
                "Leave the desktop out, or ask the person for another token.",
            ));
        }
        match named.as_ref().or(confined_to.as_ref()).filter(|name| !name.is_main()) {
            Some(name) => Ok(self.get(name)?.gate),
            None => Ok(self.main.clone()),
        }
    }

    /// Runs one of the person's commands to its end, even if they hang up.
    async fn command<T: Send + 'static, F: Future<Output = Result<T>> + Send + 'static>(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        work: impl FnOnce(Arc<Self>, Arc<Call>, DesktopName) -> F + Send + 'static,
    ) -> Reply<T> {
        let (desktops, name) = (self.clone(), name.parse::<DesktopName>());
        let work = |call: Arc<Call>| async move {
            let name = name?;
            call.describe(|about| about.desktop = name.unless_main().unwrap_or_default());
            Ok(work(desktops, call, name).await?)
        };
        self.main.calls.begin(caller, Purpose::Request).run_to_its_end(work).await
    }

    /// One that already runs at that size is left as it is.
    pub async fn start(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        size: Option<String>,
    ) -> Reply<DesktopView> {
        let work = |this: Arc<Self>, call: Arc<Call>, name: DesktopName| async move {
            let size: Option<Size> = size.as_deref().map(str::parse).transpose()?;
            let _changing = this.changing.lock().await;
            match this.get(&name) {
                Ok(running) if size.is_none_or(|size| size == running.hosted.size()) => {
                    return Ok(running.view().await);
                }
                Ok(_) => {
                    let cause = format!("the desktop {name} is running already, at another size");
                    return Err(Reason::WrongState.error(cause, "Stop it first, or give another name."));
                }
                Err(error) if error.reason != Reason::NotFound => return Err(error),
                Err(_) => {}
            }
            if lock(&this.running).len() >= MAX_DESKTOPS {
                let cause = format!("{MAX_DESKTOPS} desktops are running, which is the limit");
                return Err(Reason::LimitExceeded.error(cause, "End one with `foreclick desktop stop`."));
            }
            let running = this.add(this.host.start(&name, size.unwrap_or_default()).await?);
            this.main.recorder.record_or_log(entry(&call, "started")).await;
            Ok(running.view().await)
        };
        self.command(caller, name, work).await
    }

    pub async fn list(&self) -> Vec<DesktopView> {
        let running: Vec<Running> = lock(&self.running).values().cloned().collect();
        join_all(running.iter().map(Running::view)).await
    }

    /// Asks its apps to close, and ends it if all do. With `force` it ends anyway, and returns those that had not.
    pub async fn stop(self: &Arc<Self>, caller: &Caller, name: &str, force: bool) -> Reply<Vec<String>> {
        if let Ok(running) = name.parse().and_then(|name| self.get(&name))
            && (force || running.is_taken_over())
            && !running.apps().await.is_ok_and(|apps| apps.is_empty())
        {
            let cost = if force { "and lose the unsaved work there" } else { "which you have taken over" };
            let summary = format!("End the desktop {}, {cost}", running.hosted.name());
            self.main.person.consent_to_ending(caller.channel(), summary).await?;
        }
        let work = move |this: Arc<Self>, call: Arc<Call>, name: DesktopName| async move {
            let running = this.get(&name)?;
            {
                // Without its window manager, it would seem to have no apps.
                let _changing = this.changing.lock().await;
                running.hosted.keep_running().await;
            }
            let left = match close_apps(&running).await {
                Ok(left) if left.is_empty() || force => left,
                Ok(left) => return Err(will_not_close(&name, &left)),
                Err(_) if force => Vec::new(),
                Err(error) => {
                    let hint = format!("`foreclick desktop stop {name} --force` ends it anyway.");
                    return Err(Error { hint, ..error });
                }
            };
            let _changing = this.changing.lock().await;
            this.end(&running).await?;
            let what = if left.is_empty() {
                "stopped".to_owned()
            } else {
                format!("stopped, ending {}", left.join(", "))
            };
            this.main.recorder.record_or_log(entry(&call, &what)).await;
            Ok(left)
        };
        self.command(caller, name, work).await
    }

    /// The caller holds `changing`.
    async fn end(&self, running: &Running) -> Result<()> {
        if running.gate.policy.stop_signal.closure() == Some(Closure::Ended) {
            return Ok(());
        }
        running.gate.set_closure(Some(Closure::Ended));
        lock(&self.running).remove(running.hosted.name());
        running.gate.wind_down().await;
        running.hosted.end().await
    }

    /// Gives the desktop to the person, and returns once no client acts or reads there. Or gives it back.
    pub async fn set_taken_over(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
        is_taken: bool,
    ) -> Reply<DesktopView> {
        let work = move |this: Arc<Self>, call: Arc<Call>, name: DesktopName| async move {
            this.check_is_the_person(&call)?;
            let _changing = this.changing.lock().await;
            let running = this.get(&name)?;
            if running.is_taken_over() != is_taken {
                // A daemon that dies must not open the desktop while the person is signing in.
                running.hosted.save_taken_over(is_taken)?;
                running.gate.set_closure(is_taken.then_some(Closure::TakenOver));
                running.gate.wind_down().await;
                let what = if is_taken { "taken over" } else { "handed back" };
                this.main.recorder.record_or_log(entry(&call, what)).await;
            }
            Ok(running.view().await)
        };
        self.command(caller, name, work).await
    }

    pub fn is_taken_over(&self, name: &DesktopName) -> bool {
        self.get(name).is_ok_and(|running| running.is_taken_over())
    }

    /// The live picture. Nothing in it is blanked, so it is for the person alone.
    pub async fn connect_viewer(
        self: &Arc<Self>,
        caller: &Caller,
        name: &str,
    ) -> Reply<(DesktopName, Box<dyn VncStream>)> {
        let work = |this: Arc<Self>, call: Arc<Call>, name: DesktopName| async move {
            this.check_is_the_person(&call)?;
            let stream = this.get(&name)?.hosted.connect_viewer().await?;
            Ok((name, stream))
        };
        self.command(caller, name, work).await
    }

    fn check_is_the_person(&self, call: &Call) -> Result<()> {
        if self.main.policy.is_the_person(call.caller.channel()) {
            return Ok(());
        }
        Err(Reason::PrivacyDenied.error(
            "a terminal can neither watch a desktop nor take it over, unless it is an approval channel",
            "Use `foreclick desktop show`.",
        ))
    }

    /// A part that is missing is no fault, since nobody has to use such a desktop.
    pub async fn diagnose(&self, viewer: &str) -> Finding {
        let said = match self.host.diagnose().await {
            Ok(parts) => format!("{} running; {parts}; {viewer}", lock(&self.running).len()),
            Err(error) => format!("not available: {}. {}", error.message, error.hint),
        };
        self.main.health.finding("desktops", Ok(said))
    }

    /// Ends all that a client holds or has under way, once its tokens have been revoked.
    pub fn disconnect(&self, client: &str) {
        self.gates().iter().for_each(|gate| gate.disconnect(client));
    }

    pub fn revoke_leave_for_pictures(&self) {
        self.gates().iter().for_each(|gate| gate.policy.pictures.clear());
    }

    /// Halts input everywhere. The desktops go on, for the next daemon.
    pub async fn shut_down(&self) {
        join_all(self.gates().iter().map(|gate| gate.shut_down())).await;
    }
}

/// Returns those that stay open.
async fn close_apps(running: &Running) -> Result<Vec<String>> {
    running.hosted.ask_apps_to_close().await?;
    let deadline = Instant::now() + CLOSING;
    let mut last_seen = Instant::now();
    loop {
        let left = running.apps().await?;
        if !left.is_empty() {
            last_seen = Instant::now();
            if last_seen >= deadline {
                return Ok(left);
            }
        } else if last_seen.elapsed() >= STAYING_EMPTY {
            return Ok(left);
        }
        sleep(POLL).await;
    }
}

fn will_not_close(name: &DesktopName, apps: &[String]) -> Error {
    let apps: Vec<String> = apps.iter().map(|app| quote(app)).collect();
    Reason::WrongState.error(
        format!("the desktop {name} is still running, since {} did not close", apps.join(" and ")),
        format!(
            "There may be unsaved work. Look with `foreclick desktop show {name}`, or add --force to lose it."
        ),
    )
}

async fn keep_running(desktops: Weak<Desktops>, running: Running) {
    loop {
        sleep(UPKEEP).await;
        let Some(desktops) = desktops.upgrade() else { return };
        let _changing = desktops.changing.lock().await;
        if running.gate.policy.stop_signal.closure() == Some(Closure::Ended) {
            return;
        }
        if !running.hosted.keep_running().await {
            let detail =
                desktops.end(&running).await.map_or_else(|it| it.message, |()| "its display died".to_owned());
            running.gate.recorder.record_or_log(Entry { detail, ..Entry::new(AuditEvent::Desktop) }).await;
        }
    }
}

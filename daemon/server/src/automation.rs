//! The clients' service. Each handler translates, and calls the gate once.

use foreclick_core::{
    Reason, Result,
    approval::Prompt,
    desktop::Target,
    doors::Door,
    error::Dispatched,
    gate::{Aim, Caller, Confirmation, News, Proposal, SceneRequest},
    text::quote,
};
use foreclick_proto::v1::{self as pb, act_response::Update, automation_service_server::AutomationService};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tonic::{Request, Response, Status};

use crate::{
    Daemon, MAX_EVENT_STREAMS, checks, doors,
    guard::open,
    requests,
    updates::{self, Streamed},
    wire::{self, Reply, reply, status},
};

impl Daemon {
    /// A request that cannot be understood is a refusal like any other.
    async fn parsed<T>(&self, caller: &Caller, parsed: Result<T>) -> std::result::Result<T, Status> {
        match parsed {
            Ok(value) => Ok(value),
            Err(error) => Err(status(self.gate.refuse(caller, error).await)),
        }
    }

    /// Each question that the person is asked, as the caller may see it.
    fn approvals(
        &self,
        caller: &Caller,
        mut questions: mpsc::Receiver<Prompt>,
    ) -> impl Stream<Item = Box<pb::Approval>> + use<> {
        let masking = self.gate.masking_for(caller);
        stream::poll_fn(move |context| questions.poll_recv(context))
            .map(move |prompt| Box::new(wire::approval(&prompt, masking)))
    }

    fn place_for_stream(&self) -> std::result::Result<OwnedSemaphorePermit, Status> {
        self.event_streams.clone().try_acquire_owned().map_err(|_| {
            status(
                Reason::LimitExceeded
                    .error(format!("{MAX_EVENT_STREAMS} event streams are open"), "Close some."),
            )
        })
    }
}

#[tonic::async_trait]
impl AutomationService for Daemon {
    async fn get_status(&self, request: Request<pb::GetStatusRequest>) -> Reply<pb::GetStatusResponse> {
        let status = self.gate.status(&open(request)?.0).await;
        let blocked = status.blocked.as_ref();
        reply(Ok(pb::GetStatusResponse {
            exec_enabled: status.exec_enabled,
            exec_available: blocked.is_none(),
            blocked_reason: blocked.map(|error| error.reason.to_string()),
            blocked_message: blocked.map(|error| error.message.clone()),
            blocked_hint: blocked.map(|error| error.hint.clone()),
            bind_address: status.bind_address.map(|address| address.to_string()),
            allowed_commands: status.allowed_commands,
            workspaces: status.workspaces,
            stopped: status.stopped,
            config_warning: status.config_warning.map(|error| format!("{}. {}", error.message, error.hint)),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            pid: std::process::id(),
            active_sessions: status.active_sessions as u32,
            approval_pending: status.approval_pending,
            approval_channels: wire::names(status.channels),
            masking: status.masking.as_str().to_owned(),
        }))
    }

    async fn diagnose(&self, request: Request<pb::DiagnoseRequest>) -> Reply<pb::DiagnoseResponse> {
        let masking = self.gate.masking_for(&open(request)?.0);
        let of_gate = self.gate.diagnose().await.into_iter().map(|finding| (finding.name, finding.outcome));
        let of_files = checks::run(&self.home, &self.audit).await;
        let of_files = of_files.map(|(name, outcome)| (name, outcome.map_err(|error| masking.error(error))));
        let checks = of_gate.chain(of_files).map(|(name, outcome)| {
            let name = name.to_owned();
            match outcome {
                Ok(message) => pb::Check { name, ok: true, message, reason: None, hint: None },
                Err(error) => pb::Check {
                    name,
                    ok: false,
                    message: error.message,
                    reason: Some(error.reason.to_string()),
                    hint: Some(error.hint),
                },
            }
        });
        let checks: Vec<pb::Check> = checks.collect();
        reply(Ok(pb::DiagnoseResponse { ok: checks.iter().all(|check| check.ok), checks }))
    }

    async fn list_windows(&self, request: Request<pb::ListWindowsRequest>) -> Reply<pb::ListWindowsResponse> {
        let windows = self.gate.windows(&open(request)?.0).await;
        reply(
            windows.map(|windows| pb::ListWindowsResponse {
                windows: windows.iter().map(wire::window).collect(),
            }),
        )
    }

    async fn screenshot(&self, request: Request<pb::ScreenshotRequest>) -> Reply<pb::ScreenshotResponse> {
        let (caller, pb::ScreenshotRequest { app_name, window_id }) = open(request)?;
        let target = self.parsed(&caller, Target::new(app_name, window_id.as_deref())).await?;
        let picture = self.gate.screenshot(&caller, &target).await.map_err(status)?;
        let encoded =
            tokio::task::spawn_blocking(move || wire::picture(picture)).await.map_err(crate::internal)?;
        reply(encoded.map(|pb::GetPictureResponse { png, bounds, blanked, .. }| pb::ScreenshotResponse {
            png,
            bounds,
            blanked,
        }))
    }

    async fn survey(&self, request: Request<pb::SurveyRequest>) -> Reply<pb::SurveyResponse> {
        let (caller, request) = open(request)?;
        reply(self.gate.survey(&caller, &request.apps).await.map(doors::survey))
    }

    async fn list_menu(&self, request: Request<pb::ListMenuRequest>) -> Reply<pb::ListMenuResponse> {
        let (caller, pb::ListMenuRequest { app_name, window_id }) = open(request)?;
        let target = self.parsed(&caller, Target::new(app_name, window_id.as_deref())).await?;
        reply(self.gate.offers(&caller, &target, Door::Menu).await.map(|(window, offers)| {
            pb::ListMenuResponse {
                app_name: window.app.name,
                commands: offers.into_iter().map(doors::menu_command).collect(),
            }
        }))
    }

    async fn list_scripts(&self, request: Request<pb::ListScriptsRequest>) -> Reply<pb::ListScriptsResponse> {
        let (caller, pb::ListScriptsRequest { app_name, window_id }) = open(request)?;
        let target = self.parsed(&caller, Target::new(app_name, window_id.as_deref())).await?;
        reply(self.gate.offers(&caller, &target, Door::Script).await.map(|(window, offers)| {
            pb::ListScriptsResponse {
                app_name: window.app.name,
                scripts: offers.into_iter().map(doors::script).collect(),
            }
        }))
    }

    type RunStream = Streamed<pb::RunResponse>;

    async fn run(&self, request: Request<pb::RunRequest>) -> Reply<Self::RunStream> {
        let (caller, request) = open(request)?;
        let (request, timeout_secs) = self
            .parsed(&caller, doors::read_run(request).map_err(|error| error.or_dispatched(Dispatched::None)))
            .await?;
        let ((asked, questions), (told, mut news)) = (mpsc::channel(16), mpsc::unbounded_channel());
        let update = |update| pb::RunResponse { update: Some(update) };
        let waiting = self.approvals(&caller, questions).map(pb::run_response::Update::Waiting);
        let (gate, news) =
            (self.gate.clone(), stream::poll_fn(move |context| news.poll_recv(context)).map(doors::news));
        Ok(Response::new(updates::of(stream::select(waiting, news).map(update), async move {
            Ok(Some(update(doors::ending(gate.run(&caller, request, timeout_secs, asked, told).await?))))
        })))
    }

    async fn feed_terminal(
        &self,
        request: Request<pb::FeedTerminalRequest>,
    ) -> Reply<pb::FeedTerminalResponse> {
        let (caller, pb::FeedTerminalRequest { run_id, input, resize }) = open(request)?;
        for feed in self.parsed(&caller, doors::read_feeds(input, resize)).await? {
            self.gate.feed(&caller, &run_id, feed).await.map_err(status)?;
        }
        reply(Ok(pb::FeedTerminalResponse {}))
    }

    async fn get_scene(&self, request: Request<pb::GetSceneRequest>) -> Reply<pb::GetSceneResponse> {
        let (caller, request) = open(request)?;
        let pb::GetSceneRequest { app_name, window_id, fresh, ocr, since } = request;
        let target = self.parsed(&caller, Target::new(app_name, window_id.as_deref())).await?;
        reply(
            self.gate
                .scene(&caller, &SceneRequest { target, fresh, pixels: ocr, since })
                .await
                .map(|view| pb::GetSceneResponse { scene: Some(wire::scene(&view)) }),
        )
    }

    async fn find(&self, request: Request<pb::FindRequest>) -> Reply<pb::FindResponse> {
        let (caller, request) = open(request)?;
        let (target, query) = self.parsed(&caller, requests::read_query(request.query)).await?;
        reply(self.gate.find(&caller, &target, &query).await.map(|(candidates, window, warnings)| {
            pb::FindResponse {
                candidates: candidates
                    .iter()
                    .map(|candidate| wire::candidate(candidate, Some(&window)))
                    .collect(),
                focus: Some(wire::focus(&window)),
                warnings,
            }
        }))
    }

    type ActStream = Streamed<pb::ActResponse>;

    async fn act(&self, request: Request<pb::ActRequest>) -> Reply<Self::ActStream> {
        let (caller, request) = open(request)?;
        let parsed = requests::read_query(request.query)
            .and_then(|query| Ok((query, requests::read_action(request.action)?)));
        let ((target, query), action) =
            self.parsed(&caller, parsed.map_err(|error| error.or_dispatched(Dispatched::None))).await?;
        let (gate, (asked, questions)) = (self.gate.clone(), mpsc::channel(16));
        let update = |update| pb::ActResponse { update: Some(update) };
        let waiting = self.approvals(&caller, questions).map(Update::Waiting).map(update);
        Ok(Response::new(updates::of(waiting, async move {
            let (execution, session) = gate.act(&caller, Aim::Query(target, query), action, asked).await?;
            Ok(Some(update(Update::Finished(Box::new(wire::execution(
                &execution,
                gate.view(&caller, &session),
            ))))))
        })))
    }

    type RunPlanStream = Streamed<pb::RunPlanResponse>;

    async fn run_plan(&self, request: Request<pb::RunPlanRequest>) -> Reply<Self::RunPlanStream> {
        use pb::run_plan_response::Update;
        let (caller, request) = open(request)?;
        let plan = self.parsed(&caller, requests::read_plan(request.steps)).await?;
        let ((asked, questions), (ran, mut steps)) = (mpsc::channel(16), mpsc::unbounded_channel());
        let (gate, waiting) = (self.gate.clone(), self.approvals(&caller, questions).map(Update::Waiting));
        let steps = stream::poll_fn(move |context| steps.poll_recv(context))
            .map(|(number, step)| Update::Ran(Box::new(wire::step(number, &step))));
        let news = stream::select(steps, waiting).map(|update| pb::RunPlanResponse { update: Some(update) });
        Ok(Response::new(updates::of(news, async move {
            gate.run_plan(&caller, &plan, News { asked, ran }).await.map(|()| None)
        })))
    }

    async fn wait(&self, request: Request<pb::WaitRequest>) -> Reply<pb::WaitResponse> {
        let (caller, request) = open(request)?;
        let (target, query) = self.parsed(&caller, requests::read_query(request.query)).await?;
        let condition = self.parsed(&caller, requests::read_condition(&query, request.condition)).await?;
        reply(self.gate.wait(&caller, &target, &query, &condition).await.map(|waited| wire::waited(&waited)))
    }

    async fn execute_scene_action(
        &self,
        request: Request<pb::ExecuteSceneActionRequest>,
    ) -> Reply<pb::ExecuteSceneActionResponse> {
        let (caller, pb::ExecuteSceneActionRequest { scene_id, element_id, action }) = open(request)?;
        let action = requests::read_action(action).map_err(|error| error.or_dispatched(Dispatched::None));
        let (action, aim) = (self.parsed(&caller, action).await?, Aim::Element { scene_id, element_id });
        reply(self.gate.act(&caller, aim, action, mpsc::channel(1).0).await.map(|(execution, session)| {
            let pb::ExecuteResponse { result, outcome } =
                wire::execution(&execution, self.gate.view(&caller, &session));
            pb::ExecuteSceneActionResponse { result, outcome }
        }))
    }

    async fn propose(&self, request: Request<pb::ProposeRequest>) -> Reply<pb::ProposeResponse> {
        let (caller, request) = open(request)?;
        let parsed = requests::read_query(request.query).and_then(|(target, query)| {
            if request.focused_element && !query.names_nothing() {
                return Err(Reason::BadRequest
                    .error("focused_element takes no instruction and no role", "Give one or the other."));
            }
            Ok(Proposal {
                target,
                query,
                ttl_secs: request.session_ttl_secs,
                needs_focus: request.focused_element,
                offer: None,
            })
        });
        let session = self.gate.propose(&caller, &self.parsed(&caller, parsed).await?).await;
        reply(session.map(|session| pb::ProposeResponse {
            session: Some(wire::session(self.gate.view(&caller, &session))),
            capability_token: session.capability_token().to_owned(),
        }))
    }

    async fn highlight(&self, request: Request<pb::HighlightRequest>) -> Reply<pb::HighlightResponse> {
        let (caller, request) = open(request)?;
        let session = self
            .gate
            .session(&caller, &request.session_id, &request.capability_token)
            .await
            .map_err(status)?;
        let shown = self.gate.highlight(&caller, &session, &request.candidate_ids).await;
        reply(shown.map(|()| pb::HighlightResponse {
            session: Some(wire::session(self.gate.view(&caller, &session))),
        }))
    }

    async fn confirm(&self, request: Request<pb::ConfirmRequest>) -> Reply<pb::ConfirmResponse> {
        let (caller, request) = open(request)?;
        let session = self
            .gate
            .session(&caller, &request.session_id, &request.capability_token)
            .await
            .map_err(status)?;
        let confirmation = Confirmation {
            action: self.parsed(&caller, requests::read_action(request.action)).await?,
            candidate_id: request.candidate_id,
            ticket_ttl_secs: request.ticket_ttl_secs,
            is_a_guess: false,
            plan: None,
            asked: None,
        };
        let ticket = self.gate.confirm(&caller, &session, confirmation).await;
        reply(ticket.map(|ticket| pb::ConfirmResponse { ticket: Some(wire::ticket(ticket)) }))
    }

    async fn execute(&self, request: Request<pb::ExecuteRequest>) -> Reply<pb::ExecuteResponse> {
        let (caller, request) = open(request)?;
        let nothing_sent = |error: foreclick_core::Error| error.or_dispatched(Dispatched::None);
        let session = self.gate.session(&caller, &request.session_id, &request.capability_token).await;
        let session = session.map_err(nothing_sent).map_err(status)?;
        let ticket =
            self.parsed(&caller, requests::required("ticket", request.ticket).map_err(nothing_sent)).await?;
        let execution = self.gate.execute(&caller, &session, wire::read_ticket(ticket)).await;
        reply(execution.map(|execution| wire::execution(&execution, self.gate.view(&caller, &session))))
    }

    async fn get_session(&self, request: Request<pb::GetSessionRequest>) -> Reply<pb::GetSessionResponse> {
        let (caller, request) = open(request)?;
        let session = self.gate.session(&caller, &request.session_id, &request.capability_token).await;
        reply(session.map(|session| pb::GetSessionResponse {
            session: Some(wire::session(self.gate.view(&caller, &session))),
        }))
    }

    async fn cancel_session(
        &self,
        request: Request<pb::CancelSessionRequest>,
    ) -> Reply<pb::CancelSessionResponse> {
        let (caller, request) = open(request)?;
        let session = self
            .gate
            .session(&caller, &request.session_id, &request.capability_token)
            .await
            .map_err(status)?;
        let cancelled = self.gate.cancel(&session).await;
        reply(cancelled.map(|()| pb::CancelSessionResponse {
            session: Some(wire::session(self.gate.view(&caller, &session))),
        }))
    }

    type WatchSessionStream = Streamed<pb::WatchSessionResponse>;

    async fn watch_session(
        &self,
        request: Request<pb::WatchSessionRequest>,
    ) -> Reply<Self::WatchSessionStream> {
        let (caller, request) = open(request)?;
        let session = self
            .gate
            .session(&caller, &request.session_id, &request.capability_token)
            .await
            .map_err(status)?;
        let place = self.place_for_stream()?;
        let events =
            stream::unfold((session, request.after_event_id, place), |(session, after, place)| async move {
                let event = session.next_event(after).await?;
                let message = pb::SessionEvent {
                    event_id: event.id,
                    event_type: format!("gui_session.{}", event.name),
                    session_id: session.id().to_owned(),
                    state: event.state.to_string(),
                    reason: event.reason.map(|reason| reason.to_string()),
                    at: event.at.to_string(),
                };
                Some((Ok(pb::WatchSessionResponse { event: Some(message) }), (session, event.id, place)))
            });
        Ok(Response::new(events.boxed()))
    }

    async fn stop(&self, request: Request<pb::StopRequest>) -> Reply<pb::StopResponse> {
        let warning = self.gate.stop(&open(request)?.0.client).await.err().map(|error| error.message);
        reply(Ok(pb::StopResponse { stopped: true, warning }))
    }

    type WatchSummaryStream = Streamed<pb::WatchSummaryResponse>;

    async fn watch_summary(&self, _: Request<pb::WatchSummaryRequest>) -> Reply<Self::WatchSummaryStream> {
        let place = self.place_for_stream()?;
        Ok(Response::new(self.summaries.follow().inspect(move |_| _ = &place).map(Ok).boxed()))
    }

    async fn identify(&self, request: Request<pb::IdentifyRequest>) -> Reply<pb::IdentifyResponse> {
        reply(Ok(pb::IdentifyResponse { client: open(request)?.0.client }))
    }

    async fn admit_peer(&self, request: Request<pb::AdmitPeerRequest>) -> Reply<pb::AdmitPeerResponse> {
        let (caller, pb::AdmitPeerRequest { address }) = open(request)?;
        let admitted = match address.parse() {
            Ok(peer) => self.gate.admit_peer(peer).await,
            Err(_) => Err(Reason::BadRequest
                .error(format!("{} is not an IP address", quote(&address)), "Leave out the port.")),
        };
        self.parsed(&caller, admitted).await.map(|()| Response::new(pb::AdmitPeerResponse {}))
    }
}

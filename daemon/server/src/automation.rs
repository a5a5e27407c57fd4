//! The clients' service. Each handler translates, and calls the core once.

use foreclick_core::{
    DesktopName, Dispatched, Reason, Result,
    apps::ExportKind,
    call::{Caller, Questions},
    desktop::WindowSelector,
    gate::{Aim, Confirmation, Gate},
    limits::Slot,
    reader::SceneRequest,
    sessions::SessionKey,
    text::quote,
};
use foreclick_proto::{
    novnc,
    v1::{self as pb, automation_service_server::AutomationService},
};
use futures_util::{Stream, StreamExt, stream};
use tokio::sync::mpsc;
use tonic::{Request, Response, Status};

use crate::{
    Daemon, checks,
    guard::{destination, open},
    requests,
    updates::{self, Streamed},
    wire::{self, Reply, reply, status},
};

/// A request that cannot be understood is a refusal like any other.
pub async fn parsed<T>(gate: &Gate, caller: &Caller, parsed: Result<T>) -> std::result::Result<T, Status> {
    match parsed {
        Ok(value) => Ok(value),
        Err(error) => Err(status(gate.calls.refuse(caller, error).await)),
    }
}

/// The same for an action, whose error says that no input went out.
pub async fn parsed_action<T>(
    gate: &Gate,
    caller: &Caller,
    action: Result<T>,
) -> std::result::Result<T, Status> {
    parsed(gate, caller, action.map_err(|error| error.or_dispatched(Dispatched::None))).await
}

impl Daemon {
    fn take_stream_slot(&self, caller: &Caller) -> std::result::Result<Slot, Status> {
        let slot = self.event_streams.try_take(&caller.client);
        self.checked(
            slot.map_err(|full| {
                Reason::LimitExceeded.error(full.describe("event streams open"), "Close some.")
            }),
        )
    }
}

/// Where the core tells of each question, and those as the caller is sent them.
pub fn questions() -> (Questions, impl Stream<Item = Box<pb::Approval>>) {
    let (sender, mut asked) = mpsc::channel(16);
    (
        sender,
        stream::poll_fn(move |context| asked.poll_recv(context))
            .map(|prompt| Box::new(wire::approval(prompt))),
    )
}

#[tonic::async_trait]
impl AutomationService for Daemon {
    async fn get_status(&self, request: Request<pb::GetStatusRequest>) -> Reply<pb::GetStatusResponse> {
        let (gate, caller, _) = self.enter(request).await?;
        reply(Ok(wire::daemon_status(gate.health.status(&caller).await)))
    }

    async fn diagnose(&self, request: Request<pb::DiagnoseRequest>) -> Reply<pb::DiagnoseResponse> {
        let (gate, ..) = self.enter(request).await?;
        let health = &gate.health;
        let mut findings = health.diagnose().await;
        let viewer = novnc::folder().map_or(novnc::MISSING, |_| "so is noVNC");
        findings.push(self.desktops.diagnose(viewer).await);
        for (name, outcome) in checks::run(&self.home, &self.audit).await {
            findings.push(health.finding(name, outcome));
        }
        let checks: Vec<pb::Check> = findings.into_iter().map(wire::check).collect();
        reply(Ok(pb::DiagnoseResponse { ok: checks.iter().all(|check| check.ok), checks }))
    }

    async fn list_windows(&self, request: Request<pb::ListWindowsRequest>) -> Reply<pb::ListWindowsResponse> {
        let (gate, caller, _) = self.enter(request).await?;
        let windows = gate.reader.windows(&caller).await.map_err(status)?;
        reply(Ok(pb::ListWindowsResponse { windows: windows.into_iter().map(wire::window).collect() }))
    }

    async fn read(&self, request: Request<pb::ReadRequest>) -> Reply<pb::ReadResponse> {
        let (gate, caller, request) = self.enter(request).await?;
        let request = parsed(&gate, &caller, requests::read_text(request)).await?;
        reply(gate.read_text(&caller, request).await.map(wire::text))
    }

    async fn screenshot(&self, request: Request<pb::ScreenshotRequest>) -> Reply<pb::ScreenshotResponse> {
        let (gate, caller, request) = self.enter(request).await?;
        let request = parsed(&gate, &caller, requests::read_picture(request)).await?;
        let zoom = request.zoom;
        let picture = gate.screenshot(&caller, request).await.map_err(status)?;
        let region = Some(wire::rect(picture.region));
        let pb::GetPictureResponse { png, bounds, blanked, .. } = wire::picture(picture).await?;
        reply(Ok(pb::ScreenshotResponse { png, bounds, blanked, region, zoom }))
    }

    async fn survey(&self, request: Request<pb::SurveyRequest>) -> Reply<pb::SurveyResponse> {
        let (gate, caller, request) = self.enter(request).await?;
        reply(gate.reader.survey(&caller, &request.apps).await.map(wire::apps::survey))
    }

    async fn list_menu(&self, request: Request<pb::ListMenuRequest>) -> Reply<pb::ListMenuResponse> {
        let (gate, caller, pb::ListMenuRequest { app_name, window_id }) = self.enter(request).await?;
        let window = parsed(&gate, &caller, WindowSelector::new(app_name, window_id.as_deref())).await?;
        reply(gate.reader.exports(&caller, &window, ExportKind::Menu).await.map(wire::apps::menu))
    }

    async fn list_scripts(&self, request: Request<pb::ListScriptsRequest>) -> Reply<pb::ListScriptsResponse> {
        let (gate, caller, pb::ListScriptsRequest { app_name, window_id }) = self.enter(request).await?;
        let window = parsed(&gate, &caller, WindowSelector::new(app_name, window_id.as_deref())).await?;
        reply(gate.reader.exports(&caller, &window, ExportKind::Script).await.map(wire::apps::scripts))
    }

    type RunStream = Streamed<pb::RunResponse>;

    async fn run(&self, request: Request<pb::RunRequest>) -> Reply<Self::RunStream> {
        let (gate, caller, request) = self.enter_to_act(request).await?;
        let (request, timeout_secs) = parsed_action(&gate, &caller, requests::read_run(request)).await?;
        let (asked, waiting) = questions();
        let (sender, mut output) = mpsc::unbounded_channel();
        let output = stream::poll_fn(move |context| output.poll_recv(context)).map(wire::apps::run_update);
        let response = |update| pb::RunResponse { update: Some(update) };
        let so_far = stream::select(waiting.map(pb::run_response::Update::Waiting), output).map(response);
        reply(Ok(updates::of(so_far, async move {
            let result = gate.run(&caller, request, timeout_secs, asked, sender).await?;
            Ok(Some(response(wire::apps::run_result(result))))
        })))
    }

    async fn feed_terminal(
        &self,
        request: Request<pb::FeedTerminalRequest>,
    ) -> Reply<pb::FeedTerminalResponse> {
        let (gate, caller, pb::FeedTerminalRequest { run_id, input, resize }) = self.enter(request).await?;
        for feed in parsed(&gate, &caller, requests::read_feeds(input, resize)).await? {
            gate.commands.feed(&caller, &run_id, feed).await.map_err(status)?;
        }
        reply(Ok(pb::FeedTerminalResponse {}))
    }

    async fn get_scene(&self, request: Request<pb::GetSceneRequest>) -> Reply<pb::GetSceneResponse> {
        let (gate, caller, pb::GetSceneRequest { app_name, window_id, fresh, ocr, since }) =
            self.enter(request).await?;
        let window = parsed(&gate, &caller, WindowSelector::new(app_name, window_id.as_deref())).await?;
        let scene = gate.reader.scene(&caller, &SceneRequest { window, fresh, pixels: ocr, since }).await;
        reply(scene.map(|scene| pb::GetSceneResponse { scene: Some(wire::scene(scene)) }))
    }

    async fn find(&self, request: Request<pb::FindRequest>) -> Reply<pb::FindResponse> {
        let (gate, caller, request) = self.enter(request).await?;
        let (window, query) = parsed(&gate, &caller, requests::read_query(request.query)).await?;
        reply(gate.reader.find(&caller, &window, &query).await.map(wire::found))
    }

    type ActStream = Streamed<pb::ActResponse>;

    async fn act(&self, request: Request<pb::ActRequest>) -> Reply<Self::ActStream> {
        use pb::act_response::Update;
        let (gate, caller, request) = self.enter_to_act(request).await?;
        let (window, query) = parsed_action(&gate, &caller, requests::read_query(request.query)).await?;
        let action = parsed_action(&gate, &caller, requests::read_action(request.action)).await?;
        let (asked, waiting) = questions();
        let response = |update| pb::ActResponse { update: Some(update) };
        reply(Ok(updates::of(waiting.map(Update::Waiting).map(response), async move {
            let acted = gate.act(&caller, Aim::Query(window, query), action, asked).await?;
            Ok(Some(response(Update::Finished(Box::new(wire::acted(acted))))))
        })))
    }

    type RunPlanStream = Streamed<pb::RunPlanResponse>;

    async fn run_plan(&self, request: Request<pb::RunPlanRequest>) -> Reply<Self::RunPlanStream> {
        use pb::run_plan_response::Update;
        let (gate, caller, request) = self.enter(request).await?;
        let plan = parsed(&gate, &caller, requests::read_plan(request.steps)).await?;
        let (asked, waiting) = questions();
        let (sender, mut steps) = mpsc::unbounded_channel();
        let steps = stream::poll_fn(move |context| steps.poll_recv(context))
            .map(|(number, step)| Update::Ran(Box::new(wire::step(number, step))));
        let so_far = stream::select(steps, waiting.map(Update::Waiting))
            .map(|update| pb::RunPlanResponse { update: Some(update) });
        reply(Ok(updates::of(so_far, async move {
            gate.run_plan(&caller, plan, asked, sender).await.map(|()| None)
        })))
    }

    async fn wait(&self, request: Request<pb::WaitRequest>) -> Reply<pb::WaitResponse> {
        let (gate, caller, request) = self.enter(request).await?;
        let (window, query) = parsed(&gate, &caller, requests::read_query(request.query)).await?;
        let condition = parsed(&gate, &caller, requests::read_condition(&query, request.condition)).await?;
        reply(gate.reader.wait(&caller, &window, &query, &condition).await.map(wire::waited))
    }

    async fn execute_scene_action(
        &self,
        request: Request<pb::ExecuteSceneActionRequest>,
    ) -> Reply<pb::ExecuteSceneActionResponse> {
        let (gate, caller, pb::ExecuteSceneActionRequest { scene_id, element_id, action }) =
            self.enter_to_act(request).await?;
        let action = parsed_action(&gate, &caller, requests::read_action(action)).await?;
        let acted = gate.act(&caller, Aim::Element { scene_id, element_id }, action, questions().0).await;
        let pb::ExecuteResponse { result, outcome } = wire::acted(acted.map_err(status)?);
        reply(Ok(pb::ExecuteSceneActionResponse { result, outcome }))
    }

    async fn propose(&self, request: Request<pb::ProposeRequest>) -> Reply<pb::ProposeResponse> {
        let (gate, caller, request) = self.enter(request).await?;
        let proposal = parsed(&gate, &caller, requests::read_proposal(request)).await?;
        reply(gate.propose(&caller, &proposal).await.map(|proposed| pb::ProposeResponse {
            session: Some(wire::session(proposed.session)),
            capability_token: proposed.capability_token,
        }))
    }

    async fn highlight(&self, request: Request<pb::HighlightRequest>) -> Reply<pb::HighlightResponse> {
        let (gate, caller, pb::HighlightRequest { session_id, capability_token, candidate_ids }) =
            self.enter_session(request, |it| &it.session_id).await?;
        let session =
            gate.highlight(&caller, SessionKey { id: session_id, capability_token }, candidate_ids).await;
        reply(session.map(|session| pb::HighlightResponse { session: Some(wire::session(session)) }))
    }

    async fn confirm(&self, request: Request<pb::ConfirmRequest>) -> Reply<pb::ConfirmResponse> {
        let (gate, caller, request) = self.enter_session(request, |it| &it.session_id).await?;
        let key = SessionKey { id: request.session_id, capability_token: request.capability_token };
        let confirmation = requests::read_action(request.action).map(|action| Confirmation {
            action,
            candidate_id: request.candidate_id,
            ticket_ttl_secs: request.ticket_ttl_secs,
        });
        let ticket = gate.confirm(&caller, key, confirmation).await;
        reply(ticket.map(|ticket| pb::ConfirmResponse { ticket: Some(wire::ticket(ticket)) }))
    }

    async fn execute(&self, request: Request<pb::ExecuteRequest>) -> Reply<pb::ExecuteResponse> {
        let (gate, caller, pb::ExecuteRequest { session_id, capability_token, ticket }) =
            self.enter_session(request, |it| &it.session_id).await?;
        let key = SessionKey { id: session_id, capability_token };
        let ticket = requests::required("ticket", ticket).map(wire::read_ticket);
        reply(gate.execute(&caller, key, ticket).await.map(wire::acted))
    }

    async fn get_session(&self, request: Request<pb::GetSessionRequest>) -> Reply<pb::GetSessionResponse> {
        let (gate, caller, pb::GetSessionRequest { session_id, capability_token }) =
            self.enter_session(request, |it| &it.session_id).await?;
        let session = gate.session(&caller, &SessionKey { id: session_id, capability_token }).await;
        reply(session.map(|session| pb::GetSessionResponse { session: Some(wire::session(session)) }))
    }

    async fn cancel_session(
        &self,
        request: Request<pb::CancelSessionRequest>,
    ) -> Reply<pb::CancelSessionResponse> {
        let (gate, caller, pb::CancelSessionRequest { session_id, capability_token }) =
            self.enter_session(request, |it| &it.session_id).await?;
        let session = gate.cancel(&caller, &SessionKey { id: session_id, capability_token }).await;
        reply(session.map(|session| pb::CancelSessionResponse { session: Some(wire::session(session)) }))
    }

    type WatchSessionStream = Streamed<pb::WatchSessionResponse>;

    async fn watch_session(
        &self,
        request: Request<pb::WatchSessionRequest>,
    ) -> Reply<Self::WatchSessionStream> {
        let (gate, caller, pb::WatchSessionRequest { session_id, capability_token, after_event_id }) =
            self.enter_session(request, |it| &it.session_id).await?;
        let key = SessionKey { id: session_id, capability_token };
        let events = gate.watch(&caller, &key, after_event_id).await.map_err(status)?;
        let slot = self.take_stream_slot(&caller)?;
        let events = stream::unfold((events, slot), |(mut events, slot)| async move {
            let event = events.next().await?;
            let event = wire::session_event(events.session_id(), event);
            Some((Ok(pb::WatchSessionResponse { event: Some(event) }), (events, slot)))
        });
        Ok(Response::new(events.boxed()))
    }

    async fn stop(&self, request: Request<pb::StopRequest>) -> Reply<pb::StopResponse> {
        let warning = self
            .desktops
            .main
            .person
            .stop(&open(request)?.0.client)
            .await
            .err()
            .map(|error| error.message.into());
        reply(Ok(pb::StopResponse { stopped: true, warning }))
    }

    type WatchSummaryStream = Streamed<pb::WatchSummaryResponse>;

    async fn watch_summary(
        &self,
        request: Request<pb::WatchSummaryRequest>,
    ) -> Reply<Self::WatchSummaryStream> {
        let (gate, caller, _) = self.enter(request).await?;
        let slot = self.take_stream_slot(&caller)?;
        let token = gate.calls.stop_token(&caller);
        let revoked = async move {
            token.revoked().await;
            drop(slot);
        };
        Ok(Response::new(self.summaries.follow(gate).take_until(revoked).map(Ok).boxed()))
    }

    async fn identify(&self, request: Request<pb::IdentifyRequest>) -> Reply<pb::IdentifyResponse> {
        self.checked(destination(&request)?.named.as_deref().map(str::parse::<DesktopName>).transpose())?;
        reply(Ok(pb::IdentifyResponse { client: open(request)?.0.client }))
    }

    async fn admit_peer(&self, request: Request<pb::AdmitPeerRequest>) -> Reply<pb::AdmitPeerResponse> {
        let (caller, pb::AdmitPeerRequest { address }) = open(request)?;
        let peer = address.parse().map_err(|_| {
            Reason::BadRequest
                .error(format!("{} is not an IP address", quote(&address)), "Leave out the port.")
        });
        let peer = parsed(&self.desktops.main, &caller, peer).await?;
        reply(self.desktops.main.health.admit_peer(&caller, peer).await.map(|()| pb::AdmitPeerResponse {}))
    }
}

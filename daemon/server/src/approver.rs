//! The person's service. The guard has checked their credential before any of this runs.

use foreclick_core::{
    DesktopName, Reason, Result,
    action::ActionType,
    audit::AuditEvent,
    call::LOCAL_CLIENT,
    config::Channel,
    console,
    desktop::WindowId,
    person::GrantRequest,
    prompt::Answer,
    text::{parse_word, quote},
    time::Timestamp,
    within,
};
use foreclick_proto::v1::{self as pb, approver_service_server::ApproverService};
use tonic::Request;

use crate::{
    Daemon,
    audit::{Filter, Report},
    checks,
    clients::valid_name,
    guard::open,
    logins::{Issued, is_login},
    updates::Streamed,
    wire::{self, Reply, reply, status},
};

fn client_or_local(client: Option<String>) -> Result<String> {
    valid_name(client.unwrap_or_else(|| LOCAL_CLIENT.to_owned()))
}

fn read_desktop(name: Option<String>) -> Result<Option<DesktopName>> {
    name.as_deref().map(str::parse).transpose()
}

fn login_of<T>(request: &Request<T>) -> Option<String> {
    let bearer = request.metadata().get("authorization")?.to_str().ok()?;
    bearer.strip_prefix("Bearer ").map(str::to_owned)
}

fn read_answer(request: &pb::DecideRequest) -> Result<Answer> {
    match request.decision.as_str() {
        "approve" => Ok(Answer::Approve),
        "deny" => Ok(Answer::Deny),
        "grant" => Ok(Answer::Grant),
        "always" => Ok(Answer::Always),
        "pick" => Ok(Answer::Pick(request.number as usize)),
        other => Err(Reason::BadRequest.error(
            format!("{} is not a decision", quote(other)),
            "Use approve, deny, grant, always or pick.",
        )),
    }
}

fn read_grant(request: pb::CreateGrantRequest) -> Result<GrantRequest> {
    let pb::CreateGrantRequest { client, app, actions, ttl_secs, uses, desktop } = request;
    let actions =
        actions.iter().map(|action| parse_word::<ActionType>("action", action)).collect::<Result<_>>()?;
    Ok(GrantRequest {
        client: client_or_local(client)?,
        desktop: read_desktop(desktop)?,
        app,
        actions,
        ttl_secs,
        uses,
    })
}

/// `app_names` stand for the request's app.
fn read_filter(request: pb::ListAuditRequest, app_names: Option<Vec<String>>) -> Result<Filter> {
    let pb::ListAuditRequest {
        event,
        client,
        app: _,
        session_id,
        since,
        cursor,
        limit,
        oldest_first,
        desktop,
    } = request;
    let read_time = |text: String| {
        Timestamp::parse(&text).ok_or_else(|| {
            Reason::BadRequest
                .error(format!("{} is not a time", quote(&text)), "Write it as 2026-01-31T09:00:00Z.")
        })
    };
    Ok(Filter {
        event: event.map(|event| parse_word::<AuditEvent>("event", &event)).transpose()?,
        since: since.map(read_time).transpose()?,
        limit: within("limit", limit, 1..=1_000, 50)?,
        desktop: read_desktop(desktop)?,
        client,
        app_names,
        session_id,
        cursor,
        oldest_first,
    })
}

impl Daemon {
    /// A misspelt name must not look like an app in which nothing was done.
    async fn names_in_the_record(&self, given: &str) -> std::result::Result<Vec<String>, tonic::Status> {
        let (names, is_known) = self.desktops.main.person.names_of_app(given).await;
        if !is_known {
            let recorded = self.checked(self.audit.apps().await)?;
            if !recorded.iter().any(|app| names.contains(&app.to_lowercase())) {
                return Err(status(self.desktops.main.person.no_such_app(given, &recorded).await));
            }
        }
        Ok(names)
    }
}

#[tonic::async_trait]
impl ApproverService for Daemon {
    async fn list_approvals(
        &self,
        request: Request<pb::ListApprovalsRequest>,
    ) -> Reply<pb::ListApprovalsResponse> {
        let approvals = self
            .desktops
            .main
            .person
            .pending(open(request)?.0.channel())
            .into_iter()
            .map(wire::approval)
            .collect();
        reply(Ok(pb::ListApprovalsResponse { approvals }))
    }

    async fn decide(&self, request: Request<pb::DecideRequest>) -> Reply<pb::DecideResponse> {
        let (approver, request) = open(request)?;
        let answer = self.checked(read_answer(&request))?;
        let answered =
            self.desktops.main.person.decide(&approver, &request.approval_id, answer, request.code).await;
        reply(answered.map(|prompt| pb::DecideResponse {
            approval: Some(wire::approval(prompt)),
            decision: request.decision,
        }))
    }

    async fn get_picture(&self, request: Request<pb::GetPictureRequest>) -> Reply<pb::GetPictureResponse> {
        let (gate, approver, request) = self.enter(request).await?;
        let window = self.checked(WindowId::parse(&request.window_id))?;
        let picture = gate.reader.picture(&approver, window).await.map_err(status)?;
        reply(Ok(wire::picture(picture).await?))
    }

    async fn issue_login_code(
        &self,
        _: Request<pb::IssueLoginCodeRequest>,
    ) -> Reply<pb::IssueLoginCodeResponse> {
        let person = &self.desktops.main.person;
        let channel = person.consent_to_console().await.map_err(status)?;
        person.record_token_event(console::CLIENT, channel, "link issued").await.map_err(status)?;
        let code = self.checked(self.logins.issue_code(self.desktops.main.now()))?;
        reply(Ok(pb::IssueLoginCodeResponse { code: code.secret, expires_at: code.expires_at.to_string() }))
    }

    async fn sign_in(&self, request: Request<pb::SignInRequest>) -> Reply<pb::SignInResponse> {
        let Issued { secret: token, expires_at, proof_key } = match self
            .logins
            .sign_in(&request.get_ref().code, self.desktops.main.now())
        {
            Ok(login) => login,
            Err(error) => return reply(Err(self.strangers.refuse(&self.desktops.main.calls, error).await)),
        };
        let recorded = self
            .desktops
            .main
            .person
            .record_token_event(console::CLIENT, Channel::Console, "signed in")
            .await;
        reply(recorded.map(|()| pb::SignInResponse { token, expires_at: expires_at.to_string(), proof_key }))
    }

    async fn prove_identity(
        &self,
        request: Request<pb::ProveIdentityRequest>,
    ) -> Reply<pb::ProveIdentityResponse> {
        let proofs = self.checked(self.logins.prove(&request.get_ref().nonce))?;
        reply(Ok(pb::ProveIdentityResponse { proofs }))
    }

    async fn sign_out(&self, request: Request<pb::SignOutRequest>) -> Reply<pb::SignOutResponse> {
        let login = login_of(&request);
        let channel = open(request)?.0.channel();
        // The console ends its own login, and a terminal ends them all.
        let own = if channel == Channel::Console { login } else { None };
        let ended = self.checked(self.logins.sign_out(own.as_deref(), self.desktops.main.now()))?;
        let recorded =
            self.desktops.main.person.record_token_event(console::CLIENT, channel, "signed out").await;
        reply(recorded.map(|()| pb::SignOutResponse { ended }))
    }

    async fn create_grant(&self, request: Request<pb::CreateGrantRequest>) -> Reply<pb::CreateGrantResponse> {
        let grant = self.desktops.main.person.grant(self.checked(read_grant(request.into_inner()))?).await;
        reply(grant.map(|grant| pb::CreateGrantResponse { grant: Some(wire::grant(grant)) }))
    }

    async fn list_grants(&self, _: Request<pb::ListGrantsRequest>) -> Reply<pb::ListGrantsResponse> {
        reply(Ok(pb::ListGrantsResponse {
            grants: self.desktops.main.person.grants().into_iter().map(wire::grant).collect(),
            answers: self.desktops.main.person.answers().into_iter().map(wire::answer).collect(),
        }))
    }

    async fn revoke_grant(&self, request: Request<pb::RevokeGrantRequest>) -> Reply<pb::RevokeGrantResponse> {
        let (approver, request) = open(request)?;
        if request.grant_id.is_none() {
            self.desktops.revoke_leave_for_pictures();
        }
        let revoked = self.desktops.main.person.revoke(approver.channel(), request.grant_id.as_deref()).await;
        reply(revoked.map(|(grants, answers)| pb::RevokeGrantResponse {
            revoked: grants.into_iter().map(wire::grant).collect(),
            revoked_answers: answers.into_iter().map(wire::answer).collect(),
        }))
    }

    async fn unmask(&self, request: Request<pb::UnmaskRequest>) -> Reply<pb::UnmaskResponse> {
        let request = request.into_inner();
        let client = self.checked(client_or_local(request.client))?;
        let until = self.desktops.main.person.unmask(&client, request.ttl_secs).await;
        reply(until.map(|until| pb::UnmaskResponse { client, expires_at: until.to_string() }))
    }

    async fn resume(&self, request: Request<pb::ResumeRequest>) -> Reply<pb::ResumeResponse> {
        let resumed = self.desktops.main.person.resume(open(request)?.0.channel()).await;
        reply(resumed.map(|()| pb::ResumeResponse { stopped: false }))
    }

    async fn reload(&self, _: Request<pb::ReloadRequest>) -> Reply<pb::ReloadResponse> {
        reply(self.desktops.main.person.reload().await.map(|()| pb::ReloadResponse { reloaded: true }))
    }

    async fn issue_token(&self, request: Request<pb::IssueTokenRequest>) -> Reply<pb::IssueTokenResponse> {
        let pb::IssueTokenRequest { client, desktop } = request.into_inner();
        let (client, desktop) = (self.checked(valid_name(client))?, self.checked(read_desktop(desktop))?);
        let what =
            desktop.as_ref().map_or("issued".to_owned(), |name| format!("issued, for the desktop {name}"));
        let channel = self.desktops.main.person.consent_to_token(&client).await.map_err(status)?;
        // One that cannot be recorded is never handed out.
        let token = self.checked(self.clients.issue(&client, desktop))?;
        let recorded = self.desktops.main.person.record_token_event(&client, channel, &what).await;
        reply(recorded.map(|()| pb::IssueTokenResponse { client, token }))
    }

    async fn revoke_tokens(
        &self,
        request: Request<pb::RevokeTokensRequest>,
    ) -> Reply<pb::RevokeTokensResponse> {
        let client = self.checked(valid_name(request.into_inner().client))?;
        let revoked = self.checked(self.clients.revoke(&client))?;
        self.desktops.disconnect(&client);
        let recorded =
            self.desktops.main.person.record_token_event(&client, Channel::Terminal, "revoked").await;
        reply(recorded.map(|()| pb::RevokeTokensResponse { revoked }))
    }

    async fn start_desktop(
        &self,
        request: Request<pb::StartDesktopRequest>,
    ) -> Reply<pb::StartDesktopResponse> {
        let (approver, pb::StartDesktopRequest { name, size }) = open(request)?;
        let started = self.desktops.start(&approver, &name, size).await;
        reply(started.map(|desktop| pb::StartDesktopResponse { desktop: Some(wire::desktop(desktop)) }))
    }

    async fn list_desktops(&self, _: Request<pb::ListDesktopsRequest>) -> Reply<pb::ListDesktopsResponse> {
        let desktops = self.desktops.list().await.into_iter().map(wire::desktop).collect();
        reply(Ok(pb::ListDesktopsResponse { desktops }))
    }

    async fn stop_desktop(&self, request: Request<pb::StopDesktopRequest>) -> Reply<pb::StopDesktopResponse> {
        let (approver, pb::StopDesktopRequest { name, force }) = open(request)?;
        reply(
            self.desktops.stop(&approver, &name, force).await.map(|ended| pb::StopDesktopResponse { ended }),
        )
    }

    async fn take_over_desktop(
        &self,
        request: Request<pb::TakeOverDesktopRequest>,
    ) -> Reply<pb::TakeOverDesktopResponse> {
        let (approver, pb::TakeOverDesktopRequest { name, taken_over }) = open(request)?;
        let desktop = self.desktops.set_taken_over(&approver, &name, taken_over).await.map_err(status)?;
        if !taken_over {
            // The server then releases any key that a viewer was holding.
            self.views.end_those_with_input(&desktop.name);
        }
        reply(Ok(pb::TakeOverDesktopResponse { desktop: Some(wire::desktop(desktop)) }))
    }

    type ViewDesktopStream = Streamed<pb::ViewDesktopResponse>;

    async fn view_desktop(&self, request: Request<pb::ViewDesktopRequest>) -> Reply<Self::ViewDesktopStream> {
        let login = login_of(&request).filter(|token| is_login(token));
        let (approver, pb::ViewDesktopRequest { name }) = open(request)?;
        let (name, server) = self.desktops.connect_viewer(&approver, &name).await.map_err(status)?;
        let (logins, gate) = (self.logins.clone(), self.desktops.main.clone());
        let is_signed_in = move || login.as_ref().is_none_or(|login| logins.check(login, gate.now()).is_ok());
        reply(Ok(self.checked(self.views.open(name, server, is_signed_in))?))
    }

    async fn feed_view(&self, request: Request<pb::FeedViewRequest>) -> Reply<pb::FeedViewResponse> {
        let pb::FeedViewRequest { view_id, data } = request.into_inner();
        self.checked(self.views.feed(&view_id, &data, &self.desktops).await)?;
        reply(Ok(pb::FeedViewResponse {}))
    }

    async fn list_audit(&self, request: Request<pb::ListAuditRequest>) -> Reply<pb::ListAuditResponse> {
        let request = request.into_inner();
        let app_names = match &request.app {
            Some(given) => Some(self.names_in_the_record(given.trim()).await?),
            None => None,
        };
        let filter = self.checked(read_filter(request, app_names))?;
        let (records, next_cursor) = self.checked(self.audit.page(filter).await)?;
        reply(Ok(pb::ListAuditResponse {
            records: records.into_iter().map(wire::record).collect(),
            next_cursor,
        }))
    }

    async fn verify_audit(&self, _: Request<pb::VerifyAuditRequest>) -> Reply<pb::VerifyAuditResponse> {
        let Report { records, problems } = self.checked(self.audit.verify().await)?;
        reply(Ok(pb::VerifyAuditResponse { ok: problems.is_empty(), records, problems }))
    }

    async fn rotate_audit_key(
        &self,
        _: Request<pb::RotateAuditKeyRequest>,
    ) -> Reply<pb::RotateAuditKeyResponse> {
        reply(Ok(pb::RotateAuditKeyResponse { key_id: self.checked(self.audit.rotate_key().await)? }))
    }

    async fn back_up_audit(
        &self,
        request: Request<pb::BackUpAuditRequest>,
    ) -> Reply<pb::BackUpAuditResponse> {
        let Report { records, problems } =
            self.checked(self.audit.back_up(request.into_inner().file.into()).await)?;
        reply(Ok(pb::BackUpAuditResponse { ok: problems.is_empty(), records, problems }))
    }

    async fn restore_audit(
        &self,
        request: Request<pb::RestoreAuditRequest>,
    ) -> Reply<pb::RestoreAuditResponse> {
        let restored = self.checked(self.audit.restore(request.into_inner().file.into()).await)?;
        let set_aside_in = restored.set_aside_in.display().to_string();
        reply(Ok(pb::RestoreAuditResponse { records: restored.records, set_aside_in }))
    }

    async fn list_runs(&self, request: Request<pb::ListRunsRequest>) -> Reply<pb::ListRunsResponse> {
        reply(Ok(self.checked(self.runs(request.into_inner()).await)?))
    }

    async fn get_run(&self, request: Request<pb::GetRunRequest>) -> Reply<pb::GetRunResponse> {
        reply(Ok(self.checked(self.run_with_steps(request.into_inner()).await)?))
    }

    async fn get_run_report(
        &self,
        request: Request<pb::GetRunReportRequest>,
    ) -> Reply<pb::GetRunReportResponse> {
        reply(Ok(pb::GetRunReportResponse { html: self.checked(self.report(request.into_inner()).await)? }))
    }

    async fn repair(&self, _: Request<pb::RepairRequest>) -> Reply<pb::RepairResponse> {
        reply(Ok(pb::RepairResponse {
            repairs: self.checked(checks::repair(&self.home, &self.audit).await)?,
        }))
    }

    async fn shutdown(&self, _: Request<pb::ShutdownRequest>) -> Reply<pb::ShutdownResponse> {
        self.shutdown.notify_one();
        reply(Ok(pb::ShutdownResponse { pid: std::process::id() }))
    }
}

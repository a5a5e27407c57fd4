//! The person's service. The guard has checked their credential before any of this runs.

use foreclick_core::{
    Reason,
    action::ActionType,
    approval::Answer,
    audit::{AuditEvent, Entry},
    console,
    desktop::WindowId,
    error::within,
    gate::{GrantRequest, LOCAL_CLIENT},
    policy::config::Channel,
    privacy::Masking,
    text::quote,
    time::Timestamp,
};
use foreclick_proto::v1::{self as pb, approver_service_server::ApproverService};
use tonic::Request;

use crate::{
    Daemon,
    audit::Filter,
    checks,
    clients::valid_name,
    guard::open,
    logins::Issued,
    wire::{self, Reply, reply, status},
};

fn client_or_local(client: Option<String>) -> Result<String, tonic::Status> {
    valid_name(client.unwrap_or_else(|| LOCAL_CLIENT.to_owned())).map_err(status)
}

fn token_entry(client: &str, channel: Channel, detail: &str) -> Entry {
    Entry {
        client: client.to_owned(),
        approver: channel.to_string(),
        detail: detail.to_owned(),
        ..Entry::new(AuditEvent::Token)
    }
}

#[tonic::async_trait]
impl ApproverService for Daemon {
    async fn list_approvals(&self, _: Request<pb::ListApprovalsRequest>) -> Reply<pb::ListApprovalsResponse> {
        let approvals =
            self.gate.pending().iter().map(|prompt| wire::approval(prompt, Masking::Raw)).collect();
        reply(Ok(pb::ListApprovalsResponse { approvals }))
    }

    async fn decide(&self, request: Request<pb::DecideRequest>) -> Reply<pb::DecideResponse> {
        let (approver, request) = open(request)?;
        let answer = match request.decision.as_str() {
            "approve" => Answer::Approve,
            "deny" => Answer::Deny,
            "grant" => Answer::Grant,
            "pick" => Answer::Pick(request.number as usize),
            other => {
                return reply(Err(Reason::BadRequest.error(
                    format!("{} is not a decision", quote(other)),
                    "Use approve, deny, grant or pick.",
                )));
            }
        };
        let answered = self.gate.decide(&approver, &request.approval_id, answer).await;
        reply(answered.map(|prompt| pb::DecideResponse {
            approval: Some(wire::approval(&prompt, Masking::Raw)),
            decision: request.decision,
        }))
    }

    async fn get_picture(&self, request: Request<pb::GetPictureRequest>) -> Reply<pb::GetPictureResponse> {
        let (approver, request) = open(request)?;
        let picture =
            self.gate.picture(&approver, WindowId::parse(&request.window_id).map_err(status)?).await;
        let picture = picture.map_err(status)?;
        reply(tokio::task::spawn_blocking(move || wire::picture(picture)).await.map_err(crate::internal)?)
    }

    async fn issue_login_code(
        &self,
        _: Request<pb::IssueLoginCodeRequest>,
    ) -> Reply<pb::IssueLoginCodeResponse> {
        let channel = self.gate.consent_to_console().await.map_err(status)?;
        self.gate.record(token_entry(console::CLIENT, channel, "link issued")).await.map_err(status)?;
        let issued = self.logins.issue_code(self.gate.now());
        reply(issued.map(|code| pb::IssueLoginCodeResponse {
            code: code.secret,
            expires_at: code.expires_at.to_string(),
        }))
    }

    async fn sign_in(&self, request: Request<pb::SignInRequest>) -> Reply<pb::SignInResponse> {
        let (caller, request) = open(request)?;
        let Issued { secret: token, expires_at, proof_key } =
            match self.logins.sign_in(&request.code, self.gate.now()) {
                Ok(login) => login,
                Err(error) => return reply(Err(self.gate.refuse(&caller, error).await)),
            };
        self.gate
            .record(token_entry(console::CLIENT, Channel::Console, "signed in"))
            .await
            .map_err(status)?;
        reply(Ok(pb::SignInResponse { token, expires_at: expires_at.to_string(), proof_key }))
    }

    async fn prove_identity(
        &self,
        request: Request<pb::ProveIdentityRequest>,
    ) -> Reply<pb::ProveIdentityResponse> {
        reply(self.logins.prove(&request.get_ref().nonce).map(|proofs| pb::ProveIdentityResponse { proofs }))
    }

    async fn sign_out(&self, request: Request<pb::SignOutRequest>) -> Reply<pb::SignOutResponse> {
        let bearer = request.metadata().get("authorization").and_then(|value| value.to_str().ok());
        let login = bearer.and_then(|value| value.strip_prefix("Bearer ")).map(str::to_owned);
        let channel = open(request)?.0.channel();
        let own = login.filter(|_| channel == Channel::Console);
        let ended = self.logins.sign_out(own.as_deref(), self.gate.now()).map_err(status)?;
        let recorded = self.gate.record(token_entry(console::CLIENT, channel, "signed out")).await;
        reply(recorded.map(|()| pb::SignOutResponse { ended }))
    }

    async fn create_grant(&self, request: Request<pb::CreateGrantRequest>) -> Reply<pb::CreateGrantResponse> {
        let pb::CreateGrantRequest { client, app, actions, ttl_secs, uses } = request.into_inner();
        let actions = actions
            .iter()
            .map(|action| ActionType::parse("action", action))
            .collect::<Result<_, _>>()
            .map_err(status)?;
        let grant = self
            .gate
            .grant(GrantRequest { client: client_or_local(client)?, app, actions, ttl_secs, uses })
            .await;
        reply(grant.map(|grant| pb::CreateGrantResponse { grant: Some(wire::grant(grant)) }))
    }

    async fn list_grants(&self, _: Request<pb::ListGrantsRequest>) -> Reply<pb::ListGrantsResponse> {
        reply(Ok(pb::ListGrantsResponse {
            grants: self.gate.grants().into_iter().map(wire::grant).collect(),
        }))
    }

    async fn revoke_grant(&self, request: Request<pb::RevokeGrantRequest>) -> Reply<pb::RevokeGrantResponse> {
        let (approver, request) = open(request)?;
        let revoked = self.gate.revoke(approver.channel(), request.grant_id.as_deref()).await;
        reply(revoked.map(|revoked| pb::RevokeGrantResponse {
            revoked: revoked.into_iter().map(wire::grant).collect(),
        }))
    }

    async fn unmask(&self, request: Request<pb::UnmaskRequest>) -> Reply<pb::UnmaskResponse> {
        let request = request.into_inner();
        let client = client_or_local(request.client)?;
        let until = self.gate.unmask(&client, request.ttl_secs).await;
        reply(until.map(|until| pb::UnmaskResponse { client, expires_at: until.to_string() }))
    }

    async fn resume(&self, request: Request<pb::ResumeRequest>) -> Reply<pb::ResumeResponse> {
        reply(
            self.gate
                .resume(open(request)?.0.channel())
                .await
                .map(|()| pb::ResumeResponse { stopped: false }),
        )
    }

    async fn reload(&self, _: Request<pb::ReloadRequest>) -> Reply<pb::ReloadResponse> {
        reply(self.gate.reload().await.map(|()| pb::ReloadResponse { reloaded: true }))
    }

    async fn issue_token(&self, request: Request<pb::IssueTokenRequest>) -> Reply<pb::IssueTokenResponse> {
        let client = valid_name(request.into_inner().client).map_err(status)?;
        let channel = self.gate.consent_to_token(&client).await.map_err(status)?;
        // One that cannot be recorded is never handed out.
        let token = self.clients.issue(&client).map_err(status)?;
        self.gate.record(token_entry(&client, channel, "issued")).await.map_err(status)?;
        reply(Ok(pb::IssueTokenResponse { client, token }))
    }

    async fn revoke_tokens(
        &self,
        request: Request<pb::RevokeTokensRequest>,
    ) -> Reply<pb::RevokeTokensResponse> {
        let client = valid_name(request.into_inner().client).map_err(status)?;
        let revoked = self.clients.revoke(&client).map_err(status)?;
        reply(
            self.gate
                .record(token_entry(&client, Channel::Terminal, "revoked"))
                .await
                .map(|()| pb::RevokeTokensResponse { revoked }),
        )
    }

    async fn list_audit(&self, request: Request<pb::ListAuditRequest>) -> Reply<pb::ListAuditResponse> {
        let pb::ListAuditRequest { event, client, app, session_id, since, cursor, limit, oldest_first } =
            request.into_inner();
        let page = async {
            let not_a_time = |text: &str| {
                Reason::BadRequest
                    .error(format!("{} is not a time", quote(text)), "Write it as 2026-01-31T09:00:00Z.")
            };
            let filter = Filter {
                event: event.map(|event| AuditEvent::parse("event", &event)).transpose()?,
                since: since
                    .map(|since| Timestamp::parse(&since).ok_or_else(|| not_a_time(&since)))
                    .transpose()?,
                limit: within("limit", limit, 1..=1_000, 50)?,
                client,
                app,
                session_id,
                cursor,
                oldest_first,
            };
            self.audit.page(filter).await
        };
        reply(page.await.map(|(records, next_cursor)| pb::ListAuditResponse {
            records: records.into_iter().map(wire::record).collect(),
            next_cursor,
        }))
    }

    async fn verify_audit(&self, _: Request<pb::VerifyAuditRequest>) -> Reply<pb::VerifyAuditResponse> {
        let report = self.audit.verify().await;
        reply(report.map(|report| pb::VerifyAuditResponse {
            ok: report.problems.is_empty(),
            records: report.records,
            problems: report.problems,
        }))
    }

    async fn rotate_audit_key(
        &self,
        _: Request<pb::RotateAuditKeyRequest>,
    ) -> Reply<pb::RotateAuditKeyResponse> {
        reply(self.audit.rotate_key().await.map(|key_id| pb::RotateAuditKeyResponse { key_id }))
    }

    async fn back_up_audit(
        &self,
        request: Request<pb::BackUpAuditRequest>,
    ) -> Reply<pb::BackUpAuditResponse> {
        let report = self.audit.back_up(request.into_inner().file.into()).await;
        reply(report.map(|report| pb::BackUpAuditResponse {
            ok: report.problems.is_empty(),
            records: report.records,
            problems: report.problems,
        }))
    }

    async fn restore_audit(
        &self,
        request: Request<pb::RestoreAuditRequest>,
    ) -> Reply<pb::RestoreAuditResponse> {
        let restored = self.audit.restore(request.into_inner().file.into()).await;
        reply(restored.map(|restored| pb::RestoreAuditResponse {
            records: restored.records,
            set_aside_in: restored.set_aside_in.display().to_string(),
        }))
    }

    async fn repair(&self, _: Request<pb::RepairRequest>) -> Reply<pb::RepairResponse> {
        reply(checks::repair(&self.home, &self.audit).await.map(|repairs| pb::RepairResponse { repairs }))
    }

    async fn shutdown(&self, _: Request<pb::ShutdownRequest>) -> Reply<pb::ShutdownResponse> {
        self.shutdown.notify_one();
        reply(Ok(pb::ShutdownResponse { pid: std::process::id() }))
    }
}

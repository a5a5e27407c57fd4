//! The person's side. The daemon accepts only the console's login here, never a client's token.

use axum::Json;
use base64::{Engine, engine::general_purpose::STANDARD};
use foreclick_proto::v1 as pb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::relayed;
use crate::{
    Result,
    call::Call,
    table::{Access, Nothing, Route, Table},
};

pub fn add_to(table: &mut Table) {
    let summary = "Trade the code in a link from `foreclick console` for a login";
    table.add(Route::new("POST /api/console/login", Access::Anyone, "signIn", summary), sign_in);
    let summary = "Have the daemon show that it gave a login, before that login is sent to it";
    table.add(Route::new("POST /api/console/proof", Access::Anyone, "proveIdentity", summary), prove);
    let route = |line, name, summary| Route::new(line, Access::Console, name, summary);
    table.add(route("POST /api/console/logout", "signOut", "End this login"), sign_out);
    table.add(
        route(
            "GET /api/console/approvals",
            "listApprovals",
            "The question on the screen, with its real text",
        ),
        approvals,
    );
    table.add(route("POST /api/console/approvals/{id}", "decide", "Answer that question"), decide);
    table.add(
        route(
            "GET /api/console/picture",
            "getPicture",
            "A window as it looks, with sensitive regions blanked",
        )
        .on_a_desktop(),
        picture,
    );
    table.add(
        route("GET /api/console/grants", "listGrants", "The grants in force, and the standing answers"),
        grants,
    );
    table.add(
        route("DELETE /api/console/grants", "revokeAllGrants", "End every grant and answer"),
        revoke_all,
    );
    table.add(route("DELETE /api/console/grants/{id}", "revokeGrant", "End one grant or answer"), revoke);
    table.add(route("POST /api/console/resume", "resume", "Lift a stop"), resume);
    table.add(
        route("GET /api/console/audit", "listAudit", "One page of the audit record, newest first"),
        audit,
    );
    table.add(
        route("GET /api/console/audit/verify", "verifyAudit", "Look for edits, gaps and truncation"),
        verify,
    );
}

#[derive(Deserialize, JsonSchema)]
struct SignIn {
    code: String,
}

async fn sign_in(call: Call, SignIn { code }: SignIn) -> Result<Json<pb::SignInResponse>> {
    relayed(call.approver().sign_in(pb::SignInRequest { code }).await)
}

#[derive(Deserialize, JsonSchema)]
struct Challenge {
    nonce: String,
}

async fn prove(call: Call, Challenge { nonce }: Challenge) -> Result<Json<pb::ProveIdentityResponse>> {
    relayed(call.approver().prove_identity(pb::ProveIdentityRequest { nonce }).await)
}

async fn sign_out(call: Call, _: Nothing) -> Result<Json<pb::SignOutResponse>> {
    relayed(call.approver().sign_out(pb::SignOutRequest {}).await)
}

async fn approvals(call: Call, _: Nothing) -> Result<Json<pb::ListApprovalsResponse>> {
    relayed(call.approver().list_approvals(pb::ListApprovalsRequest {}).await)
}

#[derive(Deserialize, JsonSchema)]
struct Decision {
    /// `approve`, `deny`, `grant`, `always` or `pick`.
    decision: String,
    /// For `pick`.
    #[serde(default)]
    number: u32,
}

async fn decide(call: Call, Decision { decision, number }: Decision) -> Result<Json<pb::DecideResponse>> {
    relayed(
        call.approver()
            .decide(pb::DecideRequest { approval_id: call.id, decision, number, code: None })
            .await,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Subject {
    window_id: String,
}

#[derive(Serialize, JsonSchema)]
struct Picture {
    /// In Base64.
    png: String,
    /// Where the picture is on the screen.
    bounds: pb::Rect,
    blanked: Vec<pb::Rect>,
    scene: pb::Scene,
}

async fn picture(call: Call, Subject { window_id }: Subject) -> Result<Json<Picture>> {
    let pb::GetPictureResponse { png, bounds, blanked, scene } =
        call.approver().get_picture(pb::GetPictureRequest { window_id }).await?.into_inner();
    Ok(Json(Picture {
        png: STANDARD.encode(png),
        bounds: bounds.unwrap_or_default(),
        blanked,
        scene: scene.unwrap_or_default(),
    }))
}

async fn grants(call: Call, _: Nothing) -> Result<Json<pb::ListGrantsResponse>> {
    relayed(call.approver().list_grants(pb::ListGrantsRequest {}).await)
}

async fn revoke_all(call: Call, _: Nothing) -> Result<Json<pb::RevokeGrantResponse>> {
    relayed(call.approver().revoke_grant(pb::RevokeGrantRequest { grant_id: None }).await)
}

async fn revoke(call: Call, _: Nothing) -> Result<Json<pb::RevokeGrantResponse>> {
    relayed(call.approver().revoke_grant(pb::RevokeGrantRequest { grant_id: Some(call.id) }).await)
}

async fn resume(call: Call, _: Nothing) -> Result<Json<pb::ResumeResponse>> {
    relayed(call.approver().resume(pb::ResumeRequest {}).await)
}

#[derive(Deserialize, JsonSchema)]
struct AuditFilter {
    event: Option<String>,
    client: Option<String>,
    app: Option<String>,
    desktop: Option<String>,
    /// A session's id, or its start.
    session_id: Option<String>,
    /// RFC 3339, in UTC.
    since: Option<String>,
    /// `next_cursor` of the previous page.
    cursor: Option<u64>,
    #[schemars(range(min = 1, max = 1_000))]
    limit: Option<u32>,
}

async fn audit(call: Call, filter: AuditFilter) -> Result<Json<pb::ListAuditResponse>> {
    let AuditFilter { event, client, app, desktop, session_id, since, cursor, limit } = filter;
    let request = pb::ListAuditRequest {
        event,
        client,
        app,
        desktop,
        session_id,
        since,
        cursor,
        limit,
        oldest_first: false,
    };
    relayed(call.approver().list_audit(request).await)
}

async fn verify(call: Call, _: Nothing) -> Result<Json<pb::VerifyAuditResponse>> {
    relayed(call.approver().verify_audit(pb::VerifyAuditRequest {}).await)
}

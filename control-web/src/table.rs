//! The table of routes. The router and the OpenAPI document both come from it, so they cannot differ.

use std::{sync::Arc, time::Instant};

use axum::{
    Extension, Json, Router,
    extract::Request,
    http::Method,
    response::{IntoResponse, Response},
    routing::{MethodFilter, on},
};
use foreclick_proto::{
    Dispatched, Reason,
    options::{Names, Shape},
    v1::{self as pb, Error},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    Proxy, Result,
    call::{Call, Failure, bearer_token, failure, read_input},
    listener::Ends,
    lock,
    openapi::Document,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Client,
    /// A client, with the session's token besides.
    Session,
    Console,
    Anyone,
}

#[derive(Clone)]
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
    pub name: &'static str,
    pub summary: &'static str,
    /// It may send input, so its errors say how much went out.
    pub acts: bool,
    pub is_rate_limited: bool,
    /// Its input may name a desktop.
    pub is_on_a_desktop: bool,
}

impl Route {
    /// `line` is as in `GET /api/stream`.
    pub fn new(line: &'static str, access: Access, name: &'static str, summary: &'static str) -> Self {
        let (method, path) = line.split_once(' ').expect("a route is a method and a path");
        let method = method.parse().expect("a route starts with a method");
        let is_on_a_desktop = matches!(access, Access::Client | Access::Session);
        Self { method, path, access, name, summary, acts: false, is_rate_limited: true, is_on_a_desktop }
    }

    pub fn on_a_desktop(self) -> Self {
        Self { is_on_a_desktop: true, ..self }
    }

    pub fn acting(self) -> Self {
        Self { acts: true, ..self }
    }

    pub fn unlimited(self) -> Self {
        Self { is_rate_limited: false, ..self }
    }
}

/// The input of a route that takes none.
#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

pub trait Reply: IntoResponse {
    /// The OpenAPI `content` of a success.
    fn describe(document: &mut Document) -> Value;
}

impl<T: Serialize + JsonSchema> Reply for Json<T> {
    fn describe(document: &mut Document) -> Value {
        document.json_response::<T>()
    }
}

/// The reply of a route whose failure has more to tell than its error.
impl<T: Reply> Reply for std::result::Result<T, Failure> {
    fn describe(document: &mut Document) -> Value {
        T::describe(document)
    }
}

pub struct Table {
    proxy: Arc<Proxy>,
    router: Router,
    document: Document,
}

impl Table {
    pub fn new(proxy: Arc<Proxy>) -> Self {
        Self { proxy, router: Router::new(), document: Document::new() }
    }

    /// The handler's input is the body of a POST, and the query of anything else.
    pub fn add<In, Out, Work>(&mut self, route: Route, handler: fn(Call, In) -> Work)
    where
        In: DeserializeOwned + JsonSchema + Send + 'static,
        Out: Reply + 'static,
        Work: Future<Output = Result<Out>> + Send + 'static,
    {
        let shape = Arc::new(Shape::<In>::new(Names::Api));
        self.document.add::<Out>(&route, shape.schema());
        let path = route.path;
        let method = MethodFilter::try_from(route.method.clone()).expect("a usual method");
        let proxy = self.proxy.clone();
        let respond = move |Extension(ends): Extension<Ends>, request: Request| async move {
            serve(&proxy, &route, &shape, ends, request, handler).await.unwrap_or_else(|error| {
                failure(if route.acts { error.or_dispatched(Dispatched::None) } else { error })
            })
        };
        self.router = std::mem::take(&mut self.router).route(path, on(method, respond));
    }

    pub fn finish(self) -> (Router, Value) {
        (self.router, self.document.finish())
    }
}

async fn serve<In: JsonSchema + DeserializeOwned, Out: Reply, Work: Future<Output = Result<Out>>>(
    proxy: &Proxy,
    route: &Route,
    shape: &Shape<In>,
    ends: Ends,
    request: Request,
    handler: fn(Call, In) -> Work,
) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let peer = ends.peer.ip().to_canonical();
    let token = match route.access {
        Access::Anyone => None,
        _ => bearer_token(&parts).map(str::to_owned),
    };
    if route.is_rate_limited {
        lock(&proxy.rates).admit(token.as_deref(), peer, Instant::now())?;
    }
    if token.is_none() && route.access != Access::Anyone {
        let hint = "Send `Authorization: Bearer TOKEN`, with a token from `foreclick token NAME`.";
        return Err(Error::new(Reason::Unauthorized, "the request has no client token", hint));
    }
    let answered = async {
        let call = Call::new(&proxy.daemon, &mut parts, peer).await?;
        match read_input(&parts, body, shape, route.is_on_a_desktop).await {
            Ok((input, desktops)) => {
                handler(call.on_desktop(desktops)?, input).await.map(IntoResponse::into_response)
            }
            Err(malformed) => authenticate(&call, route.access).await.and(Err(malformed)),
        }
    };
    let answered = answered.await;
    let mut rates = lock(&proxy.rates);
    match (answered.as_ref().err().map(Error::reason), token) {
        (_, Some(token)) if rates.knows(&token) => {}
        (Some(Reason::Unauthorized), _) => rates.note_refusal(peer, Instant::now()),
        (Some(Reason::DaemonUnreachable), _) | (_, None) => {}
        (_, Some(token)) => rates.note_accepted(&token, Instant::now()),
    }
    answered
}

/// Authentication is checked before the schema, also for a request that cannot be passed on.
pub async fn authenticate(call: &Call, access: Access) -> Result<()> {
    match access {
        Access::Anyone => {}
        Access::Client => drop(call.automation().identify(pb::IdentifyRequest {}).await?),
        Access::Console => drop(call.approver().list_grants(pb::ListGrantsRequest {}).await?),
        Access::Session => {
            let request = pb::GetSessionRequest {
                session_id: call.id.clone(),
                capability_token: call.session_token.clone(),
            };
            if let Err(error) = call.automation().get_session(request).await.map_err(Error::from)
                && error.reason() != Reason::NotFound
            {
                return Err(error);
            }
        }
    }
    Ok(())
}

//! A gRPC server in a home of its own, which gives fixed replies and notes each request.

use std::{
    collections::HashMap,
    convert::Infallible,
    future::ready,
    process::{Command, Stdio},
    sync::{Arc, Mutex},
};

use foreclick_proto::{
    home::{Home, ensure_key},
    transport::Instance,
    v1 as pb,
};
use futures_util::stream;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tonic::{Status, body::Body, codegen::http, server::Grpc, transport::Server};
use tonic_prost::ProstCodec;
use tower::service_fn;

#[derive(Default)]
struct Script {
    /// By method: the JSON of each message to send. `{"error": …}` ends the call with that error.
    replies: HashMap<String, Vec<Value>>,
    requests: Vec<String>,
}

pub struct StandIn {
    script: Arc<Mutex<Script>>,
    _runtime: Runtime,
    _instance: Instance,
    pub folder: TempDir,
}

impl StandIn {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        home.prepare().unwrap();
        ensure_key(&home.approver_file()).unwrap();
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (instance, listener) = runtime.block_on(async { Instance::claim(&home).unwrap() });
        let connections = stream::unfold(listener, async |mut listener| {
            let connection = listener.accept().await.map(|(connection, _pid)| connection);
            Some((connection, listener))
        });
        let script = Arc::<Mutex<Script>>::default();
        let shared = script.clone();
        let service = service_fn(move |request| route(shared.clone(), request));
        runtime.spawn(Server::builder().serve_with_incoming(service, connections));
        Self { script, _runtime: runtime, _instance: instance, folder }
    }

    pub fn reply(&self, method: &str, messages: impl IntoIterator<Item = Value>) {
        self.script.lock().unwrap().replies.insert(method.to_owned(), messages.into_iter().collect());
    }

    /// The requests since this was last called, a line each.
    pub fn take_requests(&self) -> String {
        std::mem::take(&mut self.script.lock().unwrap().requests).concat()
    }

    /// The program under test, which sees nothing of the environment but this home.
    pub fn foreclick(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_foreclick"));
        command.env_clear().env("FORECLICK_HOME", self.folder.path());
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }
}

async fn route(
    script: Arc<Mutex<Script>>,
    request: http::Request<Body>,
) -> Result<http::Response<Body>, Infallible> {
    let method = request.uri().path().rsplit('/').next().unwrap().to_owned();
    let call = Call { script, method: method.clone(), request };
    Ok(match method.as_str() {
        "GetStatus" => call.answer::<pb::GetStatusRequest, pb::GetStatusResponse>().await,
        "ListWindows" => call.answer::<pb::ListWindowsRequest, pb::ListWindowsResponse>().await,
        "GetScene" => call.answer::<pb::GetSceneRequest, pb::GetSceneResponse>().await,
        "Screenshot" => call.answer::<pb::ScreenshotRequest, pb::ScreenshotResponse>().await,
        "Read" => call.answer::<pb::ReadRequest, pb::ReadResponse>().await,
        "Find" => call.answer::<pb::FindRequest, pb::FindResponse>().await,
        "Wait" => call.answer::<pb::WaitRequest, pb::WaitResponse>().await,
        "Survey" => call.answer::<pb::SurveyRequest, pb::SurveyResponse>().await,
        "ListMenu" => call.answer::<pb::ListMenuRequest, pb::ListMenuResponse>().await,
        "ListScripts" => call.answer::<pb::ListScriptsRequest, pb::ListScriptsResponse>().await,
        "Act" => call.answer::<pb::ActRequest, pb::ActResponse>().await,
        "RunPlan" => call.answer::<pb::RunPlanRequest, pb::RunPlanResponse>().await,
        "Run" => call.answer::<pb::RunRequest, pb::RunResponse>().await,
        "Propose" => call.answer::<pb::ProposeRequest, pb::ProposeResponse>().await,
        "ListApprovals" => call.answer::<pb::ListApprovalsRequest, pb::ListApprovalsResponse>().await,
        "ListGrants" => call.answer::<pb::ListGrantsRequest, pb::ListGrantsResponse>().await,
        _ => Status::unimplemented(method).into_http(),
    })
}

struct Call {
    script: Arc<Mutex<Script>>,
    method: String,
    request: http::Request<Body>,
}

impl Call {
    /// On the wire, a unary call is a stream of one message.
    async fn answer<In, Out>(self) -> http::Response<Body>
    where
        In: prost::Message + Default + Serialize + 'static,
        Out: prost::Message + DeserializeOwned + 'static,
    {
        let Self { script, method, request } = self;
        let handler = service_fn(move |request: tonic::Request<In>| {
            let mut script = script.lock().unwrap();
            let mut fields = json!(request.get_ref());
            drop_unset(&mut fields);
            script.requests.push(format!("→ {method} {fields}\n"));
            let replies: Vec<Result<Out, Status>> = script.replies[&method].iter().map(message).collect();
            ready(Ok(tonic::Response::new(stream::iter(replies))))
        });
        Grpc::new(ProstCodec::<Out, In>::default()).server_streaming(handler, request).await
    }
}

fn message<T: DeserializeOwned>(reply: &Value) -> Result<T, Status> {
    match reply.get("error") {
        Some(error) => Err(serde_json::from_value::<pb::Error>(error.clone()).unwrap().into()),
        None => Ok(serde_json::from_value(reply.clone()).unwrap()),
    }
}

fn drop_unset(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| ![json!(null), json!(false), json!("")].contains(field));
            fields.values_mut().for_each(drop_unset);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_unset),
        _ => {}
    }
}

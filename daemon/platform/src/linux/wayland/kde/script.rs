//! Questions to the script in `packaging/kwin-script.js`. A script cannot be called, so it calls the daemon, and
//! gets each question as the reply. Its next call brings the answer.

use std::{collections::HashMap, io::Write, sync::Arc, time::Duration};

use foreclick_core::{Error, Reason, Result};
use futures_util::StreamExt;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};
use zbus::{MatchRule, Message, MessageStream, message::Type};

use super::{
    kwin::{KWin, broken},
    shortcuts,
};
use crate::linux::{display::PersistentState, wayland::client::runtime_file};

const CODE: &str = include_str!("../../../../../../packaging/kwin-script.js");
const INTERFACE: &str = "app.foreclick.KWin1";
const POLL: Duration = Duration::from_millis(10);

type Answer = std::result::Result<Value, String>;
type Question = (Value, oneshot::Sender<Answer>);

pub struct Script(mpsc::Sender<Question>);

async fn relay(
    kwin: KWin,
    mut calls: MessageStream,
    mut questions: mpsc::Receiver<Question>,
    persistent: Arc<PersistentState>,
) {
    let mut held: Option<Message> = None;
    let mut waiting: HashMap<u64, oneshot::Sender<Answer>> = HashMap::new();
    for number in 0_u64.. {
        let (call, reply) = tokio::select! {
            biased;
            call = calls.next() => {
                let Some(Ok(call)) = call else { return };
                if call.header().sender() != Some(&kwin.name) {
                    continue;
                }
                if call.header().member().is_some_and(|member| member == "Changed") {
                    persistent.changes.send_replace(());
                    (Some(call), Value::Null)
                } else {
                    let text: String = call.body().deserialize().unwrap_or_default();
                    if let Ok((number, answer)) = serde_json::from_str::<(u64, Answer)>(&text) {
                        waiting.remove(&number).map(|asker| asker.send(answer));
                    }
                    (held.replace(call), Value::Null)
                }
            }
            question = questions.recv(), if held.is_some() => {
                let Some((question, asker)) = question else { return };
                // Whoever has given up waiting no longer wants a window closed.
                if asker.is_closed() {
                    continue;
                }
                waiting.retain(|_, asker| !asker.is_closed());
                waiting.insert(number, asker);
                (held.take(), json!([number, question]))
            }
        };
        if let Some(call) = call {
            let _ = kwin.bus.reply(&call.header(), &reply.to_string()).await;
        }
    }
}

async fn scripting<T: DeserializeOwned + zbus::zvariant::Type>(
    kwin: &KWin,
    method: &str,
    arguments: &(impl Serialize + zbus::zvariant::DynamicType),
) -> Result<T> {
    kwin.call("/Scripting", "org.kde.kwin.Scripting", method, arguments).await.map_err(broken)
}

impl Script {
    /// It takes the place of one that an earlier daemon has left. KWin keeps it only until the daemon has gone.
    pub async fn load(kwin: &KWin, persistent: &Arc<PersistentState>) -> Result<Self> {
        let rule =
            MatchRule::builder().msg_type(Type::MethodCall).interface(INTERFACE).map_err(broken)?.build();
        let calls = MessageStream::for_match_rule(rule, &kwin.bus, None).await.map_err(broken)?;
        let (questions, asked) = mpsc::channel(16);
        tokio::spawn(relay(kwin.clone(), calls, asked, persistent.clone()));

        let name = shortcuts::component(persistent);
        let settings =
            json!({ "daemon": kwin.bus.unique_name(), "name": name, "shortcuts": shortcuts::ACTIONS });
        let mut file =
            tempfile::Builder::new().suffix(".js").tempfile_in(runtime_file("")).map_err(Error::internal)?;
        write!(file, "const SETTINGS = {settings};\n{CODE}").map_err(Error::internal)?;
        scripting::<bool>(kwin, "unloadScript", &name).await?;
        while scripting::<i32>(kwin, "loadScript", &(file.path(), &name)).await? < 0 {
            sleep(POLL).await;
        }
        // The number that it was given may be another script's too, so all that are loaded are started.
        scripting::<()>(kwin, "start", &()).await?;
        let script = Self(questions);
        // KWin has read the file by then.
        script.ask::<()>("hello", ()).await?;
        Ok(script)
    }

    pub async fn ask<T: DeserializeOwned>(&self, question: &str, argument: impl Serialize) -> Result<T> {
        let (asker, answer) = oneshot::channel();
        self.0.send((json!([question, argument]), asker)).await.map_err(broken)?;
        let answer = answer.await.map_err(broken)?.map_err(|error| {
            Reason::Unsupported
                .error(format!("our script fails in this KWin: {error}"), "Use Plasma 6.1 or later.")
        })?;
        serde_json::from_value(answer).map_err(Error::internal)
    }
}

//! Keeps foreclick-overlay running, and showing the latest frame.

use std::{io, path::PathBuf, process::Stdio, sync::Arc, time::Duration};

use async_trait::async_trait;
use foreclick_core::{
    Error, Reason, Result,
    ports::{Diagnosable, Environment, Highlights, Outline, OverlayDriver, Tone},
};
use foreclick_proto::{
    home::SECRET_VARIABLES,
    overlay::{framed, v1 as pb},
};
use prost::Message;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    process::{Child, ChildStdin, ChildStdout, Command},
    sync::{mpsc, oneshot},
    time::{Instant, timeout},
};

const DEADLINE: Duration = Duration::from_secs(3);
const MAX_REPLY_BYTES: u32 = 4_096;

/// A helper that dies younger than this is restarted only when it is next needed.
const STEADY_AGE: Duration = Duration::from_millis(200);

/// A frame to paint, or `None` only to make sure that the helper runs.
type Job = (Option<pb::Frame>, oneshot::Sender<Result<()>>);

/// The work is done by one task, so a caller that gives up cannot leave half a frame in the pipe.
pub struct Overlay {
    jobs: mpsc::Sender<Job>,
    program: PathBuf,
}

impl Overlay {
    pub fn start(program: PathBuf, environment: Environment) -> Self {
        let (jobs, queue) = mpsc::channel(16);
        let frame = pb::Frame::default();
        tokio::spawn(Supervisor { program: program.clone(), environment, helper: None, frame }.run(queue));
        Self { jobs, program }
    }

    async fn submit(&self, frame: Option<pb::Frame>) -> Result<()> {
        let (done, result) = oneshot::channel();
        self.jobs.send((frame, done)).await.map_err(Error::internal)?;
        result.await.map_err(Error::internal)?
    }
}

#[async_trait]
impl Diagnosable for Overlay {
    async fn diagnose(&self) -> Result<String> {
        self.submit(None).await.map(|()| "running".to_owned())
    }
}

#[async_trait]
impl OverlayDriver for Overlay {
    async fn show_highlights(&self, highlights: Highlights) -> Result<()> {
        let caption = highlights.caption.map(|caption| pb::Caption {
            heading: caption.heading,
            rows: caption.rows.into_iter().map(|(name, text)| pb::Row { name, text }).collect(),
            close_up: caption.close_up.map(|close_up| pb::CloseUp {
                width: close_up.image.bounds().width.cast_unsigned(),
                pixels: close_up.image.pixels().concat(),
                outlines: outlines(close_up.outlines),
            }),
            footer: caption.footer,
            tone: tone(if caption.risky { Tone::Risky } else { Tone::Chosen }),
        });
        self.submit(Some(pb::Frame {
            outlines: outlines(highlights.outlines),
            caption,
            keep_clear: highlights.keep_clear.map(crate::wire::rect),
        }))
        .await
    }

    fn on(&self, environment: &Environment) -> Arc<dyn OverlayDriver> {
        Arc::new(Self::start(self.program.clone(), environment.clone()))
    }
}

fn tone(tone: Tone) -> i32 {
    (match tone {
        Tone::Candidate => pb::Tone::Unspecified,
        Tone::Chosen => pb::Tone::Chosen,
        Tone::Risky => pb::Tone::Risky,
    }) as i32
}

fn outlines(all: Vec<Outline>) -> Vec<pb::Outline> {
    let translate = |outline: Outline| pb::Outline {
        bounds: Some(crate::wire::rect(outline.bounds)),
        tag: outline.tag,
        tone: tone(outline.tone),
        is_a_point: outline.is_a_point,
    };
    all.into_iter().filter(|outline| !outline.bounds.is_empty()).map(translate).collect()
}

struct Supervisor {
    program: PathBuf,
    environment: Environment,
    helper: Option<Helper>,
    frame: pb::Frame,
}

impl Supervisor {
    async fn run(mut self, mut queue: mpsc::Receiver<Job>) {
        // Started now, so that the first outline does not wait for fonts.
        let _ = self.paint(true).await;
        loop {
            let exited = async {
                match &mut self.helper {
                    Some(helper) => {
                        helper.child.wait().await.map(|_| helper.started.elapsed()).unwrap_or_default()
                    }
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                biased;
                age = exited => {
                    tracing::warn!("the overlay has exited");
                    self.helper = None;
                    if age >= STEADY_AGE {
                        let _ = self.paint(true).await;
                    }
                }
                job = queue.recv() => {
                    let Some((frame, done)) = job else { return };
                    let is_new = frame.is_some();
                    self.frame = frame.unwrap_or(self.frame);
                    let _ = done.send(self.paint(is_new).await);
                }
            }
        }
    }

    async fn paint(&mut self, is_new: bool) -> Result<()> {
        if let Some(helper) = &mut self.helper
            && (!is_new || in_time(helper.paint(&self.frame)).await.is_ok())
        {
            return Ok(());
        }
        // Dropping a helper kills it, so a stuck one leaves nothing on the screen.
        self.helper = None;
        let restarted = in_time(async {
            let mut helper = Helper::spawn(&self.program, &self.environment).await?;
            helper.paint(&self.frame).await.map(|()| helper)
        });
        self.helper = Some(restarted.await.map_err(|error| {
            Reason::OverlayUnavailable.error(
                format!("the overlay {} does not work: {error}", self.program.display()),
                "Keep foreclick-overlay beside foreclickd, and run `foreclick doctor`. On a machine with no screen, \
                 see \"Without a screen\" in the manual's Configuration.",
            )
        })?);
        Ok(())
    }
}

async fn in_time<T>(work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(DEADLINE, work).await.unwrap_or_else(|_| Err(io::Error::other("it does not answer")))
}

struct Helper {
    child: Child,
    /// The helper exits when this closes, as it does however the daemon ends.
    frames: ChildStdin,
    replies: ChildStdout,
    started: Instant,
}

impl Helper {
    async fn spawn(program: &std::path::Path, environment: &Environment) -> io::Result<Self> {
        let mut command = Command::new(program);
        SECRET_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
        for (name, value) in environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let (frames, replies) =
            child.stdin.take().zip(child.stdout.take()).ok_or_else(|| io::Error::other("it has no pipes"))?;
        let mut helper = Self { child, frames, replies, started: Instant::now() };
        helper.acknowledgement().await.map(|()| helper)
    }

    async fn paint(&mut self, frame: &pb::Frame) -> io::Result<()> {
        self.frames.write_all(&framed(frame)).await?;
        self.acknowledgement().await
    }

    async fn acknowledgement(&mut self) -> io::Result<()> {
        let length = self
            .replies
            .read_u32_le()
            .await
            .map_err(|_| io::Error::other("it exited; the log may say why"))?;
        let mut body = vec![0; length.min(MAX_REPLY_BYTES) as usize];
        self.replies.read_exact(&mut body).await?;
        pb::Painted::decode(body.as_slice())?.error.map_or(Ok(()), |error| Err(io::Error::other(error)))
    }
}

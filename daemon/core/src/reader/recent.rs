//! The scenes that clients were shown lately, so that they can name an element of one.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use crate::{Reason, Result, limits::over_budget, lock, scene::Scene, sessions::ReadingId, text::quote};

const LIFE: Duration = Duration::from_secs(300);
const MAX_PER_CLIENT: usize = 16;

/// What they may hold in all. Beyond it, the client that holds most loses its oldest.
const MAX_BYTES: usize = 16 << 20;

/// A scene with its real text, as one client was shown it.
#[derive(Clone)]
pub(crate) struct Shown {
    client: String,
    pub reading: ReadingId,
    pub scene: Arc<Scene>,
}

#[derive(Default)]
pub(crate) struct RecentScenes {
    /// Oldest first.
    shown: Mutex<Vec<Shown>>,
    /// Every scene that is kept, here or by a session.
    in_memory: Mutex<Vec<Weak<Scene>>>,
}

impl RecentScenes {
    /// The same scene as one that is in memory already, if there is one. A window that does not
    /// change then costs its memory once, however often it is read.
    pub fn share(&self, scene: Arc<Scene>) -> Arc<Scene> {
        let mut in_memory = lock(&self.in_memory);
        in_memory.retain(|known| known.strong_count() > 0);
        let is_it = |known: &Arc<Scene>| Arc::ptr_eq(known, &scene) || known.is_identical(&scene);
        if let Some(known) = in_memory.iter().rev().filter_map(Weak::upgrade).find(is_it) {
            return known;
        }
        in_memory.push(Arc::downgrade(&scene));
        scene
    }

    pub fn keep(&self, client: &str, reading: ReadingId, scene: Arc<Scene>) {
        let scene = self.share(scene);
        let mut shown = lock(&self.shown);
        if shown.iter().filter(|it| it.client == client).count() >= MAX_PER_CLIENT {
            remove_oldest(&mut shown, client);
        }
        shown.push(Shown { client: client.to_owned(), reading, scene });
        while shown.len() > 1
            && let Some(client) = over_budget(holdings(&shown), MAX_BYTES).first().map(|it| (*it).to_owned())
        {
            remove_oldest(&mut shown, &client);
        }
    }

    pub fn get(&self, client: &str, id: &str) -> Result<Shown> {
        self.sweep();
        let found =
            lock(&self.shown).iter().find(|it| it.client == client && it.reading.scene_id == id).cloned();
        found.ok_or_else(|| {
            Reason::NotFound.error(
                format!(
                    "this client has no scene {}; its latest {MAX_PER_CLIENT} are kept for 5 minutes",
                    quote(id)
                ),
                "Read the scene again.",
            )
        })
    }

    pub fn forget(&self, client: &str) {
        lock(&self.shown).retain(|it| it.client != client);
    }

    pub fn sweep(&self) {
        lock(&self.shown).retain(|it| it.reading.read_at.elapsed() < LIFE);
    }
}

fn remove_oldest(shown: &mut Vec<Shown>, client: &str) {
    if let Some(oldest) = shown.iter().position(|it| it.client == client) {
        shown.remove(oldest);
    }
}

/// A scene counts once for each client that has it.
fn holdings(shown: &[Shown]) -> Vec<(&str, usize)> {
    let mut counted = HashSet::new();
    let distinct = shown.iter().filter(|it| counted.insert((&it.client, Arc::as_ptr(&it.scene))));
    distinct.map(|it| (it.client.as_str(), it.scene.footprint())).collect()
}

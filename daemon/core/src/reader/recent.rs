//! The scenes that clients were shown lately, so that they can name an element of one.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use crate::{
    Reason, Result,
    desktop::Window,
    limits::over_budget,
    lock,
    scene::{Element, Handle, Role, Scene},
    sessions::ReadingId,
    text::quote,
};

const LIFE: Duration = Duration::from_secs(15 * 60);
const MAX_PER_CLIENT: usize = 64;

/// What they may hold in all. Beyond it, the client that holds most loses its oldest.
const MAX_BYTES: usize = 16 << 20;

/// A scene with its real text, as one client was shown it.
#[derive(Clone)]
pub(crate) struct Shown {
    client: String,
    pub reading: ReadingId,
    pub scene: Arc<Scene>,
    pub how: Telling,
    /// The controls that it gave references to.
    numbered: Arc<[(u64, Handle)]>,
}

/// How much of a scene the client was told.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Telling {
    Whole,
    /// How it differs from the one before, after an action of the client's.
    Changes,
    /// The same, once the app has had the time to finish its answer.
    Settled,
    /// Some of its controls.
    Part,
}

impl Shown {
    pub fn control(&self, reference: u64) -> Option<&Element> {
        self.scene.get(&self.numbered.iter().find(|(own, _)| *own == reference)?.1)
    }

    /// Its references that mean the same in `now`. One of several namesakes may have come to stand for another record.
    fn lasting(&self, now: &Arc<Scene>) -> HashMap<&Handle, u64> {
        let all = self.numbered.iter().map(|(reference, handle)| (handle, *reference));
        if Arc::ptr_eq(&self.scene, now) {
            return all.collect();
        }
        let (before, after) = (without_namesakes(&self.scene), without_namesakes(now));
        let is_the_same = |handle: &Handle| {
            self.scene.get(handle).is_some_and(|it| {
                [&before, &after].iter().all(|sole| sole.get(&(it.role, &*it.label)) == Some(&Some(handle)))
            })
        };
        all.filter(|(handle, _)| is_the_same(handle)).collect()
    }
}

/// For each role and label, the element that has them, unless several do.
fn without_namesakes(scene: &Scene) -> HashMap<(Role, &str), Option<&Handle>> {
    let mut sole = HashMap::new();
    for it in scene.elements() {
        sole.entry((it.role, &*it.label)).and_modify(|other| *other = None).or_insert(Some(&it.handle));
    }
    sole
}

#[derive(Default)]
pub(crate) struct RecentScenes {
    /// Oldest first.
    shown: Mutex<Vec<Shown>>,
    /// How many references each client has been given. None is given to two controls, so an old one cannot name a new control.
    references: Mutex<HashMap<String, u64>>,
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

    /// Returns the references of the `numbered` controls. A control keeps the one that it had, where that is safe.
    pub fn keep(
        &self,
        client: &str,
        reading: ReadingId,
        scene: Arc<Scene>,
        how: Telling,
        numbered: Vec<Handle>,
    ) -> Vec<u64> {
        let scene = self.share(scene);
        let mut shown = lock(&self.shown);
        let of_the_window = |it: &&Shown| it.client == client && it.scene.window.is_same(&scene.window);
        let latest =
            |how| shown.iter().filter(of_the_window).rfind(|it| it.how == how && !numbered.is_empty());
        let earlier = [Telling::Part, Telling::Whole].into_iter().filter_map(latest);
        let lasting: HashMap<&Handle, u64> = earlier.flat_map(|it| it.lasting(&scene)).collect();
        let references: Vec<u64> = {
            let mut counts = lock(&self.references);
            let given = counts.entry(client.to_owned()).or_default();
            let mut fresh = || {
                *given += 1;
                *given
            };
            numbered.iter().map(|handle| lasting.get(handle).copied().unwrap_or_else(&mut fresh)).collect()
        };
        // Of those that only say what the client knows of a window, the latest is enough.
        shown.retain(|it| {
            let is_outdated = how != Telling::Part
                && matches!(it.how, Telling::Changes | Telling::Settled)
                && it.scene.window.is_same(&scene.window);
            !(it.client == client && is_outdated)
        });
        if shown.iter().filter(|it| it.client == client).count() >= MAX_PER_CLIENT {
            remove_oldest(&mut shown, client);
        }
        shown.push(Shown {
            client: client.to_owned(),
            reading,
            scene,
            how,
            numbered: references.iter().copied().zip(numbered).collect(),
        });
        while shown.len() > 1
            && let Some(client) = over_budget(holdings(&shown), MAX_BYTES).first().map(|it| (*it).to_owned())
        {
            remove_oldest(&mut shown, &client);
        }
        references
    }

    /// The scene that gave the client this reference.
    pub fn with_reference(&self, client: &str, reference: u64) -> Result<Shown> {
        self.sweep();
        let shown = lock(&self.shown);
        let has_it = shown.iter().filter(|it| it.client == client && it.control(reference).is_some());
        // A part of a later scene does not tell the client what else has changed.
        if let Some(found) = has_it.max_by_key(|it| it.how == Telling::Whole) {
            return Ok(found.clone());
        }
        let hint = "Read the scene, and use its references.";
        if (1..=lock(&self.references).get(client).copied().unwrap_or(0)).contains(&reference) {
            return Err(
                Reason::SceneDrift.error(format!("the scene that had @{reference} is no longer kept"), hint)
            );
        }
        Err(Reason::NotFound.error(format!("this client was given no reference @{reference}"), hint))
    }

    /// The latest that the client knows of all of a window.
    pub fn known(&self, client: &str, window: &Window) -> Option<Shown> {
        let is_it =
            |it: &&Shown| it.client == client && it.how != Telling::Part && it.scene.window.is_same(window);
        lock(&self.shown).iter().rfind(is_it).cloned()
    }

    /// The same, or else the scene of the latest part that it was shown, such as a search's candidates.
    pub fn known_at_least_in_part(&self, client: &str, window: &Window) -> Option<Shown> {
        let is_it = |it: &&Shown| it.client == client && it.scene.window.is_same(window);
        self.known(client, window).or_else(|| lock(&self.shown).iter().rfind(is_it).cloned())
    }

    pub fn get(&self, client: &str, id: &str) -> Result<Shown> {
        self.sweep();
        let found =
            lock(&self.shown).iter().find(|it| it.client == client && it.reading.scene_id == id).cloned();
        found.ok_or_else(|| {
            Reason::NotFound.error(
                format!(
                    "this client has no scene {}; its latest {MAX_PER_CLIENT} are kept for 15 minutes",
                    quote(id)
                ),
                "Read the scene again.",
            )
        })
    }

    pub fn forget(&self, client: &str) {
        lock(&self.shown).retain(|it| it.client != client);
    }

    pub fn clear(&self) {
        lock(&self.shown).clear();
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

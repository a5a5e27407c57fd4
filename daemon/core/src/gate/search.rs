//! Goes down the chain of finders until the query is met.

use std::{sync::Arc, time::Duration};

use super::{Caller, Gate, act::ambiguous};
use crate::{
    Error, Reason, Result,
    action::ActionType,
    console,
    desktop::Window,
    lock,
    privacy::Masking,
    rank::{self, Candidate, Query},
    scene::{Element, Role, Scene, State, walk::Extent},
    senses::Senses,
    text::quote,
};

/// Instructions may name this many masked values that are not there, per [`GUESS_WINDOW`].
const MAX_WRONG_GUESSES: usize = 20;
const GUESS_WINDOW: Duration = Duration::from_secs(600);

/// Candidates, with the scene that they are in.
pub(super) type Found = (Vec<Candidate>, Arc<Scene>);

impl Gate {
    pub(super) fn senses(&self) -> Senses<'_> {
        Senses { ports: &self.ports.desktop, config: self.config_or_default() }
    }

    pub(super) async fn read_tree(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        let scene = self.senses().read(window, extent).await?;
        if window.is_console() || scene.shows_console() { Err(console::off_limits()) } else { Ok(scene) }
    }

    /// The tree, or the pixels where there is none.
    pub(super) async fn read_legibly(&self, window: &Window, extent: &Extent) -> Result<Arc<Scene>> {
        let scene = self.read_tree(window, extent).await?;
        if scene.has_tree() { Ok(scene) } else { self.senses().add_pixels(&scene).await }
    }

    /// Afresh, by the same finders as `earlier`, so that the two can be compared.
    pub(super) async fn read_like(&self, earlier: &Scene, window: &Window) -> Result<Arc<Scene>> {
        let scene = self.read_tree(window, &Extent::Whole).await?;
        if earlier.found_in_pixels().next().is_none() {
            Ok(scene)
        } else {
            self.senses().add_pixels(&scene).await
        }
    }

    /// Looks in `tree`, then at what is scrolled out of view, then at the pixels.
    pub(super) async fn search(&self, caller: &Caller, tree: Arc<Scene>, query: &Query) -> Result<Found> {
        let masking = self.masking_for(caller);
        // A spent allowance is refused at once, so that the time taken tells nothing either.
        self.count_guesses(rank::wrong_guesses(&tree, query, masking).map(|_| 0))?;
        let first = if tree.has_tree() { tree.clone() } else { self.senses().add_pixels(&tree).await? };
        let mut found = (rank::rank(&first, query, masking), first);
        // The very word that was asked for may lie beyond the synonym that is in view.
        if tree.has_tree() && !(is_met(&found) && found.0[0].is_literal) {
            let scene = self.widened(tree, query, masking, is_met(&found)).await?;
            found = (rank::rank(&scene, query, masking), scene);
        }
        self.count_guesses(rank::wrong_guesses(&found.1, query, masking))?;
        if found.0.is_empty() { Err(no_match(&found.1, query, masking)) } else { Ok(found) }
    }

    /// Of `tree`, the same with what is out of view, and the same with its pixels, the one with the best label.
    async fn widened(
        &self,
        tree: Arc<Scene>,
        query: &Query,
        masking: Masking,
        was_met: bool,
    ) -> Result<Arc<Scene>> {
        let ranked = |scene: Arc<Scene>| (rank::rank_by_label(&scene, query, masking), scene);
        let best_score = |(candidates, _): &Found| candidates.first().map_or(0.0, |best| best.score);
        let mut found = ranked(tree.clone());
        let further = ranked(self.read_tree(&tree.window, &Extent::Everything).await?);
        if best_score(&further) > best_score(&found) || found.0.is_empty() {
            found = further;
        }
        // The tree has answered, so a picture that cannot be had is no reason to fail.
        if !was_met
            && !is_met(&found)
            && query.instruction.is_some()
            && let Ok(scene) = self.senses().add_pixels(&tree).await
        {
            let in_pixels = ranked(scene);
            if best_score(&in_pixels) > best_score(&found) {
                found = in_pixels;
            }
        }
        Ok(found.1)
    }

    /// Where a drag ends: an element's id, or an instruction that leaves no doubt.
    pub(super) fn destination(&self, caller: &Caller, scene: &Scene, to: &str) -> Result<Element> {
        let (query, masking) = (Query::of(to)?, self.masking_for(caller));
        self.count_guesses(rank::wrong_guesses(scene, &query, masking))?;
        let found = match scene.elements().iter().find(|element| to.starts_with('e') && element.id() == to) {
            Some(element) => vec![Candidate::certain(element, "named by the caller")],
            None => rank::rank(scene, &query, masking),
        };
        match rank::rivals(&found) {
            [] => Err(no_match(scene, &query, masking)),
            [only] if only.element.is(State::Offscreen) || only.element.parent.is_none() => {
                Err(Reason::CandidateInvalid.error(
                    format!("a drag cannot end at {}", only.element.describe()),
                    "Both of its ends must be controls in view.",
                ))
            }
            [only] if !only.loose => Ok(only.element.clone()),
            rivals => {
                Err(ambiguous(format!("it is not clear which control {} is", quote(to)), rivals.to_vec()))
            }
        }
    }

    /// `wrong` is `None` for an instruction that names no masked value.
    pub(super) fn count_guesses(&self, wrong: Option<usize>) -> Result<()> {
        let Some(wrong) = wrong else { return Ok(()) };
        let (now, mut guesses) = (self.now(), lock(&self.wrong_guesses));
        guesses.retain(|at| now.since(*at) < GUESS_WINDOW);
        // Judged before this instruction's own result, which the refusal must not give away.
        if guesses.len() >= MAX_WRONG_GUESSES {
            return Err(Reason::PrivacyDenied.error(
                "too many instructions have named masked values that are not on the screen",
                "Wait ten minutes, or name the control by its other words.",
            ));
        }
        guesses.extend(std::iter::repeat_n(now, wrong));
        Ok(())
    }
}

fn is_met((candidates, _): &Found) -> bool {
    candidates.first().is_some_and(|best| !best.loose)
}

/// Those in a menu bar, or else the buttons that open one.
pub(super) fn menus_called(scene: &Scene, label: &str) -> Result<Vec<Candidate>> {
    let openers = scene
        .elements()
        .iter()
        .filter(|it| ActionType::Menu.suits(it) && !it.visible.is_empty() && !it.label.is_empty());
    let mut named: Vec<&Element> =
        openers.clone().filter(|opener| rank::is_same_label(&opener.label, label)).collect();
    if named.iter().any(|opener| opener.role == Role::MenuItem) {
        named.retain(|opener| opener.role == Role::MenuItem);
    }
    named.dedup_by(|inner, outer| scene.is_within(inner, outer));
    if named.is_empty() {
        let labels: Vec<String> = openers.take(16).map(|opener| quote(&opener.label)).collect();
        let hint = if labels.is_empty() {
            "It publishes no menus; click your way there.".to_owned()
        } else {
            format!("Start the path with one of: {}.", labels.join(", "))
        };
        return Err(
            Reason::NoMatch.error(format!("{} has no menu {}", scene.window.describe(), quote(label)), hint)
        );
    }
    Ok(named.into_iter().map(|opener| Candidate::certain(opener, "label matches")).collect())
}

fn no_match(scene: &Scene, query: &Query, masking: Masking) -> Error {
    let kind = query.role.map_or("control", |role| role.as_str());
    let wanted = query.naming().map_or_else(String::new, |words| format!(" that matches {}", quote(&words)));
    let labels: Vec<String> =
        rank::nearest_labels(scene, query, masking).iter().take(8).map(|label| quote(label)).collect();
    let hint = match (scene.warnings.first(), labels.is_empty()) {
        (Some(warning), true) => format!("Note that {warning}."),
        (Some(warning), false) => {
            format!("The nearest labels: {}. Note that {warning}.", labels[..labels.len().min(4)].join(", "))
        }
        (None, true) => "`foreclick scene` lists what is there.".to_owned(),
        (None, false) => {
            format!("The nearest labels: {}. `foreclick scene` lists them all.", labels.join(", "))
        }
    };
    Reason::NoMatch.error(format!("{} has no {kind}{wanted}", scene.window.describe()), hint)
}

//! Goes down the chain of finders until the query is met.

use std::sync::Arc;

use super::Reader;
use crate::{
    Error, Reason, Result,
    action::{ActionType, Pointing},
    call::Call,
    desktop::WindowSelector,
    prompt::Destination,
    rank::{self, Query},
    scene::{Element, Role, Scene, State, Warning, skim::Parts, walk::Extent},
    target::{self, Candidate, Failure, Found, Outcome, Target},
    text::quote,
};

/// A page with fewer nodes is read whole.
const LONG_PAGE: usize = 500;

/// A scene, and its best matches.
struct Ranked {
    scene: Arc<Scene>,
    matches: Vec<rank::Candidate>,
}

impl Ranked {
    fn by_any_means(call: &Call, scene: Arc<Scene>, query: &Query) -> Result<Self> {
        Ok(Self { matches: call.discloser.rank(&scene, query)?, scene })
    }

    fn by_label(call: &Call, scene: Arc<Scene>, query: &Query) -> Result<Self> {
        Ok(Self { matches: call.discloser.rank_by_label(&scene, query)?, scene })
    }

    fn is_met(&self) -> bool {
        self.matches.first().is_some_and(|best| !best.loose)
    }

    fn best_score(&self) -> f64 {
        self.matches.first().map_or(0.0, |best| best.score)
    }
}

impl Reader {
    /// Looks in `tree`, then at what is scrolled out of view, then at the pixels.
    pub(crate) async fn search(&self, call: &Call, tree: Arc<Scene>, query: &Query) -> Result<Found> {
        if let Some(reference) = query.reference {
            return self.follow(call, reference, tree, None).await;
        }
        let first = self.scene_reader().made_legible(tree.clone()).await?;
        let mut ranked = Ranked::by_any_means(call, first, query)?;
        // The very word that was asked for may lie beyond the synonym that is in view.
        if tree.has_tree() && !(ranked.is_met() && ranked.matches[0].is_literal) {
            let scene = self.widened(call, tree, query, ranked.is_met()).await?;
            ranked = Ranked::by_any_means(call, scene, query)?;
        }
        if ranked.matches.is_empty() {
            return Err(no_match(call, &ranked.scene, query));
        }
        Ok(Found::in_scene(ranked.matches.into_iter().map(Candidate::from).collect(), ranked.scene))
    }

    /// Of `tree`, the same with what is out of view, and the same with its pixels, the one with the best label.
    async fn widened(
        &self,
        call: &Call,
        tree: Arc<Scene>,
        query: &Query,
        was_met: bool,
    ) -> Result<Arc<Scene>> {
        let reader = self.scene_reader();
        let mut best = Ranked::by_label(call, tree.clone(), query)?;
        let further = match Box::pin(self.by_rare_words(call, &tree, query)).await? {
            Some((found, true)) => found,
            skimmed => {
                let all = reader.read_tree(&tree.window, &Extent::Everything).await?;
                let is_cut_short = all.warnings.iter().any(|it| matches!(it, Warning::TreeCutShort { .. }));
                let all = Ranked::by_label(call, all, query)?;
                match skimmed {
                    Some((found, _)) if is_cut_short && found.best_score() >= all.best_score() => found,
                    _ => all,
                }
            }
        };
        if further.best_score() > best.best_score() || best.matches.is_empty() {
            best = further;
        }
        if was_met || best.is_met() || query.instruction.is_none() {
            return Ok(best.scene);
        }
        // The tree has answered, so a picture that cannot be had is no reason to fail.
        let Ok(with_pixels) = reader.add_pixels(&tree).await else { return Ok(best.scene) };
        let in_pixels = Ranked::by_label(call, with_pixels, query)?;
        Ok(if in_pixels.best_score() > best.best_score() { in_pixels.scene } else { best.scene })
    }

    /// Reads only those parts of a long page that have the query's rare words. `None` unless one of them has all
    /// of its words and the best match. True if the rest of the page could change nothing.
    async fn by_rare_words(
        &self,
        call: &Call,
        tree: &Scene,
        query: &Query,
    ) -> Result<Option<(Ranked, bool)>> {
        let is_outermost =
            |it: &&Element| it.is_a_page() && !tree.lineage(it).skip(1).any(Element::is_a_page);
        let pages: Vec<&Element> =
            tree.elements().iter().filter(|it| !it.is(State::Offscreen)).filter(is_outermost).collect();
        let ([page], Some(clues)) = (&pages[..], call.discloser.clues(query)) else { return Ok(None) };
        let all = self.ports.finder.skim(&tree.window, &page.handle).await?.unwrap_or_default();
        let places = clues.places(all.iter().map(|it| it.words.as_str()));
        let parts = Parts::choose(tree, &all, &places).filter(|_| all.len() >= LONG_PAGE);
        let Some(Parts { extent, complete, may_lack_a_rival }) = parts else { return Ok(None) };
        let ranked =
            Ranked::by_label(call, self.scene_reader().read_tree(&tree.window, &extent).await?, query)?;
        let is_in_a_part = |best: &rank::Candidate| {
            best.is_literal
                && ranked.scene.lineage(&best.element).any(|outer| complete.contains(&outer.handle))
        };
        let is_final = !may_lack_a_rival || rank::rivals(&ranked.matches).len() > 1;
        Ok(ranked.matches.first().is_some_and(is_in_a_part).then_some((ranked, is_final)))
    }

    /// The control that a query means, with the scene that has it, if it leaves no doubt.
    pub(crate) async fn the_one(
        &self,
        call: &Call,
        tree: Arc<Scene>,
        query: &Query,
    ) -> Outcome<(Arc<Scene>, Element)> {
        let Found { candidates, scene, .. } = self.search(call, tree, query).await?;
        let scene = scene.ok_or_else(|| Error::internal("a control was found in no scene"))?;
        let control = self.only_rival(call, &scene, &candidates, &query.naming().unwrap_or_default())?;
        Ok((scene, control))
    }

    fn only_rival(
        &self,
        call: &Call,
        scene: &Arc<Scene>,
        found: &[Candidate],
        words: &str,
    ) -> Outcome<Element> {
        let mut rivals = match target::rivals(found) {
            [Candidate { target: Target::Control(only), loose: false, .. }] => return Ok(only.clone()),
            rivals => rivals.to_vec(),
        };
        self.number(call, scene, &mut rivals);
        let named = if words.is_empty() { "is meant".to_owned() } else { format!("{} is", quote(words)) };
        Err(Failure::ambiguous(format!("it is not clear which control {named}"), rivals))
    }

    /// Finds where a drag from `start` ends: by a reference, an element's id, or an instruction that leaves no doubt.
    /// `None` if its last point is in the control that it starts in.
    pub(crate) async fn destination(
        &self,
        call: &Call,
        start: &Arc<Scene>,
        to: &str,
        pointing: &Pointing,
    ) -> Outcome<Option<Destination>> {
        let query = Query { action: Some(ActionType::Drag), ..Query::of(to)?.or_reference(None)? };
        let named = pointing.destination_window()?;
        if query.names_nothing() && named.is_none() {
            return Ok(None);
        }
        let selector =
            self.window_for(call, &named.unwrap_or(WindowSelector::Window(start.window.id)), &query)?;
        let window = self.resolve(call, &selector).await?;
        let is_elsewhere = !window.is_same(&start.window);
        let mut scene = start.clone();
        if is_elsewhere {
            scene = self.scene_reader().made_legible(self.read(call, &window, &Extent::Whole).await?).await?;
        }
        let masker = call.masker();
        let by_id = scene.elements().iter().find(|it| to.starts_with('e') && masker.element_id(it) == to);
        let element = if let Some(element) = by_id {
            element.clone()
        } else if query.names_nothing() {
            scene.root().clone()
        } else if query.reference.is_some() {
            self.the_one(call, scene.clone(), &query).await?.1
        } else {
            let found: Vec<Candidate> =
                call.discloser.rank(&scene, &query)?.into_iter().map(Candidate::from).collect();
            if found.is_empty() {
                return Err(no_match(call, &scene, &query).into());
            }
            self.only_rival(call, &scene, &found, to)?
        };
        if element.is(State::Offscreen) || (element.parent.is_none() && pointing.to_at.is_none()) {
            let cause = format!("a drag cannot end at {}", element.describe());
            return Err(Reason::CandidateInvalid
                .error(cause, "Both of its ends must be controls or points in view.")
                .into());
        }
        Ok(Some(Destination { element, elsewhere: is_elsewhere.then_some(scene) }))
    }
}

/// The menus that a path can start at: those in a menu bar, or else the buttons that open one.
pub(crate) fn menus_called(call: &Call, scene: &Scene, path: &[String]) -> Result<Vec<Candidate>> {
    call.discloser.admit_labels(path, scene.texts())?;
    let label = &path[0];
    let is_an_opener =
        |it: &&Element| it.takes(ActionType::Menu) && !it.visible.is_empty() && !it.label.is_empty();
    let openers = scene.elements().iter().filter(is_an_opener);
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
    Ok(named
        .into_iter()
        .map(|opener| Candidate::certain(Target::Control(opener.clone()), "label matches"))
        .collect())
}

fn no_match(call: &Call, scene: &Scene, query: &Query) -> Error {
    let kind = query.role.map_or_else(|| "control".to_owned(), |role| role.to_string());
    let wanted = query.naming().map_or_else(String::new, |words| format!(" that matches {}", quote(&words)));
    let labels: Vec<String> =
        call.discloser.nearest_labels(scene, query).iter().take(8).map(|label| quote(label)).collect();
    let hint = match (scene.warnings.first(), labels.is_empty()) {
        (Some(warning), true) => format!("Note that {warning}."),
        (Some(warning), false) => {
            format!("The nearest labels: {}. Note that {warning}.", labels[..labels.len().min(4)].join(", "))
        }
        (None, true) => "The scene shows what is there.".to_owned(),
        (None, false) => {
            format!("The nearest labels: {}. The scene has them all.", labels.join(", "))
        }
    };
    Reason::NoMatch.error(format!("{} has no {kind}{wanted}", scene.window.describe()), hint)
}

//! An exact point in a control. It is bound by what lies under it, and by the pixels round it.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep};

use super::ControlBinding;
use crate::{
    Reason, Result,
    action::Action,
    chord::Modifiers,
    desktop::Window,
    geometry::{Point, Rect},
    image::{Color, Image},
    ports::Camera,
    risk::Risk,
    scene::{Element, Role, Scene, State},
};

/// How far round the point the pixels count.
const REACH: i32 = 16;

/// Dithering and smoothing change a channel by less than this.
const TOLERANCE: u8 = 24;

/// A caret blinks and a selection's dashes march, but both come round again in this time.
const CYCLE: Duration = Duration::from_millis(2_500);
const POLL: Duration = Duration::from_millis(40);

#[derive(Clone, Debug)]
pub(crate) struct Pin {
    /// From the corner of the control's visible part.
    offset: Point,
    /// The control's box and its visible part, from that corner too.
    shape: [Rect; 2],
    pixels: Option<Arc<[Color]>>,
}

fn shape_of(element: &Element) -> [Rect; 2] {
    [element.bounds, element.visible].map(|area| area.relative_to(element.visible))
}

fn pixels_round(picture: &Image, point: Point) -> Arc<[Color]> {
    picture.colors(point.pixel().grown(REACH)).collect()
}

fn are_alike(one: &[Color], other: &[Color]) -> bool {
    let mut channels = one.as_flattened().iter().zip(other.as_flattened());
    one.len() == other.len() && channels.all(|(one, other)| one.abs_diff(*other) <= TOLERANCE)
}

/// The place on the screen of an offset that a caller has given in the box of `frame`.
pub(crate) fn place_in(scene: &Scene, frame: &Element, offset: Point) -> Result<Point> {
    let point = offset.placed_in(frame.bounds);
    let is_in_a_menu = frame.parent.is_none() && scene.window.menus.iter().any(|menu| menu.contains(point));
    if frame.visible.contains(point) || is_in_a_menu {
        return Ok(point);
    }
    let Rect { x, y, width, height } = frame.visible.relative_to(frame.bounds);
    Err(Reason::CandidateInvalid.error(
        format!("the point {offset} is not in the visible part of {}", frame.describe()),
        format!("That part goes from {x},{y} to {},{}.", x + width - 1, y + height - 1),
    ))
}

impl Pin {
    pub fn place(&self, visible: Rect) -> Point {
        self.offset.placed_in(visible)
    }

    /// The point as callers count it.
    pub fn offset(&self) -> Point {
        self.offset.relative_to(self.shape[0])
    }

    /// Where the point is now, if `element` still lies under it in the same way.
    pub(super) fn locate(&self, scene: &Scene, element: &Element) -> Result<Point> {
        if shape_of(element) != self.shape {
            return Err(
                Reason::SceneDrift.drift(format!("{} has been resized or scrolled", element.describe()))
            );
        }
        let point = self.place(element.visible);
        match scene.element_at(point) {
            under if under.handle == element.handle => Ok(point),
            other => Err(Reason::SceneDrift.drift(format!("{} is now at that point", other.describe()))),
        }
    }

    pub(super) async fn check_pixels(
        &self,
        camera: &dyn Camera,
        window: &Window,
        point: Point,
    ) -> Result<()> {
        let Some(pixels) = &self.pixels else { return Ok(()) };
        let patience = Instant::now() + CYCLE;
        while !are_alike(pixels, &pixels_round(&camera.capture(window).await?, point)) {
            if Instant::now() >= patience {
                return Err(Reason::SceneDrift.drift("the picture round the point has changed"));
            }
            sleep(POLL).await;
        }
        Ok(())
    }

    /// Notes the pixels, once a window that has just been raised has painted itself.
    async fn take_pixels(&mut self, camera: &dyn Camera, window: &Window, visible: Rect) -> Result<()> {
        let patience = Instant::now() + CYCLE;
        loop {
            let now = pixels_round(&camera.capture(window).await?, self.place(visible));
            let earlier = self.pixels.replace(now.clone());
            if earlier.is_some_and(|earlier| are_alike(&earlier, &now)) || Instant::now() >= patience {
                return Ok(());
            }
            sleep(POLL).await;
        }
    }
}

impl ControlBinding {
    /// Binds the action to whatever lies at the point, and judges it as one on that.
    pub fn at_point(scene: &Arc<Scene>, point: Point, action: Action) -> Result<Self> {
        let under = scene.element_at(point);
        let unfit = |problem: &str, hint: &str| {
            Err(Reason::CandidateInvalid
                .error(format!("{}, at that point, {problem}", under.describe()), hint))
        };
        let turns = |outer: &Element| {
            outer.role.turns_with_the_wheel() && outer.role != Role::TabList && outer.visible.contains(point)
        };
        if matches!(action, Action::Scroll(..)) && scene.lineage(under).any(turns) {
            return unfit("would be changed by the wheel", "Scroll beside it.");
        }
        let presses = !matches!(action, Action::Hover | Action::Scroll(..));
        if presses && under.role.is_actionable() && !under.is(State::Enabled) {
            return unfit("is disabled", "Wait until the app enables it.");
        }
        let mut binding = Self::new(scene, under, action).reading_all();
        let pin = Pin { offset: point.relative_to(under.visible), shape: shape_of(under), pixels: None };
        if presses && !scene.has_tree() && under.parent.is_none() {
            binding.add_risks(&[Risk::Unseen]);
        }
        // Any part of a window or a page may hide a control, so a yes to one spot of it is none to the next.
        let is_one_thing = under.role.is_actionable() || matches!(under.role, Role::Canvas | Role::Image);
        if presses && !is_one_thing {
            binding.stakes =
                binding.stakes.refined(scene, under, &binding.action, &format!("at {}", pin.offset()));
        }
        binding.pin = Some(pin);
        Ok(binding)
    }

    /// Has the keys held down meanwhile.
    pub fn holding(mut self, scene: &Scene, held: Modifiers) -> Self {
        // A window manager takes the pointer for itself under these.
        if held.alt || held.meta {
            self.add_risks(&[Risk::SystemChord]);
        }
        // In a list or a text, Ctrl and Shift only widen the selection.
        let only_selects = self.action == Action::Click
            && (self.element.role.is_option() || self.element.is(State::Editable));
        if !held.is_empty() && !only_selects {
            let how = format!("with {}", held.names());
            self.stakes = self.stakes.refined(scene, &self.element, &self.action, &how);
        }
        self.held = held;
        self
    }

    /// Has a drag pass these points of the screen.
    pub fn passing(mut self, points: &[Point]) -> Self {
        self.via = points.iter().map(|point| point.relative_to(self.element.visible)).collect();
        self
    }

    /// The points that a drag passes, if its control is now at `visible`.
    pub fn path(&self, visible: Rect) -> Vec<Point> {
        self.via.iter().map(|offset| offset.placed_in(visible)).collect()
    }

    pub(super) async fn note_pixels(&mut self, camera: &dyn Camera) -> Result<()> {
        match &mut self.pin {
            Some(pin) => pin.take_pixels(camera, &self.window, self.element.visible).await,
            None => Ok(()),
        }
    }

    /// Apps draw something for the pointer once it has arrived, such as a brush's outline.
    pub(super) fn forget_pixels(&mut self) {
        if let Some(pin) = &mut self.pin {
            pin.pixels = None;
        }
        if let Some(end) = &mut self.destination {
            end.forget_pixels();
        }
    }

    /// Whether the tree may well show nothing of what it does.
    pub fn is_at_a_point(&self) -> bool {
        self.pin.is_some() || self.destination.as_ref().is_some_and(|end| end.pin.is_some())
    }
}

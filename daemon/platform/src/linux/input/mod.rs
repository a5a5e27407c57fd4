//! The devices and controls that gestures are made of.

mod controls;
mod devices;

use std::sync::Arc;

use foreclick_core::{drivers::InputDriver, gestures::Gestures};

use super::{display::Display, finder::Finder};

pub fn driver(display: Arc<Display>, finder: Arc<Finder>) -> impl InputDriver {
    Gestures {
        devices: devices::DisplayDevices { display, finder: finder.clone() },
        controls: controls::AtspiControls { finder },
    }
}

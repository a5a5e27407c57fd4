//! The protocols that every wlroots compositor has for input and pictures.

pub mod devices;
mod keymap;
pub mod screencopy;

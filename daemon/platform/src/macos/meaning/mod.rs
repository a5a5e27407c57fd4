//! What the numbers and names of macOS mean. Nothing here calls the system.

pub mod arguments;
pub mod dictionary;
pub mod keys;
pub mod roles;
pub mod screen;
pub mod windows;

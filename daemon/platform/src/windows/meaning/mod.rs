//! What the numbers and names of Windows mean. Nothing here calls the system.

pub mod classes;
pub mod faults;
pub mod keys;
pub mod packages;
pub mod roles;
pub mod screen;

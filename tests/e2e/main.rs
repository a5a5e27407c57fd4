//! The real programs on a real display. Each test has a desktop of its own, and judges by what the
//! app did or what the screen shows.

mod actions;
mod approval;
mod apps;
mod architecture;
mod browser_popups;
mod commands;
mod controls;
mod current;
mod desktops;
mod errors;
mod exposure;
mod faults;
mod http;
mod installing;
mod jobs;
mod main_job;
mod office;
mod overlay;
mod person;
mod pictures;
mod pixels;
mod plans;
mod pointing;
mod privacy;
mod proof;
mod reading;
mod remembering;
mod risk;
mod service;
mod sharing;
mod stopping;
mod stored;
mod tasks;
mod truth;
mod typing;
mod wayland;
mod wine;
mod wrong_target;

const NOTHING: [&str; 0] = [];

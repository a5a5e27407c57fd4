//! The pictures of targets that the person has asked to keep, each named after its session.

use std::{
    fs,
    path::{Path, PathBuf},
};

use foreclick_core::{image::Image, time::Timestamp};
use foreclick_proto::home::{create_private_folder, write_private};

use super::Attempt;
use crate::{state_file::Fault, wire};

const FOLDER: &str = "pictures";

/// `None` for an id that is none, as from a record that was edited.
fn file(state: &Path, session_id: &str) -> Option<PathBuf> {
    let is_an_id = !session_id.is_empty() && session_id.chars().all(|it| it.is_ascii_hexdigit() || it == '-');
    is_an_id.then(|| state.join(FOLDER).join(session_id).with_extension("png"))
}

pub(super) fn keep(state: &Path, session_id: &str, image: &Image) -> Attempt<()> {
    let png = wire::png(image).map_err(|error| Fault::Unavailable(error.to_string()))?;
    create_private_folder(&state.join(FOLDER))?;
    Ok(file(state, session_id).map_or(Ok(()), |file| write_private(&file, &png))?)
}

pub fn read(state: &Path, session_id: &str) -> Option<Vec<u8>> {
    fs::read(file(state, session_id)?).ok()
}

pub(super) fn prune(state: &Path, cutoff: Timestamp) {
    for picture in fs::read_dir(state.join(FOLDER)).into_iter().flatten().flatten() {
        if picture.metadata().and_then(|it| it.modified()).is_ok_and(|at| Timestamp::from(at) < cutoff) {
            let _ = fs::remove_file(picture.path());
        }
    }
}

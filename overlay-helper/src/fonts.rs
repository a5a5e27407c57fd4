//! The system's fonts. Each is asked for when a character first needs it, never by a scan.

use std::{
    collections::{HashMap, HashSet},
    path::PathBuf,
};

use cosmic_text::{
    Attrs, Family, FontSystem, Weight,
    fontdb::{Database, ID, Source},
};

use crate::{Result, system::find_font};

/// Bounds what one frame of odd characters can cost, since a lookup may start a program.
const MAX_LOOKUPS_A_FRAME: usize = 24;
const MAX_REMEMBERED_FAILURES: usize = 4_096;

/// A font to ask the system for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Face {
    Regular,
    Bold,
    Emoji(char),
    /// Any that has this character.
    Other(char),
}

pub struct Fonts {
    /// Knows only the fonts in `loaded`, and falls back among them.
    pub system: FontSystem,
    /// By file and place in that file.
    loaded: HashMap<(PathBuf, u32), ID>,
    regular_family: String,
    bold_family: String,
    emoji: Vec<ID>,
    /// Lookups that found nothing, which the countdown would otherwise repeat every second.
    failures: HashSet<Face>,
    lookups_in_frame: usize,
    /// Blocks of 128 code points for which no font was found in this frame.
    failed_blocks: HashSet<u32>,
}

impl Fonts {
    pub fn load() -> Result<Self> {
        let mut fonts = Self {
            system: FontSystem::new_with_locale_and_db("en-US".to_owned(), Database::new()),
            loaded: HashMap::new(),
            regular_family: String::new(),
            bold_family: String::new(),
            emoji: Vec::new(),
            failures: HashSet::new(),
            lookups_in_frame: 0,
            failed_blocks: HashSet::new(),
        };
        fonts.regular_family = fonts.load_family(Face::Regular)?;
        fonts.bold_family = fonts.load_family(Face::Bold)?;
        Ok(fonts)
    }

    pub fn start_frame(&mut self) {
        self.lookups_in_frame = 0;
        self.failed_blocks.clear();
        if self.failures.len() > MAX_REMEMBERED_FAILURES {
            self.failures.clear();
        }
    }

    pub fn attributes(&self, bold: bool) -> Attrs<'_> {
        if bold {
            return Attrs::new().family(Family::Name(&self.bold_family)).weight(Weight::BOLD);
        }
        Attrs::new().family(Family::Name(&self.regular_family))
    }

    /// Loads a font that has this character, unless one is loaded already.
    pub fn cover(&mut self, character: char) {
        let is_covered = self.loaded.values().any(|id| has_glyph(&mut self.system, *id, character));
        let block = u32::from(character) >> 7;
        if is_covered || self.failed_blocks.contains(&block) || !self.may_look_up(Face::Other(character)) {
            return;
        }
        if self.look_up(Face::Other(character), character).is_none() {
            self.failed_blocks.insert(block);
        }
    }

    /// The family of an emoji font that has this character. Text fonts have some too, but without colour.
    pub fn emoji_family(&mut self, character: char) -> Option<String> {
        if let Some(id) = self.emoji.iter().find(|id| has_glyph(&mut self.system, **id, character)) {
            return self.family(*id);
        }
        if !self.may_look_up(Face::Emoji(character)) {
            return None;
        }
        let id = self.look_up(Face::Emoji(character), character)?;
        self.emoji.push(id);
        self.family(id)
    }

    fn may_look_up(&self, face: Face) -> bool {
        self.lookups_in_frame < MAX_LOOKUPS_A_FRAME && !self.failures.contains(&face)
    }

    fn look_up(&mut self, face: Face, character: char) -> Option<ID> {
        self.lookups_in_frame += 1;
        for file in find_font(face).unwrap_or_default() {
            if let Some(id) = self.load_file(file)
                && has_glyph(&mut self.system, id, character)
            {
                return Some(id);
            }
        }
        self.failures.insert(face);
        None
    }

    fn load_family(&mut self, face: Face) -> Result<String> {
        let id = find_font(face)?.into_iter().find_map(|file| self.load_file(file));
        Ok(id.and_then(|id| self.family(id)).ok_or("none of the system's usual fonts can be read")?)
    }

    /// The file is mapped and not read, since a font can be larger than this whole process.
    fn load_file(&mut self, file: (PathBuf, u32)) -> Option<ID> {
        if let Some(id) = self.loaded.get(&file) {
            return Some(*id);
        }
        let database = self.system.db_mut();
        let mut wanted = None;
        for id in database.load_font_source(Source::File(file.0.clone())) {
            if database.face(id)?.index == file.1 {
                wanted = Some(id);
            } else {
                database.remove_face(id);
            }
        }
        self.loaded.insert(file, wanted?);
        wanted
    }

    fn family(&self, id: ID) -> Option<String> {
        Some(self.system.db().face(id)?.families.first()?.0.clone())
    }
}

fn has_glyph(system: &mut FontSystem, font: ID, character: char) -> bool {
    system.get_font(font, Weight::NORMAL).is_some_and(|font| font.as_swash().charmap().map(character) != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_covered(fonts: &mut Fonts, character: char) -> bool {
        fonts.cover(character);
        fonts.loaded.values().any(|id| has_glyph(&mut fonts.system, *id, character))
    }

    #[test]
    fn only_the_fonts_that_are_needed_are_loaded() {
        let mut fonts = Fonts::load().unwrap();
        assert!(is_covered(&mut fonts, 'é'));
        assert!(fonts.system.db().len() <= 2);
        assert!(is_covered(&mut fonts, '한') && is_covered(&mut fonts, '글'), "install fonts-nanum");
        assert!(fonts.system.db().len() <= 3);
    }

    #[test]
    fn odd_characters_use_up_the_lookups_of_one_frame_and_not_of_the_next() {
        let mut fonts = Fonts::load().unwrap();
        // Plane 5 is unassigned.
        let odd =
            || (0..MAX_LOOKUPS_A_FRAME as u32).map(|block| char::from_u32(0x5_0000 + block * 128).unwrap());
        assert!(odd().all(|character| !is_covered(&mut fonts, character)));
        fonts.cover('\u{6_0000}');
        assert_eq!(fonts.lookups_in_frame, MAX_LOOKUPS_A_FRAME);

        fonts.start_frame();
        odd().for_each(|character| fonts.cover(character));
        assert_eq!(fonts.lookups_in_frame, 0, "a lookup that failed is not repeated");
        assert!(is_covered(&mut fonts, '한'));
    }
}

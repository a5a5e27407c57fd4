//! Shapes, wraps and draws text with cosmic-text. The person is never shown less than will be typed.

#[cfg(test)]
mod tests;

use std::{cmp::Reverse, ops::Range};

use cosmic_text::{
    Align, AttrsList, CacheKeyFlags, Family, Hinting, LayoutLine, ShapeLine, Shaping, SwashCache, Weight,
    Wrap,
};

use crate::{
    Result,
    direction::{ISOLATES, isolate},
    fonts::Fonts,
    picture::{Area, Color, Patch},
};

const MAX_CACHED_GLYPHS: usize = 2_000;

/// Asks for the character before it to be drawn as an emoji.
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// The joiners and presentation selectors, which change how their neighbours look and need no glyph.
const MODIFIERS: [char; 4] = ['\u{200c}', '\u{200d}', '\u{fe0e}', EMOJI_SELECTOR];

#[derive(Clone, Copy)]
pub struct Style {
    /// From the top of a line to its baseline, in pixels.
    pub size: f32,
    pub bold: bool,
    pub color: Color,
}

impl Style {
    fn em(self) -> f32 {
        self.size * 0.86
    }

    fn line_height(self) -> i32 {
        (self.size * 1.3) as i32
    }
}

/// Text that has been laid out in lines.
pub struct Paragraph {
    lines: Vec<LayoutLine>,
    style: Style,
}

impl Paragraph {
    pub fn width(&self) -> i32 {
        self.lines.iter().map(|line| line.w.ceil() as i32).max().unwrap_or(0)
    }

    pub fn height(&self) -> i32 {
        self.style.line_height() * self.lines.len().max(1) as i32
    }
}

pub struct Typesetter {
    fonts: Fonts,
    glyphs: SwashCache,
}

impl Typesetter {
    pub fn new() -> Result<Self> {
        Ok(Self { fonts: Fonts::load()?, glyphs: SwashCache::new() })
    }

    pub fn start_frame(&mut self) {
        self.fonts.start_frame();
        if self.glyphs.image_cache.len() > MAX_CACHED_GLYPHS {
            self.glyphs.image_cache.clear();
        }
    }

    /// With a width, it breaks between words where it can, and anywhere where it cannot.
    pub fn lay_out(&mut self, text: &str, style: Style, width: Option<i32>) -> Paragraph {
        let (_, shaped) = self.shape_visibly(text, style);
        let width = width.map(|width| width as f32);
        let lines =
            shaped.layout(style.em(), width, Wrap::WordOrGlyph, Some(Align::Left), None, Hinting::Disabled);
        Paragraph { lines, style }
    }

    /// Shapes the text, with a code for each character that would not show. Also returns that form of the text.
    fn shape_visibly(&mut self, text: &str, style: Style) -> (String, ShapeLine) {
        let text = isolate(&with_codes(text, |_, character| is_invisible(character)));
        let shaped = self.shape(&text, style);
        let glyphs = shaped.spans.iter().flat_map(|span| &span.words).flat_map(|word| &word.glyphs);
        let missing: Vec<Range<usize>> =
            glyphs.filter(|glyph| glyph.glyph_id == 0).map(|glyph| glyph.start..glyph.end).collect();
        if missing.is_empty() {
            return (text, shaped);
        }
        let text = with_codes(&text, |index, character| {
            let is_missing = missing.iter().any(|cluster| cluster.contains(&index));
            is_missing && !character.is_ascii() && !ISOLATES.contains(&character)
        });
        let shaped = self.shape(&text, style);
        (text, shaped)
    }

    fn shape(&mut self, text: &str, style: Style) -> ShapeLine {
        let mut emoji = Vec::new();
        for (index, character) in text.char_indices() {
            if ISOLATES.contains(&character) || MODIFIERS.contains(&character) {
                continue;
            }
            let end = index + character.len_utf8();
            let is_emoji =
                matches!(character, '\u{1f000}'..='\u{1faff}') || text[end..].starts_with(EMOJI_SELECTOR);
            if is_emoji && let Some(family) = self.fonts.emoji_family(character) {
                emoji.push((index..end, family));
            } else if !character.is_ascii() {
                self.fonts.cover(character);
            }
        }
        let plain = self.fonts.attributes(style.bold).cache_key_flags(CacheKeyFlags::DISABLE_HINTING);
        let mut attributes = AttrsList::new(&plain);
        for (range, family) in emoji {
            // Emoji fonts have no bold, and a bold text font would be taken instead.
            attributes.add_span(range, &plain.clone().family(Family::Name(&family)).weight(Weight::NORMAL));
        }
        // Tabs have been replaced by their code, so their width does not matter.
        let mut shaped = ShapeLine::new(&mut self.fonts.system, text, &attributes, Shaping::Advanced, 1);
        // cosmic-text puts the parts of a word that differ in family from left to right, in any direction of text.
        for span in shaped.spans.iter_mut().filter(|span| span.level.is_rtl()) {
            for word in &mut span.words {
                word.glyphs.sort_by_key(|glyph| Reverse(glyph.start));
            }
        }
        shaped
    }

    pub fn draw(&mut self, patch: &mut Patch, left: i32, top: i32, paragraph: &Paragraph) {
        let style = paragraph.style;
        // Combining marks can be stacked to any height, and must not reach another row.
        let room = Area::sized(left, top, paragraph.width(), paragraph.height()).grown(style.size as i32 / 8);
        for (line, index) in paragraph.lines.iter().zip(0..) {
            let baseline = top + index * style.line_height() + style.size as i32;
            for glyph in &line.glyphs {
                let placed = glyph.physical((0.0, 0.0), 1.0);
                let color = cosmic_text::Color(style.color);
                self.glyphs.with_pixels(&mut self.fonts.system, placed.cache_key, color, |x, y, pixel| {
                    let (x, y) = (left + placed.x + x, baseline + placed.y + y);
                    if room.contains(x, y) {
                        patch.blend(x, y, pixel.0 & 0xff_ff_ff, pixel.a());
                    }
                });
            }
        }
    }
}

/// Replaces the chosen characters by their codes. `is_chosen` gets each one with its byte offset.
fn with_codes(text: &str, is_chosen: impl Fn(usize, char) -> bool) -> String {
    let mut shown = String::new();
    for (index, character) in text.char_indices() {
        if is_chosen(index, character) {
            shown.push_str(&format!("<U+{:04X}>", u32::from(character)));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Whether the shaper would hide this character or let it reorder others, whatever the font.
/// These are the controls, the line separators and Unicode's default ignorables, apart from [`MODIFIERS`].
fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0d}' | '\u{feff}' | '\u{ffa0}'
            | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}')
}

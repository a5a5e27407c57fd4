//! Groups glyphs into labels: what is on one line, with no gap wider than a space.

use foreclick_core::geometry::Rect;

/// A space in a small terminal font is this wide between narrow letters.
const MIN_REACH: i32 = 9;
const MIN_HEIGHT: i32 = 6;

/// So many flat marks in a row are a dashed border or a leader, on which OCR would spend seconds.
const MIN_DASHES: usize = 12;
const DASH_HEIGHT: i32 = 3;

/// More than this is a texture, not text.
const MAX_GLYPHS: usize = 30_000;

struct Line {
    bounds: Rect,
    glyphs: Vec<Rect>,
    tallest: i32,
}

impl Line {
    fn takes(&self, other: &Self) -> bool {
        let (one, next) = (self.bounds, other.bounds);
        let gap = (next.x - one.right()).max(one.x - next.right());
        let shared = one.bottom().min(next.bottom()) - one.y.max(next.y);
        let (shorter, taller) = (one.height.min(next.height), one.height.max(next.height));
        // A dot, an accent, an underscore, or the lower part of a Hangul syllable.
        let is_stacked = gap < 2 && shared >= -2 && (shorter <= 4 || one.joined(next).height <= 15);
        let is_beside =
            2 * shared >= shorter && gap <= MIN_REACH.max(self.tallest.max(other.tallest) * 3 / 4);
        is_stacked || (is_beside && (taller <= 2 * shorter + 6 || shorter < MIN_HEIGHT || gap <= 2))
    }

    fn absorb(&mut self, other: Self) {
        (self.bounds, self.tallest) = (self.bounds.joined(other.bounds), self.tallest.max(other.tallest));
        self.glyphs.extend(other.glyphs);
    }

    /// The glyphs of each part between runs of dashes, from left to right.
    fn without_dashes(mut self) -> Vec<Vec<Rect>> {
        self.glyphs.sort_by_key(|glyph| glyph.x);
        let is_flat = |glyph: &Rect| glyph.height <= DASH_HEIGHT;
        let runs: Vec<&[Rect]> = self.glyphs.chunk_by(|one, next| is_flat(one) == is_flat(next)).collect();
        runs.split(|run| is_flat(&run[0]) && run.len() >= MIN_DASHES).map(<[_]>::concat).collect()
    }
}

/// An icon or a check box at either end is taller than the letters, about square, and apart from them.
fn without_icons(glyphs: Vec<Rect>) -> Option<Rect> {
    let mut words: Vec<Rect> = Vec::new();
    for glyph in &glyphs {
        match words.last_mut() {
            Some(word) if glyph.x - word.right() < 3 => *word = word.joined(*glyph),
            _ => words.push(*glyph),
        }
    }
    let join = |words: &[Rect]| words.iter().copied().reduce(Rect::joined);
    let is_icon = |word: &Rect, rest: &[Rect]| {
        join(rest).is_some_and(|text| {
            word.height >= 12
                && word.width.abs_diff(word.height) <= 4
                && (word.y < text.y - 1 || word.height > text.height + 1)
        })
    };
    let mut rest = &words[..];
    if let [first, others @ ..] = rest
        && is_icon(first, others)
    {
        rest = others;
    }
    if let [others @ .., last] = rest
        && is_icon(last, others)
    {
        rest = others;
    }
    join(rest)
}

/// In reading order.
pub fn group(glyphs: &[Rect]) -> Vec<Rect> {
    let single = |glyph: &Rect| Line { bounds: *glyph, glyphs: vec![*glyph], tallest: glyph.height };
    let mut lines: Vec<Line> = glyphs.iter().take(MAX_GLYPHS).map(single).collect();
    // A line that has grown can take a part that it passed over.
    for _ in 0..2 {
        lines.sort_by_key(|line| (line.bounds.x, line.bounds.y));
        let (mut done, mut open) = (Vec::new(), Vec::<Line>::new());
        for line in lines {
            done.extend(open.extract_if(.., |earlier| {
                line.bounds.x - earlier.bounds.right() > 2 * earlier.tallest + MIN_REACH
            }));
            let level_with = |earlier: &&mut Line| earlier.bounds.center().y.abs_diff(line.bounds.center().y);
            match open.iter_mut().filter(|earlier| earlier.takes(&line)).min_by_key(level_with) {
                Some(earlier) => earlier.absorb(line),
                None => open.push(line),
            }
        }
        lines = done.into_iter().chain(open).collect();
    }
    let mut areas: Vec<Rect> = lines
        .into_iter()
        .flat_map(Line::without_dashes)
        .filter_map(without_icons)
        .filter(|area| area.height >= MIN_HEIGHT && area.width >= 3)
        .collect();
    areas.sort_by_key(|area| (area.center().y / 8, area.x));
    areas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_make_a_label_but_menus_lines_and_icons_stay_apart() {
        let word =
            |x, y| [Rect::new(x, y, 7, 10), Rect::new(x + 8, y + 3, 7, 7), Rect::new(x + 16, y + 3, 7, 7)];
        let glyphs =
            [&word(30, 10)[..], &word(58, 10), &word(100, 10), &word(30, 26), &[Rect::new(8, 7, 16, 16)]]
                .concat();
        assert_eq!(
            group(&glyphs),
            [Rect::new(30, 10, 51, 10), Rect::new(100, 10, 23, 10), Rect::new(30, 26, 23, 10)]
        );
    }

    #[test]
    fn a_dashed_border_is_no_line_and_a_leader_parts_two() {
        let dashes = |count, y| (0..count).map(move |index| Rect::new(20 + 6 * index, y, 4, 1));
        let letter = |x| Rect::new(x, 10, 7, 10);
        let border: Vec<Rect> = dashes(40, 10).chain([Rect::new(17, 10, 1, 7)]).collect();
        assert_eq!(group(&border), []);
        let leader: Vec<Rect> = dashes(20, 19).chain([letter(10), letter(142)]).collect();
        assert_eq!(group(&leader), [letter(10), letter(142)]);
        let ellipsis: Vec<Rect> = dashes(3, 19).chain([letter(10)]).collect();
        assert_eq!(group(&ellipsis), [Rect::new(10, 10, 26, 10)]);
    }
}

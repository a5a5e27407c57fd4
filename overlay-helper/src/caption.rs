//! The card that says what is about to happen.

use foreclick_proto::overlay::v1::{Caption, CloseUp, Outline};

use crate::{
    outlines,
    picture::{Area, INK, Patch, Picture, WHITE, accent},
    text::{Style, Typesetter},
};

const MUTED: u32 = 0xb4_bb_c8;
const RULE: u32 = 0x3a_40_4d;
const WIDTH: f32 = 500.0;

/// What the card has to find a place among.
pub struct Surroundings {
    /// The control in question, which the card stands beside and never over if it can help it.
    pub anchor: Option<Area>,
    pub outlined: Vec<Area>,
    pub keep_clear: Option<Area>,
    pub monitor: Area,
}

pub fn draw(
    caption: &Caption,
    surroundings: &Surroundings,
    scale: f32,
    typesetter: &mut Typesetter,
) -> Picture {
    let px = |length: f32| (length * scale).round() as i32;
    let style = |size: f32, bold: bool, color: u32| Style { size: size * scale, bold, color };
    let width = px(WIDTH).min(surroundings.monitor.width());
    let margin = px(14.0);
    let name_style = style(15.0, false, MUTED);
    let name_widths = caption.rows.iter().map(|row| typesetter.lay_out(&row.name, name_style, None).width());
    let indent = margin + px(12.0) + name_widths.max().unwrap_or(0);

    // Each name and each text is a paragraph of its own, so none can reorder another.
    let mut paragraphs = Vec::new();
    let mut paragraph = |y: i32, x: i32, text: &str, style: Style| {
        let laid_out = typesetter.lay_out(text, style, Some(width - margin - x));
        let end = y + laid_out.height();
        paragraphs.push((x, y, laid_out));
        end
    };
    let header_end = paragraph(px(6.0), margin, &caption.heading, style(16.0, true, INK)) + px(8.0);
    let mut y = header_end + px(8.0);
    for (index, row) in caption.rows.iter().enumerate() {
        paragraph(y + px(1.0), margin, &row.name, name_style);
        y = paragraph(y, indent, &row.text, style(16.0, index == 0, WHITE)) + px(3.0);
    }
    let close_up = caption.close_up.as_ref().map(|it| draw_close_up(it, scale, typesetter));
    let close_up_top = y + px(6.0);
    if let Some(close_up) = &close_up {
        y = close_up_top + close_up.area.height() + px(2.0);
    }
    let rule = y + px(7.0);
    if !caption.footer.is_empty() {
        y += px(14.0);
    }
    for line in &caption.footer {
        let laid_out = typesetter.lay_out(line, style(14.5, false, MUTED), Some(width - 2 * margin));
        let height = laid_out.height();
        paragraphs.push((margin, y, laid_out));
        y += height;
    }

    let area = place(width, y + px(11.0), surroundings, px(26.0));
    let mut card = Patch::filled(area, INK);
    card.fill(area.grown(-px(1.0)), accent(caption.tone()));
    card.fill(Area { top: area.top + header_end, ..area.grown(-px(3.0)) }, INK);
    if !caption.footer.is_empty() {
        card.fill(Area::sized(area.left + margin, area.top + rule, width - 2 * margin, px(1.0)), RULE);
    }
    if let Some(Patch { area: own, pixels }) = close_up {
        let left = area.left + (width - own.width()) / 2;
        card.paste(&Patch {
            area: Area::sized(left, area.top + close_up_top, own.width(), own.height()),
            pixels,
        });
    }
    for (x, y, paragraph) in paragraphs {
        typesetter.draw(&mut card, area.left + x, area.top + y, &paragraph);
    }
    vec![card]
}

/// Its corner is at 0, 0. It grows only by whole numbers, which keeps small text sharp.
fn draw_close_up(close_up: &CloseUp, scale: f32, typesetter: &mut Typesetter) -> Patch {
    let times = (scale as usize).max(1);
    let row_bytes = 3 * close_up.width.max(1) as usize;
    let mut pixels = Vec::new();
    for row in close_up.pixels.chunks_exact(row_bytes).flat_map(|row| std::iter::repeat_n(row, times)) {
        let colors = row.chunks_exact(3).map(|it| u32::from_be_bytes([0, it[0], it[1], it[2]]));
        pixels.extend(colors.flat_map(|color| std::iter::repeat_n(color, times)));
    }
    let width = times * row_bytes / 3;
    let mut patch = Patch { area: Area::sized(0, 0, width as i32, (pixels.len() / width) as i32), pixels };
    let mut grown: Vec<Outline> = close_up.outlines.clone();
    for area in grown.iter_mut().flat_map(|outline| &mut outline.bounds) {
        [area.x, area.y, area.width, area.height] =
            [area.x, area.y, area.width, area.height].map(|length| length.saturating_mul(times as i32));
    }
    for part in outlines::draw(&grown, patch.area, times as f32, typesetter) {
        patch.paste(&part);
    }
    patch
}

fn place(width: i32, height: i32, surroundings: &Surroundings, gap: i32) -> Area {
    let &Surroundings { anchor, ref outlined, keep_clear, monitor } = surroundings;
    let at = |(left, top): (i32, i32)| Area::sized(left, top, width, height).pushed_into(monitor);
    let beside = |area: Area| {
        [
            (area.left, area.bottom + gap / 2),
            (area.left, area.top - height - gap),
            (area.right + gap / 2, area.top),
            (area.left - width - gap / 2, area.top),
        ]
    };
    let middle = ((monitor.left + monitor.right - width) / 2, monitor.top + monitor.height() / 4);
    let mut spots = match anchor {
        Some(anchor) => {
            [beside(outlined.iter().copied().fold(anchor, Area::joined)), beside(anchor)].concat()
        }
        None if keep_clear.is_some() => Vec::new(),
        None => vec![middle],
    };
    // A window's own header and buttons are at its top, so only the lower corners are tried.
    if keep_clear.is_some() {
        spots.extend([(monitor.right, monitor.bottom), (monitor.left, monitor.bottom)]);
    }
    let hidden = |card: &Area| {
        // With room for the number above each outline.
        let covered = |area: &Area| Area { top: area.top - gap, ..area.grown(gap / 4) }.within(*card).size();
        (
            anchor.as_ref().map(covered),
            keep_clear.as_ref().map(covered),
            outlined.iter().map(covered).sum::<i64>(),
        )
    };
    spots.into_iter().map(at).min_by_key(hidden).unwrap_or(at(middle))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_card_stays_on_the_monitor_and_off_the_control() {
        let monitor = Area::sized(1920, 0, 1280, 800);
        for (left, top) in [(1920, 0), (3120, 0), (1920, 770), (3120, 770), (2500, 400)] {
            let control = Area::sized(left, top, 80, 30);
            let around =
                Surroundings { anchor: Some(control), outlined: vec![control], keep_clear: None, monitor };
            let card = place(500, 220, &around, 26);
            assert_eq!((card.within(monitor), card.within(control).size()), (card, 0));
        }
    }

    #[test]
    fn the_card_makes_way_for_the_console() {
        let monitor = Area::sized(0, 0, 1920, 1080);
        for left in [0, 900] {
            let console = Area::sized(left, 100, 1000, 900);
            let around =
                Surroundings { anchor: None, outlined: Vec::new(), keep_clear: Some(console), monitor };
            assert_eq!(place(500, 220, &around, 26).within(console).size(), 0);
        }
    }
}

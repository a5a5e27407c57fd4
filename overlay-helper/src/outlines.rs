//! Numbered outlines: a bright band between two dark lines, which shows on any background.

use foreclick_proto::overlay::v1::Outline;

use crate::{
    picture::{Area, INK, Patch, Picture, accent},
    text::{Style, Typesetter},
};

/// Four arms that leave the point itself in sight.
fn crosshair(point: Area, gap: i32, reach: i32) -> [Area; 4] {
    let (inner, outer) = (point.grown(gap), point.grown(reach));
    [
        Area { left: outer.left, right: inner.left, ..point },
        Area { left: inner.right, right: outer.right, ..point },
        Area { top: outer.top, bottom: inner.top, ..point },
        Area { top: inner.bottom, bottom: outer.bottom, ..point },
    ]
}

pub fn draw(outlines: &[Outline], desktop: Area, scale: f32, typesetter: &mut Typesetter) -> Picture {
    let px = |length: f32| (length * scale).round() as i32;
    let style = Style { size: 14.0 * scale, bold: true, color: INK };
    let mut by_importance: Vec<&Outline> = outlines.iter().collect();
    by_importance.sort_by_key(|outline| outline.tone);
    let mut rings = Vec::new();
    let mut tags = Vec::new();
    for outline in by_importance {
        let color = accent(outline.tone());
        let ring = Area::of(outline).grown(px(if outline.is_a_point { 11.0 } else { 4.0 })).within(desktop);
        if ring.size() == 0 {
            continue;
        }
        if outline.is_a_point {
            let arms = crosshair(Area::of(outline), px(3.0), px(10.0));
            rings.extend(arms.map(|arm| Patch::filled(arm.grown(px(2.0)).within(desktop), INK)));
            rings.extend(arms.map(|arm| Patch::filled(arm.grown(px(1.0)).within(desktop), color)));
        } else {
            rings.extend(ring.border(px(5.0)).map(|strip| Patch::filled(strip, INK)));
            rings.extend(ring.grown(-px(1.0)).border(px(3.0)).map(|strip| Patch::filled(strip, color)));
        }
        if outline.tag.is_empty() {
            continue;
        }

        let number = typesetter.lay_out(&outline.tag, style, None);
        let width = number.width() + px(12.0);
        let height = px(19.0);
        // Above the control, unless another outlined one is there. Its row's text is most often to its left.
        let spots = [
            (ring.left, ring.top - height + px(1.0)),
            (ring.right - px(1.0), ring.top),
            (ring.left - width + px(1.0), ring.top),
        ];
        let spots = spots.map(|(left, top)| Area::sized(left, top, width, height).pushed_into(desktop));
        let hides =
            |spot: &Area| outlines.iter().map(|other| Area::of(other).within(*spot).size()).sum::<i64>();
        let area = spots.into_iter().min_by_key(hides).unwrap_or(ring);
        let mut tag = Patch::filled(area, INK);
        tag.fill(area.grown(-px(1.0)), color);
        typesetter.draw(&mut tag, area.left + px(6.0), area.top, &number);
        tags.push(tag);
    }
    rings.extend(tags);
    rings
}

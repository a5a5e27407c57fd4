//! References, written on a picture.

use crate::{
    geometry::Rect,
    image::{Color, Image},
};

/// Each digit as three dots by five, row by row from the highest bit.
const DIGITS: [u16; 10] = [0x7b6f, 0x2c97, 0x73e7, 0x73cf, 0x5bc9, 0x79cf, 0x79ef, 0x7249, 0x7bef, 0x7bcf];
const DOT: i32 = 2;
const PAPER: Color = [0xff, 0xe0, 0x30];
const INK: Color = [0; 3];

/// Writes the number in the top right corner of `control`, whose box is in the picture's pixels.
pub(super) fn write(picture: &mut Image, control: Rect, number: u64) {
    let corner = control.intersection(picture.bounds());
    if corner.width.min(corner.height) <= DOT {
        return;
    }
    let digits = number.to_string();
    let width = (4 * digits.len() as i32 + 1) * DOT;
    let corner = Rect::new((corner.right() - width).max(corner.x), corner.y, width, 7 * DOT);
    picture.fill(corner, PAPER);
    for (place, digit) in (0..).zip(digits.bytes()) {
        for dot in (0..15).filter(|dot| DIGITS[usize::from(digit - b'0')] >> (14 - dot) & 1 == 1) {
            let square = Rect::new((1 + 4 * place + dot % 3) * DOT, (1 + dot / 3) * DOT, DOT, DOT);
            picture.fill(square.placed_in(corner), INK);
        }
    }
}

//! These use the system's fonts: DejaVu Sans, which has Arabic and Hebrew, Nanum and Noto Color Emoji.

use super::*;
use crate::picture::{INK, WHITE};

const STYLE: Style = Style { size: 16.0, bold: false, color: WHITE };

/// Each line's characters as they stand on the screen, from left to right.
fn lines_seen(typesetter: &mut Typesetter, text: &str, width: Option<i32>) -> Vec<String> {
    let (shown, _) = typesetter.shape_visibly(text, STYLE);
    let seen = |mut line: LayoutLine| {
        assert!(line.glyphs.iter().all(|glyph| glyph.glyph_id != 0), "{text}");
        line.glyphs.sort_by(|a, b| a.x.total_cmp(&b.x));
        line.glyphs.dedup_by_key(|glyph| glyph.start);
        line.glyphs.iter().map(|glyph| shown[glyph.start..glyph.end].replace(ISOLATES, "")).collect()
    };
    typesetter.lay_out(text, STYLE, width).lines.into_iter().map(seen).collect()
}

/// Capital letters stand for Hebrew ones, so that this file reads the same in every editor.
fn hebrew(text: &str) -> String {
    let letter = |capital: char| char::from_u32(0x5d0 + u32::from(capital) - u32::from('A')).unwrap();
    text.chars().map(|it| if it.is_ascii_uppercase() { letter(it) } else { it }).collect()
}

fn glyph_ids(typesetter: &mut Typesetter, text: &str) -> Vec<u16> {
    let paragraph = typesetter.lay_out(text, STYLE, None);
    paragraph.lines[0].glyphs.iter().filter(|glyph| glyph.w > 0.0).map(|glyph| glyph.glyph_id).collect()
}

/// The pixels that the text changes, with their rows, when its top is at row 100.
fn painted(typesetter: &mut Typesetter, text: &str, style: Style) -> Vec<(usize, Color)> {
    let mut patch = Patch::filled(Area::sized(0, 0, 200, 200), INK);
    let paragraph = typesetter.lay_out(text, style, None);
    typesetter.draw(&mut patch, 10, 100, &paragraph);
    let pixels = patch.pixels.into_iter().enumerate();
    pixels.filter(|(_, color)| *color != INK).map(|(index, color)| (index / 200, color)).collect()
}

#[test]
fn right_to_left_text_is_turned_and_everything_around_it_stays() {
    let mut typesetter = Typesetter::new().unwrap();
    for (text, seen) in [
        ("\"ABC DE\" button  #2", "\"ED CBA\" button  #2"),
        ("\"ABC\"  #2", "\"CBA\"  #2"),
        ("\"ABC!\" 3 times", "\"!CBA\" 3 times"),
        ("\"ABC pdf 12\" link", "\"pdf 12 CBA\" link"),
        ("\"save ABC\" link", "\"save CBA\" link"),
        ("ABC asks for your approval · 9 s left", "CBA asks for your approval · 9 s left"),
        ("ABC · \"DE\"", "CBA · \"ED\""),
        ("ABC · 12 · DE", "CBA · 12 · ED"),
        ("menu: ABC > DE", "menu: CBA > ED"),
        ("drag “ABC” to “DE”", "drag “CBA” to “ED”"),
        ("“AB\"C” 외 5자", "“C\"BA” 외 5자"),
        ("\"\u{661}\" \"\u{662}\"", "\"\u{661}\" \"\u{662}\""),
        ("“AB 😀!”", "“!😀 BA”"),
        ("“AB\u{2764}\u{fe0f}CD”", "“DC\u{2764}\u{fe0f}BA”"),
        // Texts that try to take in what follows them.
        ("\"ABC · \"title\"", "\"CBA · \"title\""),
        ("“x”\"ABC” and 5 more", "“x”\"CBA” and 5 more"),
        ("“x“ABC” and 5 more", "“x“CBA” and 5 more"),
    ] {
        assert_eq!(lines_seen(&mut typesetter, &hebrew(text), None), [hebrew(seen)], "{text}");
    }
}

#[test]
fn arabic_letters_are_joined() {
    let mut typesetter = Typesetter::new().unwrap();
    let mut forms = glyph_ids(&mut typesetter, &"\u{628}".repeat(3));
    forms.extend(glyph_ids(&mut typesetter, "\u{628}"));
    forms.sort_unstable();
    forms.dedup();
    assert_eq!(forms.len(), 4, "initial, medial, final and isolated");
}

#[test]
fn what_no_font_has_and_what_would_be_hidden_is_shown_as_its_code() {
    let mut typesetter = Typesetter::new().unwrap();
    for (text, seen) in [
        ("a\u{50000}b 한", "a<U+50000>b 한"),
        ("a\u{e0100}\u{fe00}b", "a<U+E0100><U+FE00>b"),
        ("\u{202e}ab\u{2069}\u{2067}", "<U+202E>ab<U+2069><U+2067>"),
        ("a\n\u{5d0}\u{2029}", "a<U+000A>\u{5d0}<U+2029>"),
        ("", ""),
    ] {
        assert_eq!(lines_seen(&mut typesetter, text, None).concat(), seen);
    }
}

#[test]
fn wrapping_loses_nothing_and_keeps_the_order_of_reading() {
    let mut typesetter = Typesetter::new().unwrap();
    assert_eq!(lines_seen(&mut typesetter, "one two three", Some(70)), ["one two", "three"]);
    let turned = lines_seen(&mut typesetter, &hebrew("“ABCD ABCE ABCH” ok"), Some(90));
    assert_eq!(
        turned.iter().map(|line| line.trim()).collect::<Vec<_>>(),
        ["“ECBA DCBA", "HCBA” ok"].map(hebrew)
    );

    let word = hebrew("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    let broken = lines_seen(&mut typesetter, &word, Some(60));
    assert_eq!(broken.iter().flat_map(|line| line.chars().rev()).collect::<String>(), word);

    let letters = |text: &str| {
        let mut letters: Vec<char> = text.chars().filter(|it| *it != ' ').collect();
        letters.sort_unstable();
        letters
    };
    let texts =
        ["x".repeat(60), "안녕하세요 세계 ".repeat(5), hebrew(&format!("“{} ab 12 CD” e", "ABC".repeat(20)))];
    for text in texts {
        for width in (40..200).step_by(13) {
            assert!(typesetter.lay_out(&text, STYLE, Some(width)).width() <= width, "{text} in {width}");
            let seen = lines_seen(&mut typesetter, &text, Some(width)).concat();
            assert_eq!(letters(&seen), letters(&text), "in {width}");
        }
    }
}

#[test]
fn hangul_is_drawn_and_emoji_have_their_colours() {
    let mut typesetter = Typesetter::new().unwrap();
    let is_warm = |(_, color): &(usize, Color)| color >> 16 > (color & 255) + 100;
    for style in [STYLE, Style { bold: true, ..STYLE }] {
        let hangul = painted(&mut typesetter, "한", style);
        assert!(hangul.len() > 30 && !hangul.iter().any(is_warm));
        assert_ne!(hangul, painted(&mut typesetter, "글", style));
        for emoji in ["😀", "a😀", "\u{2764}\u{fe0f}"] {
            assert!(painted(&mut typesetter, emoji, style).iter().any(is_warm), "{emoji}");
        }
    }
    for sequence in ["🇰🇷", "👍🏽", "👩\u{200d}💻"] {
        assert_eq!(glyph_ids(&mut typesetter, sequence).len(), 1, "{sequence}");
    }
}

#[test]
fn stacked_marks_stay_in_their_own_row() {
    let mut typesetter = Typesetter::new().unwrap();
    let text = format!("a{}{}", "\u{301}".repeat(30), "\u{323}".repeat(30));
    let pixels = painted(&mut typesetter, &text, STYLE);
    assert!(!pixels.is_empty() && pixels.iter().all(|(row, _)| (98..122).contains(row)));
}

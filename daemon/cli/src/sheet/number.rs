//! A workbook's number as text. The format keeps what belongs to the value, such as leading zeros, and never rounds.

/// Excel shows 15 digits, and what comes after those is an error of arithmetic.
fn digits(number: f64) -> String {
    format!("{number:.14e}").parse::<f64>().unwrap_or(number).to_string()
}

/// As with `00000` or `000-0000-0000`: zeros, and marks that stand for themselves.
fn as_a_code(whole: &str, format: &str) -> Option<String> {
    let pattern = format.replace(['\\', '"'], "");
    let is_a_code = pattern.chars().all(|it| "0#-() ".contains(it)) && pattern.matches('0').count() > 1;
    if !is_a_code || !whole.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let first = pattern.find(['0', '#'])?;
    let (mut left, mut code) = (whole.to_owned(), Vec::new());
    for (at, mark) in pattern.char_indices().rev() {
        match mark {
            '0' => code.push(left.pop().unwrap_or('0')),
            '#' => code.extend(left.pop()),
            _ => code.push(mark),
        }
        if at == first {
            code.extend(left.chars().rev());
        }
    }
    Some(code.into_iter().rev().collect())
}

/// Excel's format for telephone numbers has one section for short numbers and one for long ones.
fn section_for(number: f64, format: &str) -> &str {
    let mut sections = format.split(';');
    let first = sections.next().unwrap_or_default();
    let Some((limit, rest)) = first.strip_prefix("[<=").and_then(|it| it.split_once(']')) else {
        return first;
    };
    if limit.parse().is_ok_and(|limit: f64| number <= limit) {
        return rest;
    }
    format.split_once(';').map_or("", |(_, others)| section_for(number, others))
}

pub fn text(number: f64, format: &str) -> String {
    let format = section_for(number, format);
    let unquoted: String = format.split('"').step_by(2).collect();
    let is_a_percentage = unquoted.replace("\\%", "").contains('%');
    let mut text = digits(if is_a_percentage { number * 100.0 } else { number });
    if let Some(code) = as_a_code(&text, format) {
        return code;
    }
    let places =
        unquoted.split_once('.').map_or(0, |(_, after)| after.chars().take_while(|it| *it == '0').count());
    let has = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    if places > has && !unquoted.contains("E+") {
        text += if has == 0 { "." } else { "" };
        text += &"0".repeat(places - has);
    }
    text + if is_a_percentage { "%" } else { "" }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_keeps_its_zeros_and_its_value() {
        for (number, format, text) in [
            (42.0, "General", "42"),
            (0.1 + 0.2, "General", "0.3"),
            (123_456_789_012_345.0, "General", "123456789012345"),
            (501.0, "00000", "00501"),
            (1_234_567.0, "00000", "1234567"),
            (1_012_345_678.0, r"000\-0000\-0000", "010-1234-5678"),
            (5_551_234.0, r"[<=9999999]###\-0000;\(000\)\ 000\-0000", "555-1234"),
            (2_125_551_234.0, r"[<=9999999]###\-0000;\(000\)\ 000\-0000", "(212) 555-1234"),
            (1_234.5, "\"$\"#,##0.00", "1234.50"),
            (-1.005, "0.00", "-1.005"),
            (0.075, "0.0%", "7.5%"),
        ] {
            assert_eq!(super::text(number, format), text);
        }
    }
}

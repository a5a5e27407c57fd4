//! Asking one element for its text, or to change, through its patterns.

use std::ops::Range;

use foreclick_core::{Reason, Result, gestures::Operation};
use uiautomation::{
    patterns::{
        UIExpandCollapsePattern, UIRangeValuePattern, UIScrollItemPattern, UITextPattern, UITextRange,
        UIValuePattern,
    },
    types::{
        TextPatternRangeEndpoint::{End, Start},
        TextUnit,
        UIProperty::{ControlType, IsPassword},
    },
};

use super::{Cached, Element, answer, is_timeout};
use crate::common::{MAX_TEXT_UNITS, RawText, unresponsive};

const RADIO_BUTTON: i32 = 50_013;

/// A range has no offsets, so they are the lengths of the text before it and of its own.
fn units_of(text: &UITextPattern, range: &UITextRange) -> uiautomation::Result<Range<usize>> {
    let length = |range: &UITextRange| Ok(range.get_text(MAX_TEXT_UNITS as i32)?.encode_utf16().count());
    let before = text.get_document_range()?;
    before.move_endpoint_by_range(End, range, Start)?;
    let start = length(&before)?;
    length(range).map(|own| start..start + own)
}

/// Asks with the element's pattern. False if it has none.
fn with<P>(
    pattern: uiautomation::Result<P>,
    ask: impl FnOnce(P) -> uiautomation::Result<()>,
) -> Result<bool> {
    match answer(pattern)?.map(ask) {
        Some(Err(error)) if is_timeout(&error) => Err(unresponsive()),
        Some(Err(error)) => Err(Reason::Unsupported.error(
            format!("the app refused, with the code {:#x}", error.code()),
            "Check the value, and that the control can be changed.",
        )),
        asked => Ok(asked.is_some()),
    }
}

impl Element {
    pub fn is_focused(&self) -> Result<bool> {
        Ok(answer(self.live.has_keyboard_focus())? == Some(true))
    }

    pub fn text(&self, most: usize) -> Result<Option<RawText>> {
        if Cached(&self.live).flag(IsPassword) {
            return Ok(None);
        }
        let value = answer(self.live.get_pattern::<UIValuePattern>().and_then(|it| it.get_value()))?;
        // Chromium gives an empty field its label for a text.
        if value.as_deref() == Some("") {
            return Ok(Some(RawText { units: Vec::new(), selection: Some(0..0) }));
        }
        let Some(text) = answer(self.live.get_pattern::<UITextPattern>())? else {
            return Ok(value.map(|value| RawText { units: value.encode_utf16().collect(), selection: None }));
        };
        let whole = answer(text.get_document_range().and_then(|range| range.get_text(most as i32)))?;
        let selection = match answer(text.get_selection())?.as_deref() {
            Some([only]) => answer(units_of(&text, only))?,
            _ => None,
        };
        Ok(whole.map(|whole| RawText { units: whole.encode_utf16().collect(), selection }))
    }

    /// Apps differ in what they count as a character, so the caller reads the selection back.
    pub fn select(&self, text: &RawText, units: Range<usize>) -> Result<bool> {
        let [start, end] = [units.start, units.end].map(|unit| text.characters_before(unit) as i32);
        with(self.live.get_pattern::<UITextPattern>(), |pattern| {
            let range = pattern.get_document_range()?;
            range.move_endpoint_by_range(End, &pattern.get_document_range()?, Start)?;
            range.move_endpoint_by_unit(End, TextUnit::Character, end)?;
            range.move_endpoint_by_unit(Start, TextUnit::Character, start)?;
            range.select()
        })
    }

    pub fn number(&self) -> Result<Option<f64>> {
        answer(self.live.get_pattern::<UIRangeValuePattern>().and_then(|range| range.get_value()))
    }

    pub fn operate(&self, operation: &Operation) -> Result<bool> {
        let live = &self.live;
        match operation {
            // The focus alone selects one.
            Operation::Focus if Cached(live).number(ControlType) == Some(RADIO_BUTTON) => Ok(false),
            Operation::Focus => Ok(answer(live.set_focus())?.is_some()),
            Operation::ScrollIntoView => {
                with(live.get_pattern::<UIScrollItemPattern>(), |item| item.scroll_into_view())
            }
            Operation::CaretToEnd => {
                let moved = live.get_pattern::<UITextPattern>().and_then(|text| {
                    let range = text.get_document_range()?;
                    range.move_endpoint_by_range(Start, &text.get_document_range()?, End)?;
                    range.select()
                });
                Ok(answer(moved)?.is_some())
            }
            Operation::SetText(_) if self.needs_keys => Ok(false),
            Operation::ScrollBy(..) | Operation::ScrollToMiddle | Operation::SelectText(_) => Ok(false),
            // No pattern inserts at the caret.
            Operation::Insert(_) => Ok(false),
            Operation::SetText(text) => with(live.get_pattern::<UIValuePattern>(), |field| {
                field.set_value(&text.replace('\n', "\r\n"))
            }),
            Operation::SetNumber(number) => {
                with(live.get_pattern::<UIRangeValuePattern>(), |range| range.set_value(*number))
            }
            Operation::Unfold { open: true, .. } => {
                with(live.get_pattern::<UIExpandCollapsePattern>(), |item| item.expand())
            }
            Operation::Unfold { open: false, .. } => {
                with(live.get_pattern::<UIExpandCollapsePattern>(), |item| item.collapse())
            }
        }
    }
}

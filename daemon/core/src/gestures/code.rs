//! Giving a code editor a whole text, without what it would add to a typed one.

use super::{Controls, Devices, Keypress, Runner, focus::Focus, keys::chord, text::keys_of};
use crate::Result;

/// All line breaks come first, while there is nothing to indent by and no suggestion for Enter to take.
fn keys_for(text: &str) -> Result<Vec<Keypress>> {
    let lines: Vec<&str> = text.split('\n').map(|line| line.trim_end_matches('\r')).collect();
    let mut keys = vec![chord("backspace")?];
    keys.extend(keys_of(&"\n".repeat(lines.len() - 1)));
    keys.push(chord("ctrl+home")?);
    for (index, line) in lines.iter().enumerate() {
        if index > 0 {
            keys.push(chord("right")?);
        }
        if !line.is_empty() {
            // The space takes the place of any brackets that the editor has closed, and ends its suggestions.
            keys.extend(keys_of(line));
            keys.extend([chord("shift+end")?, Keypress::Character(' '), chord("backspace")?]);
        }
    }
    Ok(keys)
}

impl<D: Devices, C: Controls> Runner<'_, D, C> {
    pub(super) async fn replace_code(&self, text: &str) -> Result<()> {
        self.focus_target().await?;
        let keys = [vec![chord(D::CONVENTIONS.select_all)?], keys_for(text)?].concat();
        self.send_keys(Focus::Element, &keys).await
    }
}

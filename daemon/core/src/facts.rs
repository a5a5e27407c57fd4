//! The parts of a step's record that programs read: for a report in any language, and for a plan that repeats it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::privacy::Masking;

/// It is stored, so fields may be added but not changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// An action's type, or `wait`, `wait_gone`, `expect` or `read`.
    pub action: String,
    /// What the action takes: a text, a key, an option or a menu path.
    pub argument: String,
    /// That may be a password, or is too long, and was left out.
    pub is_withheld: bool,
    pub role: String,
    pub label: String,
    /// The step under the keys of a plan file, with a name for its control that outlasts the app. Jobs have none.
    pub plan_step: BTreeMap<String, Value>,
    pub saw_nothing: bool,
    pub changes: Vec<ChangeFact>,
    pub more_changes: usize,
    /// The titles of the windows that it has opened.
    pub opened: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangeFact {
    pub kind: String,
    pub label: String,
    pub after: String,
}

impl Facts {
    /// Each text is masked by itself, since JSON's escapes could hide a value from masking.
    pub(crate) fn to_json(&self, masking: Masking) -> String {
        fn tidy(value: &mut Value, masking: Masking) {
            match value {
                Value::String(text) => *text = masking.text(text),
                Value::Array(items) => items.iter_mut().for_each(|item| tidy(item, masking)),
                Value::Object(fields) => {
                    fields.retain(|key, field| key == "text" || !is_blank(field));
                    fields.values_mut().for_each(|field| tidy(field, masking));
                }
                _ => {}
            }
        }
        let mut value = serde_json::to_value(self).unwrap_or_default();
        tidy(&mut value, masking);
        if is_blank(&value) { String::new() } else { value.to_string() }
    }

    /// A record from before there were any has none.
    pub fn from_json(json: &str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Number(number) => number.as_u64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(true) => false,
    }
}

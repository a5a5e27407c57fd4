//! The tools' arguments: described as plainly as every host can take, and checked against that.

use foreclick_proto::{Reason, v1::Error};
use rmcp::model::JsonObject;
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::Result;

/// An argument that may be left out is only not required: some hosts refuse a list of types.
fn simplify(schema: &mut Schema) {
    for key in ["title", "format", "default"] {
        schema.remove(key);
    }
    if let Some(Value::Array(types)) = schema.get("type") {
        let kind = types.iter().find(|kind| *kind != "null").cloned().unwrap_or_default();
        schema.insert("type".to_owned(), kind);
    }
    if schema.get("type") == Some(&json!("object")) {
        schema.ensure_object().entry("properties").or_insert(json!({}));
        schema.insert("additionalProperties".to_owned(), false.into());
    }
}

pub fn of<T: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::default().with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
    let mut schema =
        settings.with_transform(RecursiveTransform(simplify)).into_generator().into_root_schema_for::<T>();
    std::mem::take(schema.ensure_object())
}

/// A misspelt `text` must not turn typing into a click, and serde's errors lose the name in a flattened struct.
fn check(value: &Value, schema: &Value, name: &str) -> std::result::Result<(), String> {
    match (value, schema["type"].as_str().unwrap_or_default()) {
        (Value::Object(given), "object") => given.iter().try_for_each(|(key, value)| {
            let known = || {
                schema["properties"]
                    .as_object()
                    .into_iter()
                    .flat_map(|all| all.keys().cloned())
                    .collect::<Vec<_>>()
            };
            let unknown = || format!("{key:?} is not an argument; there are: {}", known().join(", "));
            check(value, schema["properties"].get(key).ok_or_else(unknown)?, key)
        }),
        (Value::Array(items), "array") => {
            items.iter().try_for_each(|item| check(item, &schema["items"], name))
        }
        (Value::Null, _) | (Value::String(_), "string") | (Value::Bool(_), "boolean") => Ok(()),
        (Value::Number(number), "integer") if number.is_u64() => Ok(()),
        (_, kind) => {
            Err(format!("`{name}` must be of the type {kind}, and not negative if that is a number"))
        }
    }
}

pub fn parse<T: JsonSchema + DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    let arguments = Value::Object(arguments);
    let parsed = check(&arguments, &of::<T>().into(), "")
        .and_then(|()| serde_json::from_value(arguments).map_err(|error| error.to_string()));
    parsed.map_err(|cause| Error::new(Reason::BadRequest, cause, "See the tool's schema."))
}

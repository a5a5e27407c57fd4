//! The tools' arguments: described as plainly as every host can take, and checked against that.

use foreclick_proto::{
    Reason,
    options::{Names, Shape},
    v1::Error,
};
use rmcp::model::JsonObject;
use schemars::{
    JsonSchema, Schema,
    transform::{RecursiveTransform, Transform},
};
use serde::de::DeserializeOwned;
use serde_json::Value;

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
}

pub fn of<T: JsonSchema + DeserializeOwned>() -> JsonObject {
    let mut schema = Schema::try_from(Shape::<T>::new(Names::Options).schema().clone()).unwrap_or_default();
    RecursiveTransform(simplify).transform(&mut schema);
    std::mem::take(schema.ensure_object())
}

/// Some hosts send null for each argument that the model has left out.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub fn parse<T: JsonSchema + DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    let mut arguments = Value::Object(arguments);
    drop_nulls(&mut arguments);
    Shape::new(Names::Options)
        .read(arguments)
        .map_err(|mismatch| Error::new(Reason::BadRequest, mismatch.to_string(), "See the tool's schema."))
}

//! Reads a request from JSON, after checking it against the schema of its type.
//!
//! Serde alone would not do. It ignores an unknown key beside flattened fields, so a misspelt `text` would turn
//! typing into a click. It also takes a list for an object, and its errors lose a flattened field's name.

use std::{fmt, marker::PhantomData};

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

/// The mark of a field that the .proto files name otherwise. The field has that name as a serde alias too.
const API_NAME: &str = "x-api-name";

/// How a caller names the fields.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    /// As the command line does: `app`, `window`, `role` and `action`.
    Options,
    /// As the .proto files do: `app_name`, `window_id`, `target_role` and `action_type`.
    Api,
}

/// The JSON Schema of a `T`, in which every object refuses unknown keys.
pub struct Shape<T> {
    schema: Value,
    read_as: PhantomData<fn() -> T>,
}

/// Where a request does not fit its shape, and how.
#[derive(Debug)]
pub struct Mismatch {
    /// The keys and list positions that lead there. Empty for the request as a whole.
    pub path: Vec<String>,
    pub problem: String,
}

impl<T: JsonSchema + DeserializeOwned> Shape<T> {
    pub fn new(names: Names) -> Self {
        let mut settings = SchemaSettings::draft2020_12();
        settings.inline_subschemas = true;
        settings.meta_schema = None;
        let transform = RecursiveTransform(move |schema: &mut Schema| close_and_name(schema, names));
        let mut schema = settings.with_transform(transform).into_generator().into_root_schema_for::<T>();
        schema.remove("title");
        Self { schema: schema.into(), read_as: PhantomData }
    }

    pub fn schema(&self) -> &Value {
        &self.schema
    }

    pub fn read(&self, request: Value) -> Result<T, Mismatch> {
        check(&request, &self.schema, "the request")?;
        serde_json::from_value(request).map_err(|error| Mismatch::new(error.to_string()))
    }

    /// Whether a field at the top takes text.
    pub fn takes_text(&self, key: &str) -> bool {
        types(&self.schema["properties"][key]).contains(&"string")
    }

    /// Refuses a key that is no field at the top.
    pub fn check_key(&self, key: &str) -> Result<(), Mismatch> {
        field(&self.schema, key).map(drop)
    }
}

impl Mismatch {
    fn new(problem: String) -> Self {
        Self { path: Vec::new(), problem }
    }

    fn under(mut self, key: impl ToString) -> Self {
        self.path.insert(0, key.to_string());
        self
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.len() > 1 {
            write!(f, "at {}: ", self.path.join("."))?;
        }
        f.write_str(&self.problem)
    }
}

fn close_and_name(schema: &mut Schema, names: Names) {
    if !types(schema.as_value()).contains(&"object") {
        return;
    }
    let mut fields = Map::new();
    if let Some(Value::Object(declared)) = schema.remove("properties") {
        for (name, mut field) in declared {
            let api_name = field.as_object_mut().and_then(|field| field.remove(API_NAME));
            match api_name {
                Some(Value::String(api_name)) if names == Names::Api => fields.insert(api_name, field),
                _ => fields.insert(name, field),
            };
        }
    }
    schema.insert("properties".to_owned(), fields.into());
    schema.insert("additionalProperties".to_owned(), json!(false));
}

fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(several) => several.iter().filter_map(Value::as_str).collect(),
        one => one.as_str().into_iter().collect(),
    }
}

fn field<'a>(object: &'a Value, key: &str) -> Result<&'a Value, Mismatch> {
    object["properties"].get(key).ok_or_else(|| {
        let fields = object["properties"].as_object().into_iter().flat_map(Map::keys);
        let known: Vec<&str> = fields.map(String::as_str).collect();
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Mismatch::new(format!("{key:?} is not an argument; there are: {known}")).under(key)
    })
}

/// Checks keys and types. Limits on values are the daemon's to check, with its own reasons.
fn check(value: &Value, schema: &Value, name: &str) -> Result<(), Mismatch> {
    let types = types(schema);
    let expected = match (types.first().copied(), value) {
        (_, Value::Null) if types.contains(&"null") => return Ok(()),
        (Some("object"), Value::Object(given)) => {
            for (key, value) in given {
                check(value, field(schema, key)?, &format!("`{key}`")).map_err(|it| it.under(key))?;
            }
            return Ok(());
        }
        (Some("array"), Value::Array(items)) => {
            let name = format!("an item of {name}");
            for (index, item) in items.iter().enumerate() {
                check(item, &schema["items"], &name).map_err(|it| it.under(index))?;
            }
            return Ok(());
        }
        (Some("object"), _) => {
            return Err(Mismatch::new(format!("{name} is not the object that belongs there")));
        }
        (Some("array"), _) => "a list".to_owned(),
        (Some("string"), _) if !value.is_string() => "a text in quotes".to_owned(),
        (Some("boolean"), _) if !value.is_boolean() => "true or false".to_owned(),
        (Some("number"), _) if !value.is_number() => "a number".to_owned(),
        (Some("integer"), _) => {
            let range = match schema["format"].as_str() {
                Some("int32") => i64::from(i32::MIN)..=i64::from(i32::MAX),
                Some("uint32") => 0..=i64::from(u32::MAX),
                _ => i64::MIN..=i64::MAX,
            };
            match value.as_i64() {
                Some(number) if range.contains(&number) => return Ok(()),
                Some(_) => format!("a whole number within its range, and not {value}"),
                None => "a whole number".to_owned(),
            }
        }
        _ => return Ok(()),
    };
    Err(Mismatch::new(format!("{name} must be {expected}")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        options::{Act, Plan},
        v1 as pb,
    };

    /// A value for every field, so that one which is lost on its way to the message shows.
    fn example(schema: &Value) -> Value {
        match types(schema)[0] {
            "object" => {
                let fields = schema["properties"].as_object().unwrap();
                fields.iter().map(|(key, field)| (key.clone(), example(field))).collect()
            }
            "string" => json!("x"),
            "boolean" => json!(true),
            "number" => json!(0.5),
            _ => json!(7),
        }
    }

    #[test]
    fn every_field_of_the_messages_can_be_given_under_either_naming() {
        let mut expected = example(Shape::<pb::Query>::new(Names::Api).schema());
        let action = example(Shape::<pb::Action>::new(Names::Api).schema());
        for names in [Names::Options, Names::Api] {
            let shape = Shape::<Act>::new(names);
            let act = shape.read(example(shape.schema())).unwrap();
            assert_eq!(json!(pb::Query::from(act.query)), expected);
            assert_eq!(json!(pb::Action::from(act.action)), action);
        }
        expected.as_object_mut().unwrap().extend(action.as_object().unwrap().clone());
        assert_eq!(example(Shape::<Act>::new(Names::Api).schema()), expected);
    }

    #[test]
    fn what_does_not_fit_is_refused_with_its_place() {
        let shape = Shape::<Plan>::new(Names::Api);
        for (request, told) in [
            (json!([]), "the request is not the object"),
            (json!({}), "missing field `steps`"),
            (json!({ "app": "a", "steps": [] }), "\"app\" is not an argument; there are: app_name,"),
            (json!({ "steps": {} }), "`steps` must be a list"),
            (json!({ "steps": [["Save"]] }), "at steps.0: an item of `steps` is not the object"),
            (json!({ "steps": [{}, { "txet": "a" }] }), "at steps.1.txet: \"txet\" is not an argument"),
            (json!({ "steps": [{ "hint_rect": [1, 2, 3, 4] }] }), "`hint_rect` is not the object"),
            (json!({ "steps": [{ "amount": 1_u64 << 32 }] }), "`amount` must be a whole number within"),
            (json!({ "steps": [{ "wait": { "gone": null } }] }), "`gone` must be true or false"),
        ] {
            let mismatch = shape.read(request).err().unwrap().to_string();
            assert!(mismatch.contains(told), "{mismatch}");
        }
    }
}

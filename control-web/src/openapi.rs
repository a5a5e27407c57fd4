//! The OpenAPI document, built from the routes and the types that their handlers take and return.

use std::collections::BTreeMap;

use axum::http::Method;
use foreclick_proto::{ErrorClass, Reason, Word};
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{
    call::{DESKTOP, Failure, SESSION_TOKEN_HEADER},
    table::{Access, Reply, Route},
};

/// Each status of a failure, with the reasons that it stands for.
fn failures() -> BTreeMap<String, Vec<String>> {
    let mut failures = BTreeMap::<_, Vec<_>>::new();
    for &reason in Reason::ALL {
        let status = ErrorClass::from(reason).http_status();
        failures.entry(status.to_string()).or_default().push(format!("`{reason}`"));
    }
    failures
}

pub struct Document {
    paths: Map<String, Value>,
    responses: SchemaGenerator,
}

impl Document {
    pub fn new() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.definitions_path = "/components/schemas".into();
            settings.meta_schema = None;
        });
        Self { paths: Map::new(), responses: settings.for_serialize().into_generator() }
    }

    pub fn response_schema<T: JsonSchema>(&mut self) -> Value {
        self.responses.subschema_for::<T>().into()
    }

    pub fn json_response<T: JsonSchema>(&mut self) -> Value {
        json!({ "application/json": { "schema": self.response_schema::<T>() } })
    }

    pub fn add<Out: Reply>(&mut self, route: &Route, input: &Value) {
        let input = &mut input.clone();
        if route.is_on_a_desktop {
            input["properties"][DESKTOP] = json!({
                "description": "One from `foreclick desktop list`. By default the token's own, or else the person's.",
                "type": ["string", "null"],
                "pattern": "^[A-Za-z0-9][A-Za-z0-9_-]{0,31}$",
            });
        }
        let content = Out::describe(self);
        let mut parameters = if route.method == Method::POST { Vec::new() } else { query_parameters(input) };
        if route.path.contains("{id}") {
            parameters.push(json!({ "name": "id", "in": "path", "required": true, "schema": { "type": "string", "minLength": 1 } }));
        }
        if route.path.ends_with("/events") {
            let schema = json!({ "type": "string", "pattern": "^[0-9]{0,18}$" });
            parameters.push(json!({ "name": "Last-Event-ID", "in": "header", "description": "Resume after this event", "schema": schema }));
        }
        let mut responses = json!({ "200": { "description": "Success", "content": content } });
        for status in failures().keys() {
            responses[status] = json!({ "$ref": format!("#/components/responses/{status}") });
        }
        let (tag, security) = match route.access {
            Access::Client => ("automation", json!([{ "client": [] }])),
            Access::Session => ("sessions", json!([{ "client": [], "session": [] }])),
            Access::Console => ("console", json!([{ "console": [] }])),
            Access::Anyone => ("console", json!([])),
        };
        let mut operation = json!({
            "operationId": route.name,
            "summary": route.summary,
            "tags": [tag],
            "security": security,
            "parameters": parameters,
            "responses": responses,
        });
        if route.method == Method::POST {
            let required = input.get("required").is_some();
            operation["requestBody"] =
                json!({ "required": required, "content": { "application/json": { "schema": input } } });
        }
        self.paths.entry(route.path).or_insert(json!({}))[route.method.as_str().to_lowercase()] = operation;
    }

    pub fn finish(mut self) -> Value {
        let content = self.json_response::<Failure>();
        let failure = |(status, reasons): (String, Vec<String>)| {
            (status, json!({ "description": reasons.join(", "), "content": content }))
        };
        json!({
            "openapi": "3.1.0",
            "info": {
                "title": "Foreclick",
                "version": env!("CARGO_PKG_VERSION"),
                "description": "Operate desktop apps: what the person saw highlighted and approved is what gets done, or nothing is.",
            },
            "paths": self.paths,
            "components": {
                "responses": Map::from_iter(failures().into_iter().map(failure)),
                "schemas": self.responses.take_definitions(true),
                "securitySchemes": {
                    "client": { "type": "http", "scheme": "bearer", "description": "From `foreclick token NAME`" },
                    "console": { "type": "http", "scheme": "bearer", "description": "The console's login" },
                    "session": { "type": "apiKey", "in": "header", "name": SESSION_TOKEN_HEADER, "description": "The session's `capability_token`" },
                },
            },
        })
    }
}

fn query_parameters(input: &Value) -> Vec<Value> {
    let parameter = |(name, schema): (&String, &Value)| {
        let mut schema = schema.clone();
        // A query leaves a value out; it cannot say null.
        if let Some(kind) = schema["type"].get(0).cloned() {
            schema["type"] = kind;
        }
        let required = input["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        json!({ "name": name, "in": "query", "required": required, "schema": schema })
    };
    input["properties"].as_object().into_iter().flatten().map(parameter).collect()
}

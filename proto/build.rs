use std::{env, error::Error, fs, path::PathBuf};

use prost::Message;

const PUBLIC: [&str; 3] =
    ["foreclick/v1/automation.proto", "foreclick/v1/jobs.proto", "foreclick/v1/approver.proto"];
const OVERLAY: &str = "foreclick/overlay/v1/overlay.proto";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=foreclick");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("descriptor.bin"), protox::compile(PUBLIC, ["."])?.encode_to_vec())?;

    let grpc = env::var_os("CARGO_FEATURE_GRPC").is_some();
    let mut builder = tonic_prost_build::configure()
        .build_client(grpc)
        .build_server(grpc)
        .build_transport(false)
        .type_attribute(".foreclick.v1", "#[derive(serde::Serialize, serde::Deserialize)]")
        .type_attribute(".foreclick.v1", "#[cfg_attr(feature = \"schema\", derive(schemars::JsonSchema))]")
        .message_attribute(".foreclick.v1", "#[serde(default)]")
        .enum_attribute(".foreclick.v1", "#[serde(rename_all = \"snake_case\")]")
        .boxed(".foreclick.v1.RunPlanResponse.update.waiting")
        .boxed(".foreclick.v1.RunPlanResponse.update.ran")
        .boxed(".foreclick.v1.RunJobResponse.update.waiting")
        .boxed(".foreclick.v1.RunJobResponse.update.ran")
        .boxed(".foreclick.v1.RunResponse.update.waiting")
        .boxed(".foreclick.v1.ActResponse.update.waiting")
        .boxed(".foreclick.v1.ActResponse.update.finished");
    for (field, absent) in
        [("dispatched", "Option::is_none"), ("step", "Option::is_none"), ("candidates", "Vec::is_empty")]
    {
        let skip = format!("#[serde(skip_serializing_if = \"{absent}\")]");
        builder = builder.field_attribute(format!(".foreclick.v1.Error.{field}"), skip);
    }
    for field in ["Element.ref", "Element.selection", "ActionResult.opened", "StepResult.value"] {
        let skip = "#[serde(skip_serializing_if = \"Option::is_none\")]";
        builder = builder.field_attribute(format!(".foreclick.v1.{field}"), skip);
    }
    // A caller's misspelt field must not be taken for a missing one.
    for message in ["Action", "Rect", "TerminalSize", "Ticket"] {
        builder =
            builder.message_attribute(format!(".foreclick.v1.{message}"), "#[serde(deny_unknown_fields)]");
    }
    builder.compile_fds(protox::compile(PUBLIC.into_iter().chain([OVERLAY]), ["."])?)?;
    Ok(())
}

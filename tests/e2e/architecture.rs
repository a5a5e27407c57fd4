use std::{collections::BTreeMap, process::Command};

use serde_json::Value;

/// Each package's dependencies, with the features that it asks of them.
fn dependencies() -> BTreeMap<String, Vec<Value>> {
    let mut cargo = Command::new(env!("CARGO"));
    let output = cargo
        .args(["metadata", "--no-deps", "--offline", "--format-version=1"])
        .current_dir(rig::repository())
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let entry = |package: &Value| {
        (package["name"].as_str().unwrap().to_owned(), package["dependencies"].as_array().unwrap().clone())
    };
    metadata["packages"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn crates_depend_on_one_another_as_the_table_says() {
    let ours = |list: &[Value]| {
        let names = list
            .iter()
            .filter(|it| it["path"].is_string())
            .map(|it| it["name"].as_str().unwrap().trim_start_matches("foreclick-"));
        names.collect::<Vec<_>>().join(" ")
    };
    let actual: Vec<String> =
        dependencies().iter().map(|(name, list)| format!("{name}: {}", ours(list))).collect();
    assert_eq!(
        actual,
        [
            "foreclick: proto",
            "foreclick-core: ",
            "foreclick-overlay: proto",
            "foreclick-platform: core",
            "foreclick-proto: vocabulary",
            "foreclick-server: core proto",
            "foreclick-tests: proto core",
            "foreclick-vocabulary: ",
            "foreclick-web: proto",
            "foreclickd: platform server",
        ]
    );
}

#[test]
fn the_core_knows_no_wire_and_no_system_and_the_overlay_only_messages() {
    let all = dependencies();
    for dependency in &all["foreclick-core"] {
        assert!(
            !["prost", "tonic", "rusqlite", "x11rb", "zbus", "atspi", "rustix", "libc"]
                .contains(&dependency["name"].as_str().unwrap())
        );
        assert!(dependency["target"].is_null());
    }
    let proto = all["foreclick-overlay"].iter().find(|it| it["name"] == "foreclick-proto").unwrap();
    assert!(proto["uses_default_features"] == false && proto["features"] == serde_json::json!([]));
}

#[test]
fn every_system_has_the_same_adapters() {
    for system in ["linux", "macos", "windows"] {
        for name in
            ["camera", "doors", "finder", "focus", "input", "keyboard", "practice", "process", "watch"]
        {
            let module = rig::repository().join("daemon/platform/src").join(system).join(name);
            assert!(module.with_extension("rs").exists() || module.is_dir(), "{system} has no {name}");
        }
    }
}

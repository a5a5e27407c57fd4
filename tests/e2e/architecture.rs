use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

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
        let mut seen = BTreeSet::new();
        names.filter(|name| seen.insert(*name)).collect::<Vec<_>>().join(" ")
    };
    let actual: Vec<String> =
        dependencies().iter().map(|(name, list)| format!("{name}: {}", ours(list))).collect();
    assert_eq!(
        actual,
        [
            "foreclick: proto",
            "foreclick-core: model rank",
            "foreclick-model: vocabulary",
            "foreclick-overlay: proto",
            "foreclick-platform: core",
            "foreclick-proto: vocabulary",
            "foreclick-rank: model",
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
    for dependency in ["core", "model", "rank"].iter().flat_map(|name| &all[&format!("foreclick-{name}")]) {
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
        for name in ["apps", "camera", "finder", "focus", "input", "keyboard", "practice", "process", "watch"]
        {
            let module = rig::repository().join("daemon/platform/src").join(system).join(name);
            assert!(module.with_extension("rs").exists() || module.is_dir(), "{system} has no {name}");
        }
    }
}

/// The core's modules, lowest layer first. A module may use only those of the layers before its own.
const CORE_LAYERS: &[&[&str]] = &[
    &["action", "audit", "config", "facts", "limits", "stop", "ticket"],
    &["grant", "plan", "risk", "scheduler", "verify"],
    &["apps", "job"],
    &["ports", "target"],
    &["runs"],
    &["deadline", "hotkeys", "overlay", "recorder", "scene_reader"],
    &["binding", "policy"],
    &["prompt"],
    &["disclosure"],
    &["call"],
    &["approvals", "commands"],
    &["permit", "sessions"],
    &["drivers", "reader"],
    &["executor", "gestures", "health", "host", "person"],
    &["gate"],
    &["desktops"],
];

const MODEL_LAYERS: &[&[&str]] = &[
    &["crypto", "geometry", "moment", "time", "unicode"],
    &["image", "privacy"],
    &["text"],
    &["chord", "desktop", "desktop_name"],
    &["scene"],
    &["console", "moment_layout", "passage"],
];

/// Each source file under `folder` by its path from there, without tests and comments.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let root = rig::repository().join(folder);
    let mut found = Vec::new();
    let mut waiting = vec![root.clone()];
    while let Some(path) = waiting.pop() {
        if path.file_stem().is_some_and(|name| name == "tests" || name == "testing") {
            continue;
        }
        if path.is_dir() {
            waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines: Vec<&str> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        found.push((path.strip_prefix(&root).unwrap().to_owned(), lines.join("\n")));
    }
    found
}

fn top_module(file: &Path) -> &str {
    file.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs")
}

/// The first name of each path that begins with `prefix`, also within braces.
fn first_names<'a>(code: &'a str, prefix: &str) -> BTreeSet<&'a str> {
    let name = |text: &'a str| {
        text.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap()
    };
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        names.insert(name(rest));
        let mut depth = 0;
        for (at, character) in rest.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 0 {
                break;
            }
            if depth == 1 && matches!(character, '{' | ',') {
                names.insert(name(&rest[at + 1..]));
            }
        }
    }
    names
}

#[test]
fn modules_use_only_the_layers_below_them() {
    for (folder, layers) in [("daemon/core/src", CORE_LAYERS), ("daemon/model/src", MODEL_LAYERS)] {
        let layer_of = |module: &str| layers.iter().position(|layer| layer.contains(&module));
        let mut uses = 0;
        for (file, code) in sources(folder).iter().filter(|(file, _)| top_module(file) != "lib") {
            let module = top_module(file);
            let own = layer_of(module).unwrap_or_else(|| panic!("{module} is in no layer"));
            for used in first_names(code, "crate::").into_iter().filter(|used| *used != module) {
                let Some(layer) = layer_of(used) else { continue };
                assert!(layer < own, "{folder}/{} uses {used}, which is not below it", file.display());
                uses += 1;
            }
        }
        assert!(uses > layers.len(), "the imports of {folder} were not understood");
    }
}

#[test]
fn raw_text_is_matched_only_by_the_discloser_and_permits_come_only_from_the_executor() {
    let core = sources("daemon/core/src");
    let modules_with = |text: &str| -> BTreeSet<&str> {
        core.iter().filter(|(_, code)| code.contains(text)).map(|(file, _)| top_module(file)).collect()
    };
    for ranking in ["rank::rank(", "rank::rank_by_label(", "rank::nearest_labels("] {
        assert_eq!(modules_with(ranking), ["disclosure"].into(), "{ranking}");
    }
    for making in ["Permit::act(", "Permit::prepare("] {
        assert_eq!(modules_with(making), ["executor"].into(), "{making}");
    }
}

#[test]
fn the_server_names_no_raw_scene_and_no_level_of_masking() {
    for (file, code) in sources("daemon/server/src") {
        let used = first_names(&code, "foreclick_core::");
        assert!(!used.contains("scene") && !used.contains("privacy"), "{} uses {used:?}", file.display());
    }
}

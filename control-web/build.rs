//! Lists the console's files, so that each is embedded in the program.

use std::{env, error::Error, fmt::Write, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=console");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("console");
    let (mut folders, mut list) = (vec![root.clone()], String::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let kind = match path.extension().and_then(|extension| extension.to_str()) {
                _ if path.is_dir() => {
                    folders.push(path);
                    continue;
                }
                Some("html") => "text/html",
                Some("css") => "text/css",
                Some("js" | "mjs") => "text/javascript",
                Some("svg") => "image/svg+xml",
                _ => continue,
            };
            let route =
                path.strip_prefix(&root)?.to_string_lossy().replace('\\', "/").replace("index.html", "");
            writeln!(list, "(\"/{route}\", \"{kind}; charset=utf-8\", include_str!({path:?})),")?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("console.rs"), format!("&[{list}]"))?)
}

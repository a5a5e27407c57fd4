//! The names that a packaged app goes by.

/// A family such as `Microsoft.WindowsCalculator_8wekyb3d8bbwe`, and what people call its app.
pub fn names_of(family: &str) -> Vec<String> {
    let package = family.rsplit_once('_').map_or(family, |(name, _)| name);
    let own = package.rsplit('.').next().unwrap_or(package);
    let short = ["Windows", "Microsoft"].into_iter().find_map(|maker| own.strip_prefix(maker));
    [family, own].into_iter().chain(short).filter(|name| !name.is_empty()).map(str::to_owned).collect()
}

/// The file of the program that a package's manifest names for one of its apps.
pub fn program_in(manifest: &str, app: &str) -> Option<String> {
    let manifest = roxmltree::Document::parse(manifest.trim_start_matches('\u{feff}')).ok()?;
    let is_it =
        |node: &roxmltree::Node| node.has_tag_name("Application") && node.attribute("Id") == Some(app);
    let path = manifest.descendants().find(is_it)?.attribute("Executable")?;
    path.rsplit(['\\', '/']).next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_app_goes_by_its_plain_name_and_its_program() {
        assert_eq!(
            names_of("Microsoft.WindowsCalculator_8wekyb3d8bbwe")[1..],
            ["WindowsCalculator", "Calculator"]
        );
        let manifest = "\u{feff}<Package xmlns='a'><Applications><Application Id='Help' Executable='h.exe'/>\
            <Application Id='App' Executable='bin\\CalculatorApp.exe'/></Applications></Package>";
        assert_eq!(program_in(manifest, "App").unwrap(), "CalculatorApp.exe");
        assert_eq!(program_in(manifest, "Other"), None);
    }
}

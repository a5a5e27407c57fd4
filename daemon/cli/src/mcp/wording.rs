//! Foreclick's own messages, for a reader that has tools and no command line.

use foreclick_proto::Word;

use super::tools::Name;

const FOR_THE_PERSON: &str = "Foreclick's doctor tells the person more.";

/// What is in backticks, as a tool or an argument. `None` for a command that only the person has.
fn as_a_tool(code: &str) -> Option<String> {
    let is_a_command = code.starts_with("foreclick ") || code.starts_with("do --") || code.starts_with("--");
    if !is_a_command {
        return Some(format!("`{code}`"));
    }
    match code.trim_start_matches("foreclick ").split(' ').collect::<Vec<_>>()[..] {
        ["do", option] | [option] if option.starts_with("--") && !option.contains('=') => {
            Some(format!("`{}`", option.trim_start_matches('-').replace('-', "_")))
        }
        ["do"] => Some("`act`".to_owned()),
        [tool] => Name::from_name(tool).map(|_| format!("`{tool}`")),
        _ => None,
    }
}

pub fn for_a_model(message: &str) -> String {
    let reworded = |clause: &str| -> Option<String> {
        let parts = clause.split('`').enumerate();
        parts
            .map(|(index, part)| if index % 2 == 0 { Some(part.to_owned()) } else { as_a_tool(part) })
            .collect()
    };
    let clauses: Vec<Option<String>> =
        message.split_inclusive(". ").flat_map(|it| it.split_inclusive("; ")).map(reworded).collect();
    let kept: String = clauses.iter().flatten().map(String::as_str).collect();
    match kept.trim_end_matches([' ', ';', '.']) {
        _ if clauses.iter().all(Option::is_some) => kept,
        "" => FOR_THE_PERSON.to_owned(),
        kept => format!("{kept}. {FOR_THE_PERSON}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_become_tools_and_the_persons_own_are_left_to_them() {
        for (written, told) in [
            ("Take one from `foreclick windows`.", "Take one from `windows`."),
            ("Use `do --menu` or `--to-at`. Give `text`.", "Use `menu` or `to_at`. Give `text`."),
            ("Start it with `foreclick up`.", FOR_THE_PERSON),
            (
                "it has no tree; restart it with `--ozone-platform=x11`",
                "it has no tree. Foreclick's doctor tells the person more.",
            ),
        ] {
            assert_eq!(for_a_model(written), told);
        }
    }
}

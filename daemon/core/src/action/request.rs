//! An action as a caller gives it, and its checking.

use super::{Action, ActionType, Direction, Phrase, Pointing, pointing};
use crate::{Reason, Result, Word, privacy, rank::Implied, text::parse_word, within};

const MAX_TEXT_CHARS: usize = 10_000;
const MAX_PHRASE_CHARS: usize = 1_000;
const MAX_MENU_DEPTH: usize = 6;

/// A longer label would be cut in the question, and the person must see all that they approve.
const MAX_LABEL_CHARS: usize = crate::text::LABEL_CHARS;

#[derive(Clone, Default)]
pub struct ActionRequest {
    /// Empty for the one that the other fields imply.
    pub action_type: String,
    pub text: Option<String>,
    pub key: Option<String>,
    pub menu: Option<String>,
    pub to: Option<String>,
    pub direction: Option<String>,
    pub amount: Option<u32>,
    pub script: Option<String>,
    pub at: Option<String>,
    pub to_at: Option<String>,
    pub to_window: Option<String>,
    pub via: Option<String>,
    pub hold: Option<String>,
    pub caret: Option<String>,
    pub occurrence: Option<u32>,
}

impl ActionRequest {
    /// `None` if it says nothing, and leaves the action to the instruction.
    pub fn parse(self) -> Result<Option<Action>> {
        let pointing = Pointing {
            at: self.at.as_deref().map(|at| pointing::point("at", at)).transpose()?,
            held: self.hold.as_deref().unwrap_or_default().parse()?,
            via: pointing::path(self.via.as_deref().unwrap_or_default())?,
            to_at: self.to_at.as_deref().map(|at| pointing::point("to_at", at)).transpose()?,
            to_window: self.to_window.clone(),
        };
        pointing.destination_window()?;
        let action = self.parse_unrefined()?;
        if pointing == Pointing::default() {
            return Ok(action);
        }
        action.iter().try_for_each(|action| check_takes(action, &pointing))?;
        Ok(Some(Action::Pointed(action.map(Box::new), Box::new(pointing))))
    }

    fn parse_unrefined(self) -> Result<Option<Action>> {
        use ActionType::*;
        let Self { action_type, text, key, menu, to, direction, amount, script, caret, occurrence, .. } =
            self;
        let fields: [(&str, bool, &[ActionType]); 12] = [
            ("script", script.is_some(), &[Script]),
            ("caret", caret.is_some(), &[SelectText]),
            ("occurrence", occurrence.is_some(), &[SelectText]),
            ("text", text.is_some(), &[TypeText, SetValue, Select, SelectText, SetClipboard, Script]),
            ("key", key.is_some(), &[Key]),
            ("menu", menu.is_some(), &[Menu]),
            ("to", to.is_some(), &[Drag]),
            ("to_at", self.to_at.is_some(), &[Drag]),
            ("to_window", self.to_window.is_some(), &[Drag]),
            ("via", self.via.is_some(), &[Drag]),
            ("direction", direction.is_some(), &[Scroll]),
            ("amount", amount.is_some(), &[Scroll]),
        ];
        let mut given = fields.into_iter().filter(|(_, is_given, _)| *is_given);
        let action_type = match (action_type.as_str(), given.clone().next()) {
            ("", None) => return Ok(None),
            ("", Some((.., takers))) => takers[0],
            (named, _) => parse_word("action", named)?,
        };
        if let Some((field, _, takers)) = given.find(|(.., takers)| !takers.contains(&action_type)) {
            let takers: Vec<&str> = takers.iter().map(|taker| taker.as_str()).collect();
            return Err(Reason::BadRequest.error(
                format!("the action {action_type} takes no {field}"),
                format!("`{field}` is for {}.", takers.join(", ")),
            ));
        }
        let needed = |field: &str, value: Option<String>| {
            value.ok_or_else(|| {
                Reason::BadRequest.error(
                    format!("the action {action_type} needs a {field}"),
                    format!("Give it in `{field}`, or quote it in the instruction."),
                )
            })
        };
        Ok(Some(match action_type {
            Click => Action::Click,
            DoubleClick => Action::DoubleClick,
            RightClick => Action::RightClick,
            MiddleClick => Action::MiddleClick,
            TripleClick => Action::TripleClick,
            TypeText if text.as_deref() == Some("") => {
                return Err(Reason::BadRequest
                    .error("the text is empty", "Give the text to type. To empty a field, use set_value."));
            }
            TypeText => Action::TypeText(typeable(&needed("text", text)?)?),
            Key => Action::Key(needed("key", key)?.parse()?),
            SetValue => Action::SetValue(typeable(&needed("text", text)?)?),
            Check => Action::Check,
            Uncheck => Action::Uncheck,
            Select => Action::Select(text.as_deref().map(label).transpose()?),
            SelectText => Action::SelectText(Phrase {
                text: phrase(&needed("text", text)?)?,
                count: None,
                caret: caret.map(|side| parse_word("side for the caret", &side)).transpose()?,
                occurrence: occurrence
                    .map(|_| within("occurrence", occurrence, 1..=10_000, 1))
                    .transpose()?
                    .map(|it| it as usize),
            }),
            Expand => Action::Expand,
            Collapse => Action::Collapse,
            Focus => Action::Focus,
            Hover => Action::Hover,
            Scroll => Action::Scroll(
                parse_word::<Direction>("direction", direction.as_deref().unwrap_or("down"))?,
                within("amount", amount, 1..=100, 3)?,
            ),
            Drag if to.is_none() && self.to_at.is_some() => Action::Drag(String::new()),
            Drag => Action::Drag(label(&needed("to", to)?)?),
            Menu => Action::Menu(path(&needed("menu", menu)?)?),
            ActivateWindow => Action::ActivateWindow,
            MaximizeWindow => Action::MaximizeWindow,
            CloseWindow => Action::CloseWindow,
            ReadClipboard => Action::ReadClipboard,
            SetClipboard => Action::SetClipboard(typeable(&needed("text", text)?)?),
            Launch => Action::Launch,
            Script => {
                Action::Script(label(&needed("script", script)?)?, text.as_deref().map(typeable).transpose()?)
            }
            Run => {
                return Err(
                    Reason::BadRequest.error("a command is no action on a window", "Use `foreclick run`.")
                );
            }
        }))
    }
}

impl Action {
    /// The caller's own, or else what the instruction's verb says, or else a click.
    pub fn chosen(given: Option<&Self>, implied: Option<&Implied>) -> Result<Self> {
        match given {
            Some(Self::Pointed(None, pointing)) => {
                let action = Self::chosen(None, implied)?;
                check_takes(&action, pointing)?;
                return Ok(Self::Pointed(Some(Box::new(action)), pointing.clone()));
            }
            Some(given) => return Ok(given.clone()),
            None => {}
        }
        let Some(Implied(action_type, argument)) = implied else { return Ok(Self::Click) };
        let mut request = ActionRequest { action_type: action_type.to_string(), ..ActionRequest::default() };
        match action_type {
            ActionType::Drag => request.to = argument.clone(),
            ActionType::Scroll => request.direction = argument.clone(),
            _ => request.text = argument.clone(),
        }
        Ok(request.parse()?.unwrap_or(Self::Click))
    }
}

fn check_takes(action: &Action, pointing: &Pointing) -> Result<()> {
    use ActionType::*;
    let action_type = action.action_type();
    let (field, others) = match action_type {
        Click | DoubleClick | RightClick | MiddleClick | TripleClick | Scroll | Drag => return Ok(()),
        Hover if pointing.held.is_empty() => return Ok(()),
        _ if pointing.held.is_empty() => ("at", "hover, scroll"),
        _ => ("hold", "scroll"),
    };
    Err(Reason::BadRequest.error(
        format!("the action {action_type} takes no `{field}`"),
        format!("`{field}` is for clicks, {others} and drag."),
    ))
}

fn phrase(text: &str) -> Result<String> {
    if !(1..=MAX_PHRASE_CHARS).contains(&text.chars().count()) {
        return Err(Reason::BadRequest.error(
            format!("the phrase is empty, or has more than {MAX_PHRASE_CHARS} characters"),
            "Give the words as the text has them.",
        ));
    }
    typeable(text)
}

pub(crate) fn label(text: &str) -> Result<String> {
    match text.trim() {
        label if (1..=MAX_LABEL_CHARS).contains(&label.chars().count()) => Ok(label.to_owned()),
        _ => Err(Reason::BadRequest.error(
            format!("a label is empty, or has more than {MAX_LABEL_CHARS} characters"),
            "Give it as the app shows it.",
        )),
    }
}

fn path(written: &str) -> Result<Vec<String>> {
    // With spaces around the marks, a label can have one of its own.
    let labels: Vec<&str> = written.split(if written.contains(" > ") { " > " } else { ">" }).collect();
    if !(2..=MAX_MENU_DEPTH).contains(&labels.len()) {
        return Err(Reason::BadRequest.error(
            format!("a menu path has from 2 to {MAX_MENU_DEPTH} labels"),
            "Write it as \"File > Save As\".",
        ));
    }
    labels.into_iter().map(label).collect()
}

pub(crate) fn typeable(text: &str) -> Result<String> {
    let text = text.replace("\r\n", "\n");
    let length = text.chars().count();
    if length > MAX_TEXT_CHARS {
        return Err(Reason::LimitExceeded.error(
            format!("the text has {length} characters, and the limit is {MAX_TEXT_CHARS}"),
            "Type it in parts.",
        ));
    }
    if let Some(control) = text.chars().find(|c| c.is_control() && !matches!(c, '\n' | '\t')) {
        return Err(Reason::BadRequest.error(
            format!("the text has the control character U+{:04X}", u32::from(control)),
            "Only newline and tab can be typed; send other keys with the key action.",
        ));
    }
    if privacy::has_placeholder(&text) {
        return Err(Reason::PrivacyDenied.error(
            "the text contains a mask, which would take the place of the real value",
            "Type only the new text, and leave masked values where they are.",
        ));
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(action_type: &str, fields: &[(&str, &str)]) -> Result<Option<Action>> {
        let [text, key, menu, to, direction] = ["text", "key", "menu", "to", "direction"].map(|name| {
            fields.iter().find(|(field, _)| *field == name).map(|(_, value)| (*value).to_owned())
        });
        ActionRequest {
            action_type: action_type.into(),
            text,
            key,
            menu,
            to,
            direction,
            ..ActionRequest::default()
        }
        .parse()
    }

    #[test]
    fn the_type_is_implied_and_line_ends_are_unified() {
        assert_eq!(parsed("", &[]).unwrap(), None);
        for (field, action) in [
            (("text", "a\r\nb"), Action::TypeText("a\nb".into())),
            (("key", "enter"), Action::Key("enter".parse().unwrap())),
            (("menu", "Data > a>b"), Action::Menu(vec!["Data".into(), "a>b".into()])),
            (("direction", "up"), Action::Scroll(Direction::Up, 3)),
        ] {
            assert_eq!(parsed("", &[field]).unwrap(), Some(action));
        }
    }

    #[test]
    fn requests_that_do_not_add_up_are_refused() {
        let long = "가".repeat(MAX_TEXT_CHARS + 1);
        for (action_type, fields, reason) in [
            ("poke", &[][..], Reason::BadRequest),
            ("click", &[("text", "x")], Reason::BadRequest),
            ("check", &[("key", "x")], Reason::BadRequest),
            ("type_text", &[], Reason::BadRequest),
            ("key", &[], Reason::BadRequest),
            ("drag", &[], Reason::BadRequest),
            ("", &[("text", "x"), ("key", "enter")], Reason::BadRequest),
            ("", &[("text", "")], Reason::BadRequest),
            ("", &[("text", "a\x1bb")], Reason::BadRequest),
            ("", &[("menu", "File")], Reason::BadRequest),
            ("", &[("menu", "File >")], Reason::BadRequest),
            ("", &[("direction", "sideways")], Reason::BadRequest),
            ("", &[("text", long.as_str())], Reason::LimitExceeded),
            ("set_value", &[("text", "Dear [masked:email],")], Reason::PrivacyDenied),
        ] {
            assert_eq!(parsed(action_type, fields).unwrap_err().reason, reason);
        }
    }
}

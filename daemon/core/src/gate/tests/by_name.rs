use super::*;
use crate::{
    Word,
    apps::installed::Installed,
    desktop::Window,
    reader::{Surveyed, rank_installed},
    target,
    testing::{exported, installed, window},
};

#[tokio::test(start_paused = true)]
async fn an_exported_command_is_refused_once_it_or_its_app_has_changed() {
    type Change = fn(&FakeDesktop);
    let changes: [(Change, Option<Reason>); 6] = [
        (|_| {}, None),
        (|fake| lock(&fake.exported)[0].path[1] = "Erase".into(), Some(Reason::SceneDrift)),
        (|fake| lock(&fake.exported)[0].address = "another".into(), Some(Reason::SceneDrift)),
        (|fake| lock(&fake.exported)[0].enabled = false, Some(Reason::SceneDrift)),
        (|fake| lock(&fake.exported)[0].state = Some("true".into()), Some(Reason::SceneDrift)),
        (
            |fake| {
                lock(&fake.windows).extend(
                    ["tray", "editor"].map(|app| Window { modal: true, ..window(app.len() as u64, app) }),
                )
            },
            Some(Reason::FocusDrift),
        ),
    ];
    for (app, (change, expected)) in
        ["tray", "editor"].into_iter().flat_map(|app| changes.map(|change| (app, change)))
    {
        let rig = Rig::new(config(None)).await;
        lock(&rig.desktop.exported).push(exported("Tools > Sync"));
        let acting = rig
            .start_action(
                WindowSelector::App(app.into()),
                None,
                Some(Action::Menu(exported("tools > sync").path)),
            )
            .await;
        let framed: Vec<bool> =
            lock(&rig.desktop.shown).outlines.iter().map(|it| !it.bounds.is_empty()).collect();
        assert_eq!(framed, [app == "editor"]);
        change(&rig.desktop);
        rig.approve().await;
        assert_eq!(acting.await.unwrap(), expected, "{app}");
        assert_eq!(rig.acted_on().len(), usize::from(expected.is_none()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_launch_obeys_the_rules_for_the_app_that_would_start() {
    let rules =
        vec![rule("*", Decision::Allow), rule("mail", Decision::Deny), rule("editor", Decision::Deny)];
    let rig = Rig::new(Config { rules, ..config(None) }).await;
    *lock(&rig.desktop.installed) = ["Notes", "Mail", "KeePassXC"].map(installed).into();
    for (instruction, expected) in [
        ("launch Mail", Some(Reason::PolicyDenied)),
        ("launch KeePassXC", Some(Reason::PrivacyDenied)),
        ("Notes 켜줘", None),
    ] {
        assert_eq!(
            rig.start_action(WindowSelector::Focused, Some(instruction), None).await.await.unwrap(),
            expected,
            "{instruction}"
        );
    }
    assert_eq!(rig.acted_on(), ["Notes"]);
    let executed = lock(&rig.desktop.records).iter().find(|it| it.event == "executed").cloned().unwrap();
    assert_eq!([executed.app, executed.action, executed.effect], ["notes", "launch", "unknown"]);
}

#[tokio::test(start_paused = true)]
async fn a_launch_of_what_is_not_installed_says_so_though_a_window_is_open() {
    let rig = Rig::new(allow_anything()).await;
    let error = rig.act(WindowSelector::Focused, Some("launch Mines"), None).await.unwrap_err();
    assert!(error.message.contains("no installed app matches"), "{error:?}");
}

#[tokio::test(start_paused = true)]
async fn an_entry_that_is_rewritten_while_the_person_decides_is_not_launched() {
    let rig = Rig::new(config(None)).await;
    lock(&rig.desktop.installed).push(installed("Notes"));
    let acting = rig.start_action(WindowSelector::Focused, Some("launch Notes"), None).await;
    lock(&rig.desktop.installed)[0].command.push("--wipe".into());
    rig.approve().await;
    assert_eq!((acting.await.unwrap(), rig.acted_on().len()), (Some(Reason::SceneDrift), 0));
}

#[tokio::test(start_paused = true)]
async fn one_probe_that_fails_leaves_the_others_their_answers() {
    let rig = Rig::new(config(None)).await;
    *lock(&rig.desktop.broken) = Some(Reason::PermissionMissing);
    lock(&rig.desktop.windows).push(window(2, "keepassxc"));
    let surveyed = rig.gate.reader.survey(&rig.caller, &["editor".into(), "keepassxc".into()]).await.unwrap();
    let told = |app: &Surveyed| (app.claim.summary(), app.claim.caps[0].0.as_str());
    assert_eq!(told(&surveyed[0]), ("R2_ACCESSIBILITY".into(), "permission_missing"));
    assert_eq!(told(&surveyed[1]), ("R1_VISION".into(), "private"));
}

#[tokio::test(start_paused = true)]
async fn an_app_is_found_by_any_of_its_names() {
    let rig = Rig::new(config(None)).await;
    *lock(&rig.desktop.installed) = vec![
        Installed { generic_names: vec!["Text Editor".into()], ..installed("Mousepad") },
        Installed {
            other_names: vec!["계산기".into(), "gnome-calculator".into()],
            ..installed("Calculator")
        },
        installed("Text Editor"),
        installed("LibreOffice Calc"),
    ];
    let sure_of = |instruction: &str| {
        let call = rig.gate.calls.begin(&rig.caller, Purpose::Read);
        let apps = rank_installed(&call, lock(&rig.desktop.installed).clone(), &query(instruction)).unwrap();
        match target::rivals(&apps) {
            [only] if !only.loose => Some(only.target.label().to_owned()),
            _ => None,
        }
    };
    for (instruction, app) in [
        ("Mousepad 켜줘", "Mousepad"),
        ("launch calculator", "Calculator"),
        ("계산기 실행해줘", "Calculator"),
        ("start gnome-calculator", "Calculator"),
        ("open the text editor", "Text Editor"),
    ] {
        assert_eq!(sure_of(instruction).as_deref(), Some(app), "{instruction}");
    }
    assert_eq!(sure_of("launch Photoshop"), None);
}

//! foreclickd: joins this system's adapters to the server.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod allocator;

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use tracing_subscriber::{
    filter::Targets, fmt::writer::BoxMakeWriter, layer::SubscriberExt, util::SubscriberInitExt,
};

/// The Foreclick daemon. It runs in the foreground; `foreclick up` starts it in the background.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// How much to log, on standard error
    #[arg(long, env = "FORECLICK_LOG", default_value = "info")]
    log: tracing::Level,
    /// Append the log to this file instead
    #[arg(long, value_name = "FILE")]
    log_file: Option<PathBuf>,
    /// Keep the web control plane running too (`foreclick service install` sets this)
    #[arg(long)]
    with_web: bool,
    /// Ask the desktop's apps to publish their accessibility trees, and exit (`foreclick setup` runs this)
    #[arg(long)]
    enable_accessibility: bool,
    /// On Wayland, install GNOME's Shell extension or KDE's desktop entry, and exit (`foreclick setup` runs this)
    #[arg(long)]
    install_extension: bool,
    /// Show a harmless window, and print what is entered in it (`foreclick doctor --self-test` runs this)
    #[arg(long)]
    practice_window: bool,
    /// Put back a drag if the daemon dies in it (the daemon runs this during each drag)
    #[arg(long, hide = true)]
    guard_drag: bool,
    /// Print the clipboard's text, or keep standard input there (the daemon runs this on a desktop for agents)
    #[cfg(target_os = "linux")]
    #[arg(long, hide = true, value_parser = ["read", "set"])]
    clipboard: Option<String>,
    /// Run the command after `--`, and end all that it starts (the daemon does this for `foreclick run`)
    #[cfg(unix)]
    #[arg(long, hide = true)]
    reap: bool,
    #[cfg(unix)]
    #[arg(last = true, hide = true, requires = "reap")]
    command: Vec<std::ffi::OsString>,
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::tune();
    run()
}

#[tokio::main(worker_threads = 2)]
async fn run() -> ExitCode {
    let arguments = Arguments::parse();
    #[cfg(unix)]
    if arguments.reap {
        std::process::exit(foreclick_platform::run_as_reaper(&arguments.command).await);
    }
    #[cfg(target_os = "linux")]
    if let Some(verb) = &arguments.clipboard {
        return foreclick_platform::serve_clipboard(verb).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if arguments.guard_drag {
        return foreclick_platform::guard_drag().await.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    if arguments.enable_accessibility {
        return report(
            foreclick_platform::enable_accessibility()
                .await
                .map_err(|error| format!("not switched on, since {error}")),
        );
    }
    if arguments.install_extension {
        let installed = foreclick_platform::install_extension().await;
        return report(
            installed
                .map(Option::unwrap_or_default)
                .map_err(|error| format!("not installed, since {error}. {}", error.hint)),
        );
    }
    if arguments.practice_window {
        return report(foreclick_platform::practice_window().map_err(|error| error.message));
    }
    // Libraries log message bodies, which hold screen text, so only our own events pass.
    let ours = Targets::new().with_target("foreclick", arguments.log);
    // On a full disk the daemon runs without its file, and can still explain and stop.
    let file = arguments.log_file.as_ref().and_then(|path| foreclick_server::open_log(path).ok());
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(file.map_or_else(|| BoxMakeWriter::new(std::io::stderr), BoxMakeWriter::new))
        .with_target(false)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(ours).init();

    let Ok(signalled) = signalled() else {
        eprintln!("foreclickd: cannot listen for signals");
        return ExitCode::FAILURE;
    };
    let state_folder = foreclick_server::Home::locate().ok().map(|home| home.state_dir);
    let host =
        |home: &foreclick_server::Home| foreclick_platform::desktop_host(&home.run_dir, &home.state_dir);
    let served = tokio::select! {
        biased;
        never = foreclick_platform::attend_main_thread() => match never {},
        served = foreclick_server::serve(foreclick_platform::desktop_ports(state_folder), host, arguments.with_web, signalled) => served,
    };
    let code = match served {
        Ok(()) => 0,
        Err(error) => {
            eprintln!("foreclickd: {error}");
            if arguments.log_file.is_some() {
                tracing::error!("{error}");
            }
            error.class().exit_code()
        }
    };
    // Returning would wait for any call that is blocked on a stuck display.
    std::process::exit(code.into())
}

fn report(result: Result<String, String>) -> ExitCode {
    let (Ok(text) | Err(text)) = &result;
    println!("{text}");
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn signalled() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut terminate, mut interrupt) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    #[cfg(windows)]
    let (mut terminate, mut interrupt) =
        (tokio::signal::windows::ctrl_close()?, tokio::signal::windows::ctrl_c()?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

//! The ports that change the desktop. Each takes a [`Permit`] for its own kind of operation.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{
    Result,
    apps::{
        ExportCall,
        command::{Command, Job, Programs},
        installed::Installed,
    },
    passage::Reading,
    permit::{Input, Permit},
    ports::{
        AppCatalog, AuditLog, Camera, ClipboardUse, Clock, ElementFinder, FocusProbe, OverlayDriver,
        PersonsKeyboard, Store, Vision,
    },
};

#[async_trait]
pub trait InputDriver: Send + Sync {
    /// Returns once the app has taken the input, where that can be known. Nothing stays pressed
    /// afterwards, whatever the result.
    async fn perform(&self, permit: Permit<Input>) -> Result<()>;

    /// Reads the element of an [`Input::ScrollTo`] whole by scrolling through it, and puts it back as it was.
    /// `None` where that cannot be done.
    async fn read_scrolling(&self, _permit: Permit<Input>) -> Result<Option<Reading>> {
        Ok(None)
    }

    /// Waits for the system's own consent to input, where it asks for that. True if it has just asked.
    async fn make_ready(&self) -> Result<bool> {
        Ok(false)
    }
}

#[async_trait]
pub trait AppDriver: AppCatalog {
    /// Calls an exported command, and returns what a script answers.
    async fn call(&self, permit: Permit<ExportCall>) -> Result<Option<String>>;

    async fn launch(&self, permit: Permit<Installed>) -> Result<()>;
}

#[async_trait]
pub trait ProgramRunner: Programs {
    /// Starts a program with no shell, and a clean environment.
    async fn start(&self, permit: Permit<Command>) -> Result<Job>;
}

#[async_trait]
pub trait Clipboard: Send + Sync {
    /// Returns the text that it holds afterwards, if it holds one.
    async fn perform(&self, permit: Permit<ClipboardUse>) -> Result<Option<String>>;
}

/// One platform's adapters.
#[derive(Clone)]
pub struct DesktopPorts {
    pub focus: Arc<dyn FocusProbe>,
    pub finder: Arc<dyn ElementFinder>,
    pub camera: Arc<dyn Camera>,
    pub vision: Arc<dyn Vision>,
    pub input: Arc<dyn InputDriver>,
    pub keyboard: Arc<dyn PersonsKeyboard>,
    pub apps: Arc<dyn AppDriver>,
    pub programs: Arc<dyn ProgramRunner>,
    pub clipboard: Arc<dyn Clipboard>,
}

/// All that the core is given.
pub struct Ports {
    pub desktop: DesktopPorts,
    pub overlay: Arc<dyn OverlayDriver>,
    pub audit: Arc<dyn AuditLog>,
    pub store: Arc<dyn Store>,
    pub clock: Arc<dyn Clock>,
}

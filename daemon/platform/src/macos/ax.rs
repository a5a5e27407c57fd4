//! An accessibility element. Each call is a message to its app, and blocks until that answers.

use std::{ptr, time::Duration};

use accessibility_sys::*;
use foreclick_core::{
    Result,
    desktop::WindowId,
    geometry::{Point, Rect},
};
use objc2_core_foundation::{CFArray, CFBoolean, CFRetained, CFString, CFType};

use super::{permissions, value::Value};
use crate::common::unresponsive;

const MAX_LINEAGE: usize = 128;

#[link(name = "ApplicationServices", kind = "framework")]
unsafe extern "C" {
    /// Undocumented, but the only link from an element to the window server's list.
    fn _AXUIElementGetWindow(element: AXUIElementRef, id: *mut u32) -> AXError;
}

/// Equal if they are the same element.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Element(pub CFRetained<CFType>);

pub fn raw<From, To>(object: &From) -> *const To {
    ptr::from_ref(object).cast()
}

/// False if the element is gone, or has no such thing.
#[expect(non_upper_case_globals)]
fn succeeded(outcome: AXError) -> Result<bool> {
    match outcome {
        kAXErrorCannotComplete => Err(unresponsive()),
        // An app that is starting or ending can say this too.
        kAXErrorAPIDisabled => permissions::check_accessibility().map(|()| false),
        _ => Ok(outcome == kAXErrorSuccess),
    }
}

impl Element {
    fn made(element: AXUIElementRef) -> Self {
        // SAFETY: it comes from a function that creates one, and never null.
        unsafe { Value::owning(element) }
            .element()
            .expect("creating an element sends nothing and cannot fail")
    }

    pub fn system_wide() -> Self {
        // SAFETY: it takes nothing.
        Self::made(unsafe { AXUIElementCreateSystemWide() })
    }

    pub fn app(pid: u32) -> Self {
        // SAFETY: it takes a plain number.
        Self::made(unsafe { AXUIElementCreateApplication(pid.cast_signed()) })
    }

    pub fn raw(&self) -> AXUIElementRef {
        CFRetained::as_ptr(&self.0).as_ptr().cast()
    }

    /// For this object alone, not for an equal one.
    pub fn give_up_after(self, patience: Duration) -> Self {
        // SAFETY: the element is alive.
        unsafe { AXUIElementSetMessagingTimeout(self.raw(), patience.as_secs_f32()) };
        self
    }

    pub fn pid(&self) -> Option<u32> {
        let mut pid = 0;
        // SAFETY: it writes one number.
        (unsafe { AXUIElementGetPid(self.raw(), &mut pid) } == kAXErrorSuccess).then_some(pid.cast_unsigned())
    }

    /// Of the window that it is or is in.
    pub fn window_id(&self) -> Result<Option<WindowId>> {
        let mut id = 0;
        // SAFETY: it writes one number.
        let has_one = succeeded(unsafe { _AXUIElementGetWindow(self.raw(), &mut id) })?;
        Ok((has_one && id != 0).then_some(WindowId(id.into())))
    }

    /// `call` is one of the functions that hand over a copy.
    fn copy<T>(call: impl FnOnce(*mut *const T) -> AXError) -> Result<Value> {
        let mut copy = ptr::null();
        // SAFETY: on success, the object is ours.
        Ok(if succeeded(call(&mut copy))? { unsafe { Value::owning(copy) } } else { Value::default() })
    }

    pub fn get(&self, name: &'static str) -> Result<Value> {
        let name = CFString::from_static_str(name);
        // SAFETY: the name outlives the call.
        Self::copy(|value| unsafe { AXUIElementCopyAttributeValue(self.raw(), raw(&*name), value) })
    }

    /// In one message.
    pub fn get_all<const N: usize>(&self, names: [&'static str; N]) -> Result<[Value; N]> {
        let names = CFArray::from_retained_objects(&names.map(CFString::from_static_str));
        // SAFETY: the names outlive the call. Without options, each has its place in the answer.
        let values = Self::copy(|values| unsafe {
            AXUIElementCopyMultipleAttributeValues(self.raw(), raw(&*names), 0, values)
        })?;
        let values = values.items();
        if values.iter().any(|value| value.error() == Some(kAXErrorCannotComplete)) {
            return Err(unresponsive());
        }
        Ok(std::array::from_fn(|index| values.get(index).cloned().unwrap_or_default()))
    }

    /// The start of a list. `None` if it has no such list.
    pub fn list(&self, name: &'static str, most: usize) -> Result<Option<Vec<Self>>> {
        let (name, mut count) = (CFString::from_static_str(name), 0);
        // SAFETY: the name outlives the call, which writes one number.
        if !succeeded(unsafe { AXUIElementGetAttributeValueCount(self.raw(), raw(&*name), &mut count) })? {
            return Ok(None);
        }
        if count <= 0 {
            return Ok(Some(Vec::new()));
        }
        // SAFETY: the name outlives the call.
        let items = Self::copy(|items| unsafe {
            AXUIElementCopyAttributeValues(self.raw(), raw(&*name), 0, count.min(most.cast_signed()), items)
        })?;
        Ok(Some(items.elements()))
    }

    pub fn has(&self, name: &str) -> Result<bool> {
        // SAFETY: the element is alive.
        let names = Self::copy(|names| unsafe { AXUIElementCopyAttributeNames(self.raw(), names) })?;
        Ok(names.items().iter().any(|own| own.text().as_deref() == Some(name)))
    }

    pub fn role(&self) -> Result<String> {
        Ok(self.get(kAXRoleAttribute)?.text().unwrap_or_default())
    }

    pub fn bounds(&self) -> Result<Rect> {
        let [position, size] = self.get_all([kAXPositionAttribute, kAXSizeAttribute])?;
        Ok(Value::bounds(&position, &size))
    }

    pub fn can_set(&self, name: &'static str) -> Result<bool> {
        let (name, mut can) = (CFString::from_static_str(name), 0);
        // SAFETY: the name outlives the call, which writes one byte.
        Ok(succeeded(unsafe { AXUIElementIsAttributeSettable(self.raw(), raw(&*name), &mut can) })?
            && can != 0)
    }

    pub fn set(&self, name: &'static str, value: &CFType) -> Result<bool> {
        let name = CFString::from_static_str(name);
        // SAFETY: the name and the value outlive the call.
        succeeded(unsafe { AXUIElementSetAttributeValue(self.raw(), raw(&*name), raw(value)) })
    }

    pub fn switch(&self, name: &'static str, is_on: bool) -> Result<bool> {
        self.set(name, CFBoolean::new(is_on))
    }

    pub fn perform(&self, action: &'static str) -> Result<bool> {
        let action = CFString::from_static_str(action);
        // SAFETY: the name outlives the call.
        succeeded(unsafe { AXUIElementPerformAction(self.raw(), raw(&*action)) })
    }

    /// False only if the element is gone. AppKit can answer with other errors after it has acted.
    pub fn press(&self) -> Result<bool> {
        let action = CFString::from_static_str(kAXPressAction);
        // SAFETY: the name outlives the call.
        let outcome = unsafe { AXUIElementPerformAction(self.raw(), raw(&*action)) };
        succeeded(outcome).map(|_| outcome != kAXErrorInvalidUIElement)
    }

    pub fn can_be_pressed(&self) -> Result<bool> {
        // SAFETY: the element is alive.
        let names = Self::copy(|names| unsafe { AXUIElementCopyActionNames(self.raw(), names) })?;
        Ok(names.items().iter().any(|own| own.text().as_deref() == Some(kAXPressAction)))
    }

    /// Of an app, its own hit test. Of the system-wide element, that of the app that is on top there.
    pub fn at(&self, Point { x, y }: Point) -> Result<Option<Self>> {
        // SAFETY: it writes one pointer.
        let hit = Self::copy(|hit: *mut *const __AXUIElement| unsafe {
            AXUIElementCopyElementAtPosition(self.raw(), x as f32, y as f32, hit.cast())
        });
        Ok(hit?.element())
    }

    /// What is at the point, then its parent, and so on.
    pub fn lineage_at(&self, point: Point) -> Result<Vec<Self>> {
        let (mut lineage, mut next) = (Vec::new(), self.at(point)?);
        while let Some(element) = next.filter(|_| lineage.len() < MAX_LINEAGE) {
            next = element.get(kAXParentAttribute)?.element();
            lineage.push(element);
        }
        Ok(lineage)
    }
}

//! Core Foundation's values. One of another type than was expected counts as absent.

use std::{ops::Range, ptr::NonNull};

use accessibility_sys::*;
use foreclick_core::geometry::Rect;
use objc2_core_foundation::{
    CFArray, CFBoolean, CFDictionary, CFGetTypeID, CFNumber, CFRange, CFRetained, CFString, CFType, CFURL,
    CGPoint, CGSize, Type,
};

use super::{ax::Element, meaning::screen};
use crate::common::MAX_VALUE_UNITS;

#[derive(Clone, Default, PartialEq)]
pub struct Value(Option<CFRetained<CFType>>);

impl<T: Type + AsRef<CFType>> From<Option<CFRetained<T>>> for Value {
    fn from(object: Option<CFRetained<T>>) -> Self {
        Self(object.map(|object| AsRef::<CFType>::as_ref(&*object).retain()))
    }
}

impl Value {
    /// # Safety
    /// `object` is null, or a Core Foundation object that the caller owns.
    pub unsafe fn owning<T>(object: *const T) -> Self {
        // SAFETY: as above.
        Self(NonNull::new(object.cast_mut().cast()).map(|object| unsafe { CFRetained::from_raw(object) }))
    }

    pub fn of_range(range: CFRange) -> Self {
        // SAFETY: the pointer is to the type that is named, and the result is ours.
        unsafe { Self::owning(AXValueCreate(kAXValueTypeCFRange, (&raw const range).cast())) }
    }

    pub fn object(&self) -> Option<&CFType> {
        self.0.as_deref()
    }

    fn of_type(&self, id: usize) -> Option<&CFRetained<CFType>> {
        self.0.as_ref().filter(|object| CFGetTypeID(Some(object)) == id)
    }

    pub fn text(&self) -> Option<String> {
        self.units(MAX_VALUE_UNITS).map(|units| String::from_utf16_lossy(&units))
    }

    /// A text is read in units, as apps can send half of a surrogate pair.
    pub fn units(&self, most: usize) -> Option<Vec<u16>> {
        let object = self.object()?;
        let address = || Some(object.downcast_ref::<CFURL>()?.string());
        let text = object.downcast_ref::<CFString>().map(Type::retain).or_else(address)?;
        let length = text.length().clamp(0, most.cast_signed());
        let mut units = vec![0; length.cast_unsigned()];
        // SAFETY: the range is within the string, and the buffer as long.
        unsafe { text.characters(CFRange::new(0, length), units.as_mut_ptr()) };
        Some(units)
    }

    pub fn range(&self) -> Option<Range<usize>> {
        // SAFETY: the kind names a CFRange, which is these two numbers.
        let [start, length] = unsafe { self.unpacked::<[isize; 2]>(kAXValueTypeCFRange) }?;
        Some(start.try_into().ok()?..start.checked_add(length)?.try_into().ok()?)
    }

    pub fn number(&self) -> Option<f64> {
        let object = self.object()?;
        let flag = || Some(f64::from(u8::from(object.downcast_ref::<CFBoolean>()?.as_bool())));
        object.downcast_ref::<CFNumber>().and_then(CFNumber::as_f64).or_else(flag)
    }

    pub fn flag(&self) -> Option<bool> {
        self.number().map(|number| number != 0.0)
    }

    pub fn is_true(&self) -> bool {
        self.flag() == Some(true)
    }

    pub fn element(&self) -> Option<Element> {
        // SAFETY: it takes nothing.
        self.of_type(unsafe { AXUIElementGetTypeID() }).cloned().map(Element)
    }

    pub fn items(&self) -> Vec<Self> {
        let Some(array) = self.object().and_then(CFType::downcast_ref::<CFArray>) else { return Vec::new() };
        // SAFETY: every array that is read here holds Core Foundation objects.
        unsafe { array.cast_unchecked::<CFType>() }.iter().map(|item| Self(Some(item))).collect()
    }

    pub fn elements(&self) -> Vec<Element> {
        self.items().iter().filter_map(Self::element).collect()
    }

    pub fn entry(&self, key: &'static str) -> Self {
        let entry = self.object().and_then(CFType::downcast_ref::<CFDictionary>).and_then(|entries| {
            // SAFETY: every dictionary that is read here has Core Foundation objects under strings.
            unsafe { entries.cast_unchecked::<CFString, CFType>() }.get(&CFString::from_static_str(key))
        });
        Self(entry)
    }

    /// # Safety
    /// `T` is the type that `kind` names.
    unsafe fn unpacked<T: Default>(&self, kind: AXValueType) -> Option<T> {
        let mut plain = T::default();
        // SAFETY: the object is an AXValue, and nothing is written unless it is of that kind.
        unsafe {
            let packed = CFRetained::as_ptr(self.of_type(AXValueGetTypeID())?);
            AXValueGetValue(packed.as_ptr().cast(), kind, (&raw mut plain).cast()).then_some(plain)
        }
    }

    /// What a batched read has in place of an attribute that failed.
    pub fn error(&self) -> Option<AXError> {
        // SAFETY: the kind names this type.
        unsafe { self.unpacked(kAXValueTypeAXError) }
    }

    pub fn bounds(position: &Self, size: &Self) -> Rect {
        // SAFETY: the kinds name these types.
        let both = unsafe {
            position.unpacked::<CGPoint>(kAXValueTypeCGPoint).zip(size.unpacked::<CGSize>(kAXValueTypeCGSize))
        };
        both.map(|(corner, size)| screen::rect(corner.x, corner.y, size.width, size.height))
            .unwrap_or_default()
    }
}

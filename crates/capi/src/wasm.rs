//! Memory for JavaScript to pass arguments in, since a module can read only its own.

/// Zeroed, and aligned for any argument.
#[unsafe(no_mangle)]
pub extern "C" fn rigcast_allocate(bytes: usize) -> *mut u64 {
    Box::into_raw(vec![0_u64; bytes.div_ceil(8)].into_boxed_slice()).cast()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn rigcast_deallocate(memory: *mut u64, bytes: usize) {
    // SAFETY: `rigcast_allocate` made it, with the same size.
    drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(memory, bytes.div_ceil(8))) });
}

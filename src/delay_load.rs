//! Loads ALSA and udev only when the window first needs them, so that other commands start on a system without them.
//!
//! The crates for sound and gamepads link to those libraries. This module defines each function that they import as a
//! jump through a pointer, so the linker drops the libraries, and [`load`] fills the pointers in. It is part of the
//! program and not of the library, so it never stands in for another program's own calls.
#![allow(unsafe_code)]

use moonrig::SystemLibrary;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

type Import = (&'static str, &'static AtomicPtr<c_void>);

macro_rules! imports {
    ($($name:ident)*) => {
        &[$({
            static ADDRESS: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

            // SAFETY: a jump leaves the arguments and the return address as the real function expects them.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!("jmp qword ptr [rip + {0}]", sym ADDRESS);
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!("adrp x16, {0}", "ldr x16, [x16, :lo12:{0}]", "br x16", sym ADDRESS);
            }

            (concat!(stringify!($name), "\0"), &ADDRESS)
        }),*]
    };
}

static ALSA: &[Import] = imports! {
    snd_config_update snd_config_update_free_global snd_lib_error_set_local snd_output_buffer_open snd_output_close
    snd_output_putc snd_output_puts snd_output_vprintf snd_pcm_avail_delay snd_pcm_bytes_to_frames snd_pcm_close
    snd_pcm_format_physical_width snd_pcm_get_params snd_pcm_hw_params snd_pcm_hw_params_any
    snd_pcm_hw_params_can_resume snd_pcm_hw_params_copy snd_pcm_hw_params_current snd_pcm_hw_params_free
    snd_pcm_hw_params_get_buffer_size_max snd_pcm_hw_params_get_channels_max snd_pcm_hw_params_get_channels_min
    snd_pcm_hw_params_get_period_size snd_pcm_hw_params_get_period_size_max snd_pcm_hw_params_get_period_size_min
    snd_pcm_hw_params_get_rate_max snd_pcm_hw_params_get_rate_min snd_pcm_hw_params_malloc snd_pcm_hw_params_set_access
    snd_pcm_hw_params_set_buffer_size_near snd_pcm_hw_params_set_channels snd_pcm_hw_params_set_format
    snd_pcm_hw_params_set_period_size_near snd_pcm_hw_params_set_rate snd_pcm_hw_params_supports_audio_ts_type
    snd_pcm_hw_params_test_channels snd_pcm_hw_params_test_format snd_pcm_hw_params_test_rate snd_pcm_info
    snd_pcm_info_free snd_pcm_info_get_stream snd_pcm_info_malloc snd_pcm_open snd_pcm_pause snd_pcm_poll_descriptors
    snd_pcm_poll_descriptors_count snd_pcm_poll_descriptors_revents snd_pcm_prepare snd_pcm_resume snd_pcm_start
    snd_pcm_state snd_pcm_status snd_pcm_status_get_audio_htstamp snd_pcm_status_get_htstamp snd_pcm_status_get_state
    snd_pcm_status_get_trigger_htstamp snd_pcm_status_set_audio_htstamp_config snd_pcm_status_sizeof snd_pcm_sw_params
    snd_pcm_sw_params_current snd_pcm_sw_params_free snd_pcm_sw_params_malloc snd_pcm_sw_params_set_avail_min
    snd_pcm_sw_params_set_start_threshold snd_pcm_sw_params_set_tstamp_mode snd_pcm_sw_params_set_tstamp_type
    snd_pcm_writei
};

static UDEV: &[Import] = imports! {
    udev_device_get_action udev_device_get_devnode udev_device_get_property_value udev_device_get_syspath
    udev_device_new_from_syspath udev_device_unref udev_enumerate_add_match_property udev_enumerate_add_match_subsystem
    udev_enumerate_get_list_entry udev_enumerate_new udev_enumerate_scan_devices udev_enumerate_unref
    udev_list_entry_get_name udev_list_entry_get_next udev_monitor_enable_receiving
    udev_monitor_filter_add_match_subsystem_devtype udev_monitor_get_fd udev_monitor_new_from_netlink
    udev_monitor_receive_device udev_monitor_unref udev_new udev_unref
};

/// Loads a library for good. Its functions may be called only if this returns true.
pub fn load(library: SystemLibrary) -> bool {
    let (file, imports): (&CStr, _) = match library {
        SystemLibrary::Sound => (c"libasound.so.2", ALSA),
        SystemLibrary::Devices => (c"libudev.so.1", UDEV),
    };
    // SAFETY: the name ends in a zero, and these libraries may be loaded at any time.
    let handle = unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_NOW) };
    let resolve = |(name, address): &Import| {
        // SAFETY: the handle is open, and the name ends in a zero.
        address.store(unsafe { libc::dlsym(handle, name.as_ptr().cast()) }, Ordering::Release);
        !address.load(Ordering::Relaxed).is_null()
    };
    !handle.is_null() && imports.iter().all(resolve)
}

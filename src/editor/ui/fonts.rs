//! The system's fonts, for letters that egui's own lack.

use egui::epaint::text::{FallbackRequest, FontInsert, FontProvider};
use egui_system_font_provider::SystemFontProvider;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Makes a context that can draw any writing system for which the system has a font.
pub fn context() -> egui::Context {
    let context = egui::Context::default();
    context.add_font_provider(Arc::new(SystemFonts::default()));
    context
}

/// Lists the fonts only once a letter needs one. On a system with none, fontique 0.11 panics, and the letter is a box.
#[derive(Default)]
struct SystemFonts {
    provider: OnceLock<SystemFontProvider>,
    has_failed: AtomicBool,
}

impl FontProvider for SystemFonts {
    fn font_for(&self, request: &FallbackRequest<'_>) -> Option<FontInsert> {
        if self.has_failed.load(Relaxed) {
            return None;
        }
        let found =
            catch_unwind(AssertUnwindSafe(|| self.provider.get_or_init(SystemFontProvider::new).font_for(request)));
        self.has_failed.store(found.is_err(), Relaxed);
        found.ok()?
    }
}

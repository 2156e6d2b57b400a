//! Opens something else in the window: the last sitting, an example, or a file that was dropped on it.

use super::{CameraControl, LOOP, Sandbox, title};
use crate::environment::{self, SceneSource};
use crate::hot_reload::ShaderReloader;
use moonrig_core::error::Result;
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::Recording;
use std::path::{Path, PathBuf};

impl Sandbox {
    /// Opens the last sitting, looping its last seconds, or only stops offering it.
    pub(super) fn answer_offer(&mut self, opens: bool) -> Result<()> {
        let Some(mut recording) = self.memory.offer.take().map(|offer| offer.answer()).filter(|_| opens) else {
            return Ok(());
        };
        recording.moment = Some((recording.ticks.saturating_sub((LOOP * recording.rate) as u64), recording.ticks));
        self.open_source(self.source.clone(), Some(recording))
    }

    /// Opens a bundled example, or a copy of it that is made in the current folder.
    pub(super) fn open_example(&mut self, index: usize, is_copied: bool) -> Result<()> {
        let (bundled, text) = environment::EXAMPLES[index];
        let mut path = PathBuf::from(bundled);
        if is_copied {
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let numbered = (2..).map(|number| format!("{stem}_{number}.lua"));
            let mut names = std::iter::once(format!("{stem}.lua")).chain(numbered).map(PathBuf::from);
            path = names.find(|name| name.symlink_metadata().is_err()).unwrap_or_default();
            crate::save::create(&path, text.as_bytes())?;
            self.tell_written(path.clone());
        }
        self.camera_control = CameraControl::default();
        self.open_source(SceneSource::new(&path), None)
    }

    pub(super) fn open_dropped(&mut self, path: &Path) {
        let has_mesh =
            environment::assets().model(path, &Default::default()).is_ok_and(|model| !model.parts.is_empty());
        let source = self.source.after_drop(path, has_mesh);
        // The clips that were added may not fit a new model.
        match self
            .open_source(source, None)
            .or_else(|error| if has_mesh { self.open_source(SceneSource::new(path), None) } else { Err(error) })
        {
            Ok(()) => self.camera_control = CameraControl::default(),
            Err(error) => self.report(Message::Error(error)),
        }
    }

    /// Opens a script or a model in this window, from tick 0.
    pub(super) fn open_source(&mut self, source: SceneSource, recording: Option<Recording>) -> Result<()> {
        let source = source.in_window();
        self.remember();
        self.player.replace(&source, recording)?;
        self.memory.begin(&source.path);
        self.editing.drag = None;
        self.panels.refresh();
        self.screen.window.set_title(&title(&source.path));
        self.shaders = ShaderReloader::open(&source.path, &mut self.screen.renderer);
        self.panels.clear_error();
        self.source = source;
        self.drawn = None;
        Ok(())
    }
}

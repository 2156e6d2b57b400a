//! Files that are listed for their one clip, and are read whole only when it is played.
//!
//! Animation sites put the whole skinned mesh in each clip's FBX file, so most of a folder of them is never needed.

use super::{Files, Reader};
use crate::import::{load_model, rig_of_single_clip};
use moonrig_core::error::{Error, ErrorKind, Result};
use moonrig_core::graph::{ClipSource, DeferredClip};
use moonrig_core::rig::{BorrowedClip, Corrections, Humanoid, Model, RebindOptions};
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

type LazyModel = LazyLock<Result<Arc<Model>>, Box<dyn FnOnce() -> Result<Arc<Model>> + Send>>;

/// A file that holds one clip of a humanoid.
pub(super) struct ClipFile {
    path: Arc<Path>,
    model: Arc<LazyModel>,
    /// Its clip for each model that has listed it.
    fitted: Mutex<Vec<(Weak<Model>, RebindOptions, DeferredClip)>>,
}

impl ClipFile {
    /// Returns `None` for any other file, which must be loaded to learn what clips it gives.
    pub fn peek(path: &Path, reader: &mut Reader) -> Result<Option<Self>> {
        let rig = rig_of_single_clip(&reader.read(path)?);
        let is_humanoid = rig.is_some_and(|rig| Humanoid::find(&rig).missing().next().is_none());
        Ok(is_humanoid.then(|| Self::new(path.into(), reader.files.clone())))
    }

    fn new(path: Arc<Path>, files: Files) -> Self {
        let file = path.clone();
        let load = move || {
            let mut model = load_model(&file, &mut Reader::new(&files))?.conformed(&Corrections::default())?;
            // Retargeting measures the mesh, but nothing draws it.
            (model.images, model.materials) = (Vec::new(), vec![Default::default(); model.materials.len()]);
            Ok(Arc::new(model))
        };
        Self { path, model: Arc::new(LazyLock::new(Box::new(load))), fitted: Mutex::default() }
    }

    /// Its clip, for a model that must outlive the clip's first use.
    pub fn clip_for(&self, to: &Arc<Model>, fit: RebindOptions) -> DeferredClip {
        let mut fitted = self.fitted.lock().unwrap_or_else(PoisonError::into_inner);
        fitted.retain(|(model, ..)| model.strong_count() > 0);
        let known = fitted.iter().find(|(model, other, _)| model.as_ptr() == Arc::as_ptr(to) && *other == fit);
        if let Some((.., clip)) = known {
            return clip.clone();
        }
        let (path, from, weak) = (self.path.clone(), self.model.clone(), Arc::downgrade(to));
        let clip = DeferredClip::new(move || {
            let from = (**from).clone().map_err(Error::flattened)?;
            let (Some(to), [clip, ..]) = (weak.upgrade(), &from.motions()[..]) else {
                return Err(Error::new("the file has no clips").with_kind(ErrorKind::NoClips).context(path.display()));
            };
            let bound = BorrowedClip::new(clip, &from, &to, fit).map_err(|error| error.context(path.display()))?;
            Ok(ClipSource::Borrowed(Arc::new(bound), from.clone()))
        });
        fitted.push((Arc::downgrade(to), fit, clip.clone()));
        clip
    }
}

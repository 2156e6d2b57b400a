//! Carries live state into the scene that a reloaded script has declared.
//!
//! What the script declares wins only where it differs from what it declared last time.

use super::character::inputs;
use super::{Attachment, Character, Look, Scene, Switches};
use crate::expr::Params;
use crate::graph::{Inertializer, Play};
use glam::DVec3;
use std::sync::Arc;

/// Seconds over which a jump in the pose is hidden.
const SETTLE_TIME: f64 = 0.25;

/// A character as its script's top level left it.
#[derive(Debug)]
pub(super) struct Declared {
    position: DVec3,
    yaw: f64,
    velocity: DVec3,
    is_grounded: bool,
    /// These are None where they are as a new character has them, as in most of a crowd.
    params: Option<Box<Params>>,
    dress: Option<Box<Dress>>,
}

type Dress = (Look, Switches, Option<Box<Attachment>>);

impl Scene {
    /// Notes what the top level declared, for the next reload to compare with.
    pub fn mark_declared(&mut self) {
        for character in self.characters.values_mut() {
            let Character { params, position, yaw, velocity, is_grounded, look, attachment, switches, .. } = character;
            let dress = (look.clone(), switches.clone(), attachment.clone());
            character.declared = Some(Arc::new(Declared {
                position: *position,
                yaw: *yaw,
                velocity: *velocity,
                is_grounded: *is_grounded,
                params: (!params.is_untouched()).then(|| Box::new(params.clone())),
                dress: (dress != Dress::default()).then(|| Box::new(dress)),
            }));
        }
    }

    /// The first half of a reload: parameters and places.
    pub fn migrate_values(&mut self, old: &Scene) {
        for (character, old) in self.namesakes(old) {
            character.migrate_values(old);
        }
    }

    /// The second half, once Lua's functions have seen the carried values: states, clips, fades and modifiers.
    pub fn migrate_playback(&mut self, old: &Scene) {
        let now = self.time();
        for (character, old) in self.namesakes(old) {
            character.migrate_playback(old, now);
        }
    }

    /// Hides the difference from `old`, which has run the same tick as this scene.
    pub fn settle_from(&mut self, old: &Scene) {
        let dt = self.dt();
        for (character, old) in self.namesakes(old).filter(|(character, old)| character.has_rig_of(old)) {
            let mut inertia = Inertializer::new(&old.pose, &character.pose, SETTLE_TIME);
            if inertia.is_visible() && inertia.advance(dt) {
                inertia.apply(&mut character.pose);
                character.library.model.skeleton.local_to_model(&character.pose, &mut character.joints);
                character.settling.insert(0, inertia);
            }
        }
    }

    fn namesakes<'a>(&'a mut self, old: &'a Scene) -> impl Iterator<Item = (&'a mut Character, &'a Character)> {
        self.characters.iter_mut().filter_map(|(name, character)| Some((character, old.characters.get(name)?)))
    }
}

impl Character {
    fn migrate_values(&mut self, old: &Character) {
        let Some(declared) = &old.declared else { return };
        let (look, switches, attachment) = declared.dress.as_deref().cloned().unwrap_or_default();
        self.params.migrate(
            &old.params,
            &declared.params.as_deref().cloned().unwrap_or_else(|| Params::new(old.params.defs().clone())),
        );
        self.teleport_count = old.teleport_count + u32::from(self.position != declared.position);
        self.position = if self.position == declared.position { old.position } else { self.position };
        self.yaw = if self.yaw == declared.yaw { old.yaw } else { self.yaw };
        self.is_grounded = if self.is_grounded == declared.is_grounded { old.is_grounded } else { self.is_grounded };
        self.velocity = if self.velocity == declared.velocity { old.velocity } else { self.velocity };
        if self.look == look && Arc::ptr_eq(self.model(), old.model()) {
            self.look = old.look.clone();
        }
        if self.switches == switches {
            self.switches = old.switches.clone();
        }
        if self.attachment == attachment {
            self.attachment = old.attachment.clone();
        }
        self.update_root();
    }

    fn migrate_playback(&mut self, old: &Character, now: f64) {
        if !old.has_ticked() {
            return;
        }
        let (library, params, same_rig) = (&self.library, self.params.defs(), self.has_rig_of(old));
        let replay = |play: &Play| {
            let mut options = play.options.clone();
            for formula in options.formulas() {
                *formula = formula.rebound(params, &old.slots).ok()?;
            }
            Some(Play { clip: Arc::new(library.motion(&play.clip.name, &options).ok()?), options, ..*play })
        };
        self.graph.migrate(old.graph.clone(), now, &inputs!(self), same_rig, &replay);
        self.warp = old.warp.clone().and_then(|mut warp| {
            warp.weight = warp.weight.rebound(params, &old.slots).ok()?;
            Some(warp)
        });
        if same_rig {
            self.modifiers.iter_mut().for_each(|modifier| modifier.migrate(&old.modifiers));
            self.ragdoll.iter_mut().zip(&old.ragdoll).for_each(|(doll, old)| doll.migrate(old));
            (self.pose, self.joints, self.settling) =
                (old.pose.transplanted(), old.joints.clone(), old.settling.clone());
        } else {
            self.library.model.skeleton.local_to_model(&self.pose, &mut self.joints);
        }
    }

    /// Whether the two have the same joints and morphs, so that their poses can be compared.
    fn has_rig_of(&self, other: &Character) -> bool {
        let (own, other) = (&self.model().skeleton, &other.model().skeleton);
        let joints = own.joints().iter().zip(other.joints());
        std::ptr::eq(own, other)
            || (own.rest_pose().layout() == other.rest_pose().layout()
                && joints.into_iter().all(|(a, b)| a.name == b.name && a.parent == b.parent))
    }
}

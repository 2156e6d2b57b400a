//! Hot reload: migrates live state into the scene that a saved script has declared anew, and restores checkpoints.
//!
//! Characters, parameters, states and modifiers are matched by name. What the script declares wins only where it differs
//! from what it declared last time.

use super::evaluate::inputs;
use super::{Attachment, Character, Look, Movement, Scene, Switches};
use crate::body::BodyMotion;
use crate::controller::SteeringRequest;
use crate::expr::Params;
use crate::graph::{Inertializer, MotionWarp, PlayedClip};
use crate::ground::Ground;
use glam::DVec3;
use std::collections::HashSet;
use std::sync::Arc;

/// Seconds over which a jump in the pose is hidden.
const SETTLE_TIME: f64 = 0.25;

/// What a character keeps for reloads.
#[derive(Clone, Debug, Default)]
pub(super) struct ReloadState {
    declared: Option<Arc<Declared>>,
    /// The decaying offsets that hide recent reloads, newest first.
    pub offsets: Vec<Inertializer>,
}

/// A character as its script's top level left it.
#[derive(Debug)]
struct Declared {
    position: DVec3,
    yaw: f64,
    velocity: DVec3,
    is_grounded: bool,
    time_scale: f64,
    steering: SteeringRequest,
    /// None where they are as a new character has them, as in most of a crowd.
    params: Option<Box<Params>>,
    /// None likewise.
    appearance: Option<Box<Appearance>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Appearance {
    look: Look,
    switches: Switches,
    attachment: Option<Box<Attachment>>,
}

impl Scene {
    /// An empty scene at this one's tick, with its settings, keys and counters, for a reloaded script to declare into.
    pub fn successor(&self) -> Self {
        let mut scene = self.restarted();
        scene.tick = self.tick;
        scene.keys = self.keys.clone();
        scene.camera = self.camera.successor();
        scene.voices.started = self.voices.started;
        scene
    }

    /// Notes what the top level declared, for the next reload to compare with.
    pub fn mark_declared(&mut self) {
        for character in self.characters.values_mut() {
            let Character { params, movement, look, switches, time_scale, .. } = character;
            let Movement { position, yaw, velocity, is_grounded, attachment, controller, .. } = movement;
            let appearance =
                Appearance { look: look.clone(), switches: switches.clone(), attachment: attachment.clone() };
            character.reload.declared = Some(Arc::new(Declared {
                position: *position,
                yaw: *yaw,
                velocity: *velocity,
                is_grounded: *is_grounded,
                time_scale: time_scale.value,
                steering: controller.as_ref().map(|controller| controller.request).unwrap_or_default(),
                params: (!params.is_untouched()).then(|| Box::new(params.clone())),
                appearance: (appearance != Appearance::default()).then(|| Box::new(appearance)),
            }));
        }
    }

    /// The first half of a reload: migrates parameters, positions, controllers, platforms and looks.
    pub fn migrate_values(&mut self, old: &Scene) {
        if old.ground.pieces.iter().any(|piece| piece.is_platform()) {
            Arc::make_mut(&mut self.ground).migrate(&old.ground);
        }
        let ground = self.ground.clone();
        for (character, old) in self.with_same_names(old) {
            character.migrate_values(old, &ground);
        }
    }

    /// The second half of a reload, once the script's functions have seen the migrated values: migrates states, clips, fades,
    /// modifiers and the camera.
    pub fn migrate_playback(&mut self, old: &Scene) {
        let now = self.time();
        for (character, old) in self.with_same_names(old) {
            character.migrate_playback(old, now);
        }
        self.migrate_camera(&old.camera);
    }

    /// Inertializes away the difference from `old`, which has run the same tick as this scene.
    pub fn settle_from(&mut self, old: &Scene) {
        let dt = self.dt();
        for (character, old) in self.with_same_names(old).filter(|(character, old)| character.has_rig_of(old)) {
            let mut offset = Inertializer::new(&old.pose, &character.pose, SETTLE_TIME);
            if offset.is_visible() && offset.advance(dt) {
                offset.apply(&mut character.pose);
                character.library.model.skeleton.local_to_model(&character.pose, &mut character.published.joints);
                character.reload.offsets.insert(0, offset);
            }
        }
    }

    /// A copy that goes on to the same bits as this scene. A plain clone is cheaper, as it leaves the physics world out.
    pub fn snapshot(&self) -> Self {
        Self { physics: self.physics.snapshot(), ..self.clone() }
    }

    /// Takes over a snapshot's state whole, after the same script has declared this scene anew and it has been migrated.
    ///
    /// A character that had gained layers or modifiers since its script's top level ran keeps what migration gave it, and so
    /// does one that is named in `lacking_functions`, as the new script can't fill all of its slots.
    pub fn restore(&mut self, snapshot: &Scene, lacking_functions: &HashSet<Arc<str>>) {
        let mut has_same_ragdolls = true;
        for (index, old) in snapshot.characters.values().enumerate() {
            let can_restore = |new: &Character| new.is_declared_like(old) && !lacking_functions.contains(&new.name);
            let found = self.characters.get_full_mut(&old.name).filter(|(.., new)| can_restore(new));
            has_same_ragdolls &= old.ragdoll.is_none() || found.as_ref().is_some_and(|(at, ..)| *at == index);
            if let Some((.., character)) = found {
                *character = old.clone();
            }
        }
        if has_same_ragdolls {
            self.physics = snapshot.physics.snapshot();
        }
        self.ground = snapshot.ground.clone();
        self.keys = snapshot.keys.clone();
        self.voices = snapshot.voices.clone();
        self.camera = snapshot.camera.clone();
        self.hud = snapshot.hud.clone();
        self.lod = snapshot.lod.clone();
        self.debug_lines = snapshot.debug_lines.clone();
    }

    fn with_same_names<'a>(&'a mut self, old: &'a Scene) -> impl Iterator<Item = (&'a mut Character, &'a Character)> {
        self.characters.iter_mut().filter_map(|(name, character)| Some((character, old.characters.get(name)?)))
    }
}

/// The live value, unless the script now declares another one than it did.
fn live_unless_edited<T: PartialEq>(declared_now: T, declared_before: T, live: T) -> T {
    if declared_now == declared_before { live } else { declared_now }
}

impl Character {
    fn migrate_values(&mut self, old: &Character, ground: &Ground) {
        let Some(declared) = &old.reload.declared else { return };
        let params = declared.params.as_deref().cloned().unwrap_or_else(|| Params::new(old.params.defs().clone()));
        self.params.migrate(&old.params, &params);
        self.movement.teleport_count =
            old.movement.teleport_count + u32::from(self.movement.position != declared.position);
        self.movement.position = live_unless_edited(self.movement.position, declared.position, old.movement.position);
        self.movement.yaw = live_unless_edited(self.movement.yaw, declared.yaw, old.movement.yaw);
        self.time_scale.value = live_unless_edited(self.time_scale.value, declared.time_scale, old.time_scale.value);
        self.migrate_motion(old, declared, ground);
        let Appearance { look, switches, attachment } = declared.appearance.as_deref().cloned().unwrap_or_default();
        if self.look == look && Arc::ptr_eq(self.model(), old.model()) {
            self.look = old.look.clone();
        }
        if self.switches == switches {
            self.switches = old.switches.clone();
        }
        if self.movement.attachment == attachment {
            self.movement.attachment = old.movement.attachment.clone();
        }
        self.update_root();
    }

    /// Migrates the velocity, the body's motion and the controller.
    fn migrate_motion(&mut self, old: &Character, declared: &Declared, ground: &Ground) {
        let (new, old) = (&mut self.movement, &old.movement);
        let is_airborne = new.body.is_airborne;
        new.measured_teleport_count = old.measured_teleport_count;
        new.body = old.body.clone();
        // An edited yaw is no turn.
        if new.yaw != old.yaw {
            new.body.yaw = new.yaw;
        }
        match (&mut new.controller, &old.controller) {
            (Some(controller), Some(old)) => {
                controller.migrate(old, ground);
                controller.request = live_unless_edited(controller.request, declared.steering, old.request);
            }
            (None, Some(_)) => {
                // The velocity was the controller's, and with nothing to change it the character would drift away.
                new.body = BodyMotion { steering: None, is_airborne, air_time: 0.0, has_landed: false, ..new.body };
                return;
            }
            (Some(_), None) => new.body.is_airborne = is_airborne,
            (None, None) => {
                new.is_grounded = live_unless_edited(new.is_grounded, declared.is_grounded, old.is_grounded)
            }
        }
        new.velocity = live_unless_edited(new.velocity, declared.velocity, old.velocity);
    }

    fn migrate_playback(&mut self, old: &Character, now: f64) {
        if !old.has_ticked() {
            return;
        }
        self.partner.clone_from(&old.partner);
        let has_same_rig = self.has_rig_of(old);
        let params = self.params.defs();
        let replay = |play: &PlayedClip| {
            let mut options = play.options.clone();
            for formula in options.formulas() {
                *formula = formula.rebind(params, &old.slots).ok()?;
            }
            let clip = Arc::new(self.library.motion(&play.clip.name, &options).ok()?);
            Some(PlayedClip { clip, options, ..play.clone() })
        };
        for query in old.answers.queries() {
            self.answers.add(query);
        }
        let inputs = inputs(&self.params, &self.slots, &self.answers, &self.movement);
        self.graph.migrate(old.graph.clone(), now, &inputs, has_same_rig, &replay);
        let rebind = |mut warp: MotionWarp| {
            warp.goal.weight = warp.goal.weight.rebind(params, &old.slots).ok()?;
            Some(warp)
        };
        self.movement.warps = old.movement.warps.iter().cloned().filter_map(rebind).collect();
        if !has_same_rig {
            self.library.model.skeleton.local_to_model(&self.pose, &mut self.published.joints);
            return;
        }
        for modifier in &mut self.modifiers {
            modifier.migrate(&old.modifiers);
        }
        if let (Some(ragdoll), Some(old)) = (&mut self.ragdoll, &old.ragdoll) {
            ragdoll.migrate(old);
        }
        self.pose = old.pose.transplanted();
        self.published.joints = old.published.joints.clone();
        self.reload.offsets = old.reload.offsets.clone();
    }

    /// Whether the two have the same joints and morphs, so that their poses can be compared.
    fn has_rig_of(&self, other: &Character) -> bool {
        let (ours, theirs) = (&self.model().skeleton, &other.model().skeleton);
        let mut joints = ours.joints().iter().zip(theirs.joints());
        std::ptr::eq(ours, theirs)
            || (ours.rest_pose().layout() == theirs.rest_pose().layout()
                && joints.all(|(a, b)| a.name == b.name && a.parent == b.parent))
    }

    /// Whether the script's functions, which belong to this character by index, would serve `other` as well.
    fn is_declared_like(&self, other: &Character) -> bool {
        let layers = |character: &Character| {
            character.graph.declared().iter().map(|layer| layer.name.clone()).collect::<Vec<_>>()
        };
        self.has_rig_of(other)
            && layers(self) == layers(other)
            && self
                .modifiers
                .iter()
                .map(|modifier| &modifier.name)
                .eq(other.modifiers.iter().map(|modifier| &modifier.name))
    }

    /// Whether a call of `play` or `warp` that is still under way reads one of the script's functions.
    pub fn is_slot_played(&self, slot: usize) -> bool {
        let reads = |formula: &crate::expr::Formula| formula.slot_index() == Some(slot);
        self.movement.warps.iter().any(|warp| reads(&warp.goal.weight))
            || self.graph.played_clips().any(|play| play.options.clone().formulas().any(|formula| reads(formula)))
    }
}

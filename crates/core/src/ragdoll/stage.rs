//! A ragdoll's turn among its character's modifiers: what happens before the physics steps, and after.

use super::doll::{Mode, Ragdoll, Return};
use super::plan::has;
use super::posing::Moving;
use super::rise::GetUp;
use crate::graph::Inertializer;
use crate::rig::Pose;
use crate::scene::Character;
use glam::{Quat, Vec3};

/// Seconds over which what is left of a hit reaction fades.
const REACTION_FADE: f64 = 0.2;

impl Ragdoll {
    /// Notes where the clips want the parts, and begins any hand-over or return that was asked for.
    pub(super) fn prepare(&mut self, character: &mut Character, dt: f32) {
        let is_cut = character.teleport_count != self.stood.1;
        if is_cut {
            let root = character.current_root();
            self.shown.iter_mut().for_each(|place| *place = place.moved(&self.stood.0, &root));
            self.animated.clear();
            (self.is_stale, self.is_asleep, self.rise) = (true, false, None);
        }
        if let Mode::Reacting(age) = &mut self.mode {
            *age += dt;
            if *age > self.def.recovery {
                self.recover(REACTION_FADE);
            }
        }
        if let Some(returning) = self.returning.take().filter(|_| !self.shown.is_empty()) {
            self.begin_return(character, returning, dt);
        } else if let Some(rise) = &mut self.rise {
            rise.lay(&self.def, character, dt);
        }
        self.blend.take_if(|blend| !blend.advance(dt.into()));
        self.blend.iter().for_each(|blend| blend.apply(&mut character.pose));
        self.rise.iter_mut().for_each(|rise| rise.relieve(&self.def, character, dt));
        let is_fallen = self.is_fallen();
        self.rise.take_if(|rise| !rise.advance(self.blend.is_some(), dt) || is_fallen);
        self.animated = self.read(character, &self.animated, dt);
        if self.shown.is_empty() && self.animated.iter().all(|place| place.center.is_finite()) {
            self.shown = self.animated.iter().map(|place| place.after(-dt)).collect();
        }
        if self.is_stale {
            self.freeze(&character.pose);
        }
    }

    /// The parts as the pose has them now, with the speed that they have come from `before` at.
    pub fn read(&self, character: &Character, before: &[Moving], dt: f32) -> Vec<Moving> {
        let (skeleton, root) = (&character.model().skeleton, character.current_root());
        let mut places = self.def.read(skeleton, &character.pose, &root, character.velocity.as_vec3());
        places.iter_mut().zip(before).for_each(|(place, before)| place.come_from(before, dt));
        places
    }

    fn freeze(&mut self, pose: &Pose) {
        let mut pose = pose.clone();
        self.frozen.iter().for_each(|(joint, transform)| pose.set_joint(*joint, *transform));
        let limp = self.def.carried.iter().filter(|(_, part)| self.mode == Mode::Limp(0.0) && has(self.loose, *part));
        self.frozen = limp.map(|&(joint, _)| (joint, pose.joint(joint))).collect();
    }

    fn begin_return(&mut self, character: &mut Character, Return { seconds, from }: Return, dt: f32) {
        let body: Vec<Moving> = self.shown.iter().map(|place| place.after(dt)).collect();
        if has(from, 0) {
            self.stand_over(character, body[0]);
            self.rise = Some(GetUp::default());
        }
        self.rise.iter_mut().for_each(|rise| rise.lay(&self.def, character, dt));
        let (root, mut lying) = (character.current_root(), character.pose.clone());
        std::mem::take(&mut self.frozen).iter().for_each(|(joint, transform)| lying.set_joint(*joint, *transform));
        self.def.write(&body, from, &character.model().skeleton, &mut lying, &root);
        self.blend = Some(Inertializer::new(&lying, &character.pose, seconds));
    }

    /// Turns and moves the character so that the pose of its clips lies where the body's hips do.
    fn stand_over(&mut self, character: &mut Character, body: Moving) {
        let clip = self.read(character, &[], 0.0)[0];
        // The best fit on the ground of the hips' axes. The spine counts most, so a body on the wrong side rolls over.
        let (mut sine, mut cosine) = (0.0, 0.0);
        for axis in [Vec3::Y * 3.0, Vec3::X] {
            let [from, to] = [clip, body].map(|hips| (hips.rotation * axis).with_y(0.0));
            (sine, cosine) = (sine + from.cross(to).y, cosine + from.dot(to));
        }
        let turn = f32::atan2(sine, cosine);
        let reach = Quat::from_rotation_y(turn) * (clip.center - character.position.as_vec3());
        character.position = (body.center - reach).as_dvec3().with_y(character.position.y);
        let found = character.ground.under(character.position.as_vec3(), 0.6 * self.def.hip_height());
        // Beside a drop, the ground under the hips is still the better guess.
        let near =
            found.map(|hit| f64::from(hit.point.y)).filter(|y| character.position.y - y < self.def.hip_height().into());
        character.position.y = near.unwrap_or(character.position.y);
        character.yaw += f64::from(turn.to_degrees());
        character.teleport_count = character.teleport_count.wrapping_add(1);
        self.animated.clear();
    }

    /// Puts the bodies, where there are any, into the pose.
    pub(super) fn finish(&mut self, character: &mut Character, bodies: Option<&[Moving]>) {
        match bodies.filter(|_| self.loose != 0) {
            Some(bodies) => self.show(character, bodies),
            None => self.shown.clone_from(&self.animated),
        }
        if self.shown.iter().any(|place| !(place.center.is_finite() && place.rotation.is_finite())) {
            self.shown.clear();
        }
        self.stood = (character.current_root(), character.teleport_count);
    }

    fn show(&mut self, character: &mut Character, bodies: &[Moving]) {
        if self.is_fallen() {
            let hips = bodies[0].center;
            let height = character.ground.under(hips, 0.0).map_or(hips.y, |hit| hit.point.y);
            character.position = hips.with_y(height).as_dvec3();
            (character.velocity, character.attachment, character.seat) = (Default::default(), None, None);
        }
        let (root, weight) = (character.current_root(), character.modifiers[self.modifier].weight);
        let animated = (weight < 1.0).then(|| character.pose.clone());
        self.frozen.iter().for_each(|(joint, transform)| character.pose.set_joint(*joint, *transform));
        self.def.write(bodies, self.loose, &character.library.model.skeleton, &mut character.pose, &root);
        self.shown = self.read(character, &[], 0.0);
        for (place, body) in self.shown.iter_mut().zip(bodies).filter(|_| !self.is_asleep) {
            (place.velocity, place.spin) = (body.velocity, body.spin);
        }
        animated.iter().for_each(|animated| character.pose.blend_toward(animated, 1.0 - weight));
    }
}

//! Stands a rig up: finds its up axis, floor, origin and facing, moves the whole file to match, and puts the rest pose
//! where the clips stand.

use super::axes::{Axis, AxisHints, between_headings, choose_heading, snapped};
use super::evidence::{Frame, foot_level};
use super::rebase::fitted;
use super::{Conformer, RestSource, axes, evidence, rebuild, reference_pose};
use crate::error::{Result, bail};
use crate::math::{Portable, Transform};
use crate::rig::legs::Feet;
use crate::rig::retarget::sole_level;
use crate::rig::{BodyPart, Role};
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};
use std::f32::consts::{FRAC_PI_2, PI};

/// Soles within this many leg lengths of y = 0 stand on it.
const ON_THE_FLOOR: f32 = 0.03;
/// Feet in a clip, and bare joints, stand on y = 0 within this many leg lengths, as their soles are less certain.
const NEAR_THE_FLOOR: f32 = 0.15;
/// A body whose hips rest more than this many leg lengths from the origin stands somewhere else.
const OFF_CENTRE: f32 = 0.5;
/// A body that rests in a frame of animation stands somewhere else only beyond this many leg lengths.
const POSED_OFF_CENTRE: f32 = 2.5;
/// Feet that never step and stay within this many leg lengths above y = 0 are jumping or falling over a floor there.
const ALOFT: f32 = 0.6;
/// A rest pose that leans more than this many radians from an axis is not along it.
const LEANING: f32 = 0.45;
/// A rest pose that faces the way of its clips to within this many radians is left alone.
const SQUARE: f32 = 0.05;

/// Where a body's soles are along +Y, in model units.
struct SoleLevels {
    /// The height in the rest pose, where that was authored to stand with the clips.
    rest: Option<f32>,
    clips: Option<f32>,
    /// Whether the clips show a floor beyond doubt.
    has_steps: bool,
    has_mesh: bool,
    leg: f32,
}

impl SoleLevels {
    fn floor(&self) -> f32 {
        let is_near = |a: f32, b: f32| (a - b).abs() < NEAR_THE_FLOOR * self.leg;
        match (self.rest, self.clips) {
            (Some(rest), clips) if self.has_mesh && clips.is_none_or(|clips| is_near(clips, rest)) => {
                if rest.abs() < ON_THE_FLOOR * self.leg { 0.0 } else { rest }
            }
            // A clip may swim, climb or hang at any height.
            (Some(rest), _) if is_near(rest, 0.0) && !self.has_steps => 0.0,
            (_, Some(clips)) if !self.has_steps && (0.0..ALOFT * self.leg).contains(&clips) => 0.0,
            (_, Some(clips)) if !is_near(clips, 0.0) => clips,
            _ => 0.0,
        }
    }
}

impl Conformer<'_> {
    pub(super) fn stand_humanoid(&mut self, has_bind_pose: bool, hints: AxisHints) -> Result<()> {
        let stands = self.rest_stands(has_bind_pose);
        let up = self.corrections.up.unwrap_or_else(|| self.find_up(if stands { hints.up } else { None }));
        self.turn_up(up);
        let is_stated = self.corrections.reference == Some(RestSource::Nodes);
        if !stands {
            self.rest_as_in_clips();
        } else if !is_stated {
            self.set_rest_upright();
        }
        let heading = self.find_heading(hints.left.map(|left| (up.to_y() * left).cross(Vec3::Y)))?;
        let is_overruled = stands && self.corrections.facing.is_some();
        if !is_stated && !is_overruled && between_headings(heading, self.rest().heading()) > SQUARE {
            self.move_rest(Quat::from_rotation_y(heading - self.rest().heading()), Vec3::ZERO);
        }
        self.model.humanoid.turn = 0.0 - heading;
        self.find_floor_and_origin();
        Ok(())
    }

    /// A creature's axes can't be guessed, but one with legs does not belong under the floor.
    pub(super) fn stand_creature(&mut self) -> Result<()> {
        self.turn_up(self.corrections.up.unwrap_or_default());
        if let Some(heading) = self.stated_heading()? {
            self.model.humanoid.turn = 0.0 - heading;
        }
        if self.authored.is_some() {
            self.model.measure();
        }
        if let Some(floor) = self.corrections.floor {
            self.shift(f32::from_bits(floor), Vec2::ZERO);
            return Ok(());
        }
        let bottom = self.model.bounds.min.y;
        if self.model.skins.is_empty() || bottom > -NEAR_THE_FLOOR * self.model.bounds.size().y {
            return Ok(());
        }
        let feet = Feet::find(&self.model).filter(|feet| feet.all.len() >= 2);
        let Some((feet, soles)) = feet.and_then(|feet| feet.ground.map(|soles| (feet, soles))) else { return Ok(()) };
        let joints: Vec<usize> = feet.all.iter().map(|foot| foot.points[1].0).collect();
        let frames = evidence::sample(&self.model, joints.iter().copied());
        let clips = foot_level(&frames.iter().collect::<Vec<_>>(), &joints, Vec3::Y);
        let clips = clips.map(|level| level - (self.lowest_at_rest(&joints) - soles));
        let levels = SoleLevels { rest: Some(soles), clips, has_steps: false, has_mesh: true, leg: feet.leg_length };
        self.shift(levels.floor(), Vec2::ZERO);
        Ok(())
    }

    /// Whether the rest pose is one that a body can stand in, once it is turned upright.
    fn rest_stands(&self, has_bind_pose: bool) -> bool {
        if let Some(reference) = self.corrections.reference {
            return reference != RestSource::Clips;
        }
        let is_contradicted = || {
            let extended = self.frames().iter().filter(|frame| frame.posture(&self.model.humanoid).is_extended());
            reference_pose::contradicts_rest(&self.model, &extended.collect::<Vec<_>>())
        };
        has_bind_pose || (self.rest().is_neutral() && (!self.model.parts.is_empty() || !is_contradicted()))
    }

    fn find_up(&self, rest: Option<Axis>) -> Axis {
        // A mesh that stands along +Y was seen that way by whoever exported it.
        if rest == Some(Axis::Y) && !self.model.parts.is_empty() {
            return Axis::Y;
        }
        // Bare nodes that lie along another axis may hold a frame of a swim, so only their clips can show a floor.
        let is_bare = self.model.parts.is_empty() && !self.model.source.is_capture && !self.frames().is_empty();
        let rest = if is_bare { None } else { rest };
        axes::find_up(rest, self.frames(), &self.model.humanoid, &self.feet(), self.rest().leg_length())
    }

    /// The joints that a humanoid stands on.
    fn feet(&self) -> Vec<usize> {
        let ends = self.model.humanoid.pair(BodyPart::Foot).or(self.model.humanoid.pair(BodyPart::LowerLeg));
        ends.into_iter().flatten().flat_map(|end| self.model.skeleton.subtree(end)).map(|(joint, _)| joint).collect()
    }

    fn lowest_at_rest(&self, joints: &[usize]) -> f32 {
        joints.iter().map(|&joint| self.model.skeleton.rest_position(joint).y).fold(f32::INFINITY, f32::min)
    }

    fn upright_frames(&self) -> Vec<&Frame> {
        self.frames().iter().filter(|frame| frame.stands(&self.model.humanoid, Vec3::Y)).collect()
    }

    fn rest_as_in_clips(&mut self) {
        let upright = self.upright_frames();
        let frames = if upright.is_empty() { self.frames().iter().collect() } else { upright };
        let pose = reference_pose::from_frames(&self.model, &frames);
        rebuild::set_rest(self.model_mut(), &pose);
        self.model.findings.reference = RestSource::Clips;
    }

    /// Turns a rest pose that lies or leans, while the clips stand, to stand too.
    fn set_rest_upright(&mut self) {
        let up = self.rest().up();
        let axis = Axis::nearest(up);
        let leans = up.angle_between(axis.vector()) > LEANING;
        if axis == Axis::Y && !leans {
            return;
        }
        let onto_axis = if leans { Quat::from_rotation_arc(up, axis.vector()) } else { Quat::IDENTITY };
        self.move_rest(axis.to_y() * onto_axis, Vec3::ZERO);
    }

    /// The way that the script says it faces, in radians about +Y from +Z.
    fn stated_heading(&self) -> Result<Option<f32>> {
        let Some(facing) = self.corrections.facing else { return Ok(None) };
        let ahead = self.model.findings.up.to_y() * facing.vector();
        if ahead.y.abs() > 0.5 {
            bail!("it can't face {}, as its up axis is {}", facing.name(), self.model.findings.up.name());
        }
        Ok(Some(snapped(ahead.x.portable_atan2(ahead.z))))
    }

    /// The way that the clips face, in radians about +Y from +Z. It is the rest pose's way, unless they agree on
    /// another that is likely. `mesh` is the way that the mesh faces in its own space, if that is known.
    fn find_heading(&self, mesh: Option<Vec3>) -> Result<f32> {
        let at_rest = snapped(self.rest().heading());
        let mut candidates = vec![at_rest];
        // A performer faces any way in a capture, so its clips say nothing.
        if !self.model.source.is_capture {
            candidates.extend([0.0, snapped((at_rest / FRAC_PI_2).round() * FRAC_PI_2)]);
            if !self.is_rest_as_stored() {
                candidates.extend([FRAC_PI_2, -FRAC_PI_2, -PI]);
            }
            if let Some(ahead) = mesh
                && !self.frames().is_empty()
            {
                candidates.insert(0, snapped(ahead.x.portable_atan2(ahead.z)));
            }
        }
        let guess = || choose_heading(&candidates, || evidence::heading(&self.upright_frames(), &self.model.humanoid));
        Ok(self.stated_heading()?.unwrap_or_else(guess))
    }

    fn find_floor_and_origin(&mut self) {
        let leg = self.rest().leg_length();
        let has_mesh = !self.model.parts.is_empty();
        let is_centred = self.rest().middle(BodyPart::UpperLeg).xz().length() < OFF_CENTRE * leg;
        // Most models stand on the floor at the origin, which shows without a look at their vertices or their clips.
        let is_on_floor = self.model.bounds.min.y.abs() < ON_THE_FLOOR * leg && self.authored.is_none();
        if has_mesh
            && is_on_floor
            && is_centred
            && self.corrections.floor.is_none()
            && self.corrections.centers.is_none()
        {
            return;
        }
        let soles = sole_level(&self.model);
        let floor = self.corrections.floor.map_or_else(|| self.levels(soles).floor(), f32::from_bits);
        self.shift(floor, self.find_origin().map_or(Vec2::ZERO, |origin| -origin));

        let slack = leg * if has_mesh { ON_THE_FLOOR } else { NEAR_THE_FLOOR };
        let is_lifted = has_mesh && self.corrections.floor.is_some();
        let centre = self.rest().middle(BodyPart::UpperLeg).xz();
        let stays =
            self.corrections.centers == Some(false) || (self.is_rest_as_stored() && centre.length() < OFF_CENTRE * leg);
        let stands_there = self.is_rest_as_stored() && stays && (is_lifted || (soles - floor).abs() < slack);
        self.model.findings.is_capture = !has_mesh && !stands_there && self.corrections.floor.is_none();
        if !stands_there && self.corrections.reference != Some(RestSource::Nodes) {
            self.put_rest_on_floor(!stays);
        }
    }

    /// Whether the rest pose is still the file's, in the same place as its clips.
    fn is_rest_as_stored(&self) -> bool {
        self.model.findings.reference == RestSource::Nodes && !self.model.findings.is_rest_moved
    }

    /// Gathers the evidence for the floor. `soles` is the soles' height in the rest pose.
    fn levels(&self, soles: f32) -> SoleLevels {
        let upright = self.upright_frames();
        let feet = self.feet();
        let leg = self.rest().leg_length();
        SoleLevels {
            rest: self.is_rest_as_stored().then_some(soles),
            clips: foot_level(&upright, &feet, Vec3::Y).map(|level| level - (self.lowest_at_rest(&feet) - soles)),
            has_steps: axes::shows_steps(&upright, &self.model.humanoid, Vec3::Y, leg),
            has_mesh: !self.model.parts.is_empty(),
            leg,
        }
    }

    /// Where the body stands along X and Z, if its rest pose and its clips are both far from the origin.
    fn find_origin(&self) -> Option<Vec2> {
        let rest = self.rest().middle(BodyPart::UpperLeg).xz();
        let reach = OFF_CENTRE * self.rest().leg_length();
        let start = evidence::start(self.frames(), &self.model.humanoid);
        // A frame at rest may sit on a chair or lie where it fell, beside the origin.
        let reach = if self.is_rest_as_stored() { reach } else { POSED_OFF_CENTRE * self.rest().leg_length() };
        let origin = match start {
            Some(start) if !self.is_rest_as_stored() || start.distance(rest) > reach => start,
            _ => rest,
        };
        let is_elsewhere = rest.length().min(origin.length()) > reach && !self.model.source.is_capture;
        self.corrections.centers.unwrap_or(is_elsewhere).then_some(origin)
    }

    fn put_rest_on_floor(&mut self, centers: bool) {
        if self.model.parts.is_empty() && self.model.findings.reference == RestSource::Nodes {
            let pose =
                reference_pose::with_level_feet(&self.model, &self.upright_frames(), self.model.humanoid.facing());
            rebuild::set_rest(self.model_mut(), &pose);
        }
        // A bare skeleton that happens to hover near the floor must not be assumed to have soles under its joints.
        let soles =
            if self.model.parts.is_empty() { self.lowest_at_rest(&self.feet()) } else { sole_level(&self.model) };
        let centre = if centers { self.rest().middle(BodyPart::UpperLeg).xz() } else { Vec2::ZERO };
        self.move_rest(Quat::IDENTITY, -centre.extend(soles).xzy());
    }

    fn turn_up(&mut self, up: Axis) {
        self.model.findings.up = up;
        if up != Axis::Y {
            self.move_all(Transform { rotation: up.to_y(), ..Transform::IDENTITY });
        }
    }

    fn shift(&mut self, floor: f32, shift: Vec2) {
        (self.model.findings.floor, self.model.findings.shift) = (floor, shift);
        if floor != 0.0 || shift != Vec2::ZERO {
            self.move_all(Transform { translation: shift.extend(-floor).xzy(), ..Transform::IDENTITY });
        }
    }

    fn move_all(&mut self, by: Transform) {
        rebuild::transform_all(self.model_mut(), &by);
        self.placement = by.then(&self.placement);
        self.frames.take();
    }

    /// Turns the body about its hips and moves it, at rest alone. A root that a frame of animation left away from the
    /// origin comes back to it, since borrowed clips turn about their root.
    fn move_rest(&mut self, turn: Quat, shift: Vec3) {
        let skeleton = &self.model.skeleton;
        let Some(hips) = self.model.humanoid.joint(Role::HIPS) else { return };
        let mut chain: Vec<usize> = skeleton.ancestry(hips).collect();
        chain.reverse();
        let mut pose = skeleton.rest_pose().clone();
        let mut above = Affine3A::IDENTITY;
        for joint in chain {
            let mut wanted = skeleton.rest_matrices()[joint];
            let rest = pose.joint(joint);
            if joint == hips {
                wanted.matrix3 = glam::Mat3A::from_quat(turn) * wanted.matrix3;
                wanted.translation += glam::Vec3A::from(shift);
            } else if shift.xz() != Vec2::ZERO && Some(joint) == skeleton.joints()[hips].parent {
                wanted.translation *= glam::Vec3A::Y;
            }
            let local = fitted(above.inverse() * wanted, rest.scale.signum());
            let rotation = if joint == hips && turn != Quat::IDENTITY { local.rotation } else { rest.rotation };
            let local = Transform { translation: local.translation, rotation, ..rest };
            pose.set_joint(joint, if local.is_finite() { local } else { rest });
            above *= pose.joint(joint).matrix();
        }
        rebuild::set_rest(self.model_mut(), &pose);
        self.model.findings.is_rest_moved = true;
    }
}

//! Advances the playheads of one layer for one tick: sync groups, speed matching, and the blend of their root motion.
//!
//! The motions of a layer add their playheads to a [`LayerClock`], which lives for that tick only. A sync group keeps
//! no state between ticks: each time, its followers move to the sync position that its leader moves to.

use super::SpeedMatch;
use super::clip::{Segment, SyncKind};
use super::event::TickContext;
use super::playhead::{Playhead, Step};
use super::timeline::TIME_EPSILON;
use crate::expr::Scope;
use crate::math::floor;
use crate::rig::RootDelta;
use glam::{DVec2, Vec2};
use smallvec::{SmallVec, smallvec};

/// Clips below this weight, in a blend space or in the final pose, emit no events.
pub(super) const MIN_EVENT_WEIGHT: f32 = 0.1;
/// Speed matching never multiplies a playback rate by more than this.
const MAX_SPEED_MATCH_RATE: f64 = 4.0;
/// The most sync segments that a group crosses in a tick, which bounds the work at absurd speeds.
const MAX_SEGMENTS_PER_TICK: usize = 4096;

/// Identifies a set of playheads within one tick of one layer.
pub(super) type GroupId = u32;

/// The indices, among a clock's members, of the playheads that move together.
type SyncGroup = SmallVec<[usize; 8]>;

/// A ground speed that a set of playheads must reach together.
#[derive(Clone, Copy, Debug)]
pub(super) struct SpeedTarget {
    group: GroupId,
    /// The speed to match, in the model's units a second.
    speed: f64,
}

/// What a motion inherits from the motions around it during a tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct UpdateContext {
    /// Its weight in the layer's pose, through every fade and blend space.
    pub weight: f32,
    /// Its weight through blend spaces alone, ignoring fades.
    pub blend_weight: f32,
    /// Whether it belongs to the active state, and not to one that is fading out.
    pub is_active: bool,
    /// The factor that the motions around it put on its playback rate.
    pub rate: f64,
    pub sync_group: Option<GroupId>,
    pub speed_target: Option<SpeedTarget>,
    /// The directional blend space that it is in, whose blended root motion keeps its length.
    pub directional_group: Option<GroupId>,
}

impl UpdateContext {
    /// The context of a motion that has nothing around it.
    pub const ROOT: Self = Self {
        weight: 1.0,
        blend_weight: 1.0,
        is_active: true,
        rate: 1.0,
        sync_group: None,
        speed_target: None,
        directional_group: None,
    };
}

/// A playhead on the clock, with the step that is planned for it. It may be in no sync group.
struct SyncMember<'a> {
    playhead: &'a mut Playhead,
    update: UpdateContext,
    /// Its playback rate, before it is synchronized.
    speed: f64,
    /// How far it will move, in playhead seconds.
    distance: f64,
    emits_events: bool,
    /// In a sync group, the segment that its playhead is in.
    segment: Segment,
    /// In a sync group, the whole number of segments by which it is ahead of the leader.
    offset: f64,
}

impl SyncMember<'_> {
    /// Returns one of its clip's segments. A tick seldom leaves the one that it starts in.
    #[inline(always)]
    fn segment(&self, number: f64) -> Segment {
        if number == self.segment.number { self.segment } else { self.playhead.def.segment(number) }
    }

    /// Returns the root motion of the step that it has just taken, scaled by its weight.
    fn weighted_root_delta(&self) -> RootDelta {
        let playhead = &*self.playhead;
        playhead.def.root_delta(playhead.previous_time, playhead.time).scaled(f64::from(self.update.weight))
    }
}

/// The playheads of one layer, gathered for one tick.
#[derive(Default)]
pub(super) struct LayerClock<'a> {
    members: SmallVec<[SyncMember<'a>; 6]>,
    group_count: GroupId,
    /// The root motion that comes from no playhead's clip, along model X and Z.
    travel: DVec2,
    /// Whether a crossfade with a blend profile is under way.
    pub has_blend_profile: bool,
}

impl<'a> LayerClock<'a> {
    pub fn new_group(&mut self) -> GroupId {
        self.group_count += 1;
        self.group_count
    }

    /// Starts a group of playheads whose blended ground speed will be matched to `target`.
    #[inline]
    pub fn new_speed_target(&mut self, target: &SpeedMatch, scope: Scope) -> SpeedTarget {
        SpeedTarget { group: self.new_group(), speed: target.speed(scope) }
    }

    /// Adds a playhead whose playback rate is `speed`.
    #[inline(always)]
    pub fn add(&mut self, playhead: &'a mut Playhead, update: UpdateContext, speed: f64) {
        self.members.push(SyncMember {
            playhead,
            update,
            speed,
            distance: 0.0,
            emits_events: false,
            segment: Segment::default(),
            offset: 0.0,
        });
    }

    /// Adds root motion of a motion's own, which is already scaled by its weight.
    pub fn add_travel(&mut self, offset: DVec2) {
        self.travel += offset;
    }

    /// Advances every playhead by `dt` scene seconds. Returns their root motion, blended as their poses are.
    pub fn advance(&mut self, dt: f64, layer_weight: f32, emits_events: bool, cx: &mut TickContext) -> RootDelta {
        self.plan_unsynced(dt);
        if self.group_count > 0 {
            self.plan_groups(dt);
        }
        for member in &mut self.members {
            let weight = member.update.weight * layer_weight;
            let emits_events = member.emits_events && emits_events;
            member.playhead.advance(Step { distance: member.distance, dt, weight, emits_events }, cx);
        }
        self.blend_root_motion()
    }

    /// Jumps the followers of each sync group to their leader's position, pairing markers by name. No time passes.
    pub fn sync_to_leaders(mut self) {
        for group in self.sync_groups() {
            let leader = self.members[self.leader(&group)].playhead.clone();
            for index in group {
                let playhead = &mut self.members[index].playhead;
                if playhead.id != leader.id {
                    playhead.sync_to(&leader);
                }
            }
        }
    }

    /// Plans each playhead's step as if it were in no sync group.
    #[inline(always)]
    fn plan_unsynced(&mut self, dt: f64) {
        for member in &mut self.members {
            member.distance = member.speed * dt;
            member.emits_events = member.update.is_active && member.update.blend_weight >= MIN_EVENT_WEIGHT;
        }
    }

    /// Plans the sync groups. Speed matching measures that plan and changes the rates, so everything is planned again.
    #[inline(never)]
    fn plan_groups(&mut self, dt: f64) {
        let groups = self.sync_groups();
        let mut leaders = SmallVec::<[_; 2]>::new();
        for group in &groups {
            let leader = self.line_up(group);
            self.plan_sync_group(group, leader, dt);
            leaders.push(leader);
        }
        if self.members.iter().any(|member| member.update.speed_target.is_some()) {
            self.match_speeds(dt);
            self.plan_unsynced(dt);
            for (group, leader) in groups.iter().zip(&leaders) {
                self.plan_sync_group(group, *leader, dt);
            }
        }
    }

    /// Returns the sync groups of two or more clips of one kind. Beside marked clips, unmarked loops run unsynced.
    fn sync_groups(&self) -> SmallVec<[SyncGroup; 2]> {
        let mut groups = SmallVec::<[SyncGroup; 2]>::new();
        let mut keys = SmallVec::<[(GroupId, SyncKind); 4]>::new();
        for (index, member) in self.members.iter().enumerate() {
            let Some(id) = member.update.sync_group else { continue };
            let key = (id, member.playhead.def.sync_kind());
            match keys.iter().position(|other| *other == key) {
                Some(known) => groups[known].push(index),
                None => {
                    keys.push(key);
                    groups.push(smallvec![index]);
                }
            }
        }
        for (at, &(id, kind)) in keys.iter().enumerate().rev() {
            let is_unsynced =
                kind == SyncKind::Still || (kind == SyncKind::Unmarked && keys.contains(&(id, SyncKind::Marked)));
            if is_unsynced || groups[at].len() < 2 {
                groups.remove(at);
            }
        }
        groups
    }

    /// Returns a sync group's leader: the active member with the highest blend weight, and the first of equals.
    fn leader(&self, group: &[usize]) -> usize {
        let rank = |index: usize| (self.members[index].update.is_active, self.members[index].update.blend_weight);
        group.iter().copied().fold(group[0], |best, index| if rank(index) > rank(best) { index } else { best })
    }

    /// Finds where each member of a sync group stands. Returns its leader, with that one's sync position.
    fn line_up(&mut self, group: &[usize]) -> (usize, f64) {
        let leader = self.leader(group);
        let members = &mut self.members[..];
        let locate = |member: &mut SyncMember| {
            member.segment = member.playhead.def.segment_at(member.playhead.time);
            member.segment.position_at(member.playhead.time)
        };
        let start = locate(&mut members[leader]);
        for &index in group.iter().filter(|index| **index != leader) {
            let lead = locate(&mut members[index]) - start;
            members[index].offset = floor(lead.abs() + 0.5).copysign(lead);
        }
        (leader, start)
    }

    /// Plans the steps that bring a sync group to one sync position. Only its leader fires events.
    fn plan_sync_group(&mut self, group: &[usize], (leader, start): (usize, f64), dt: f64) {
        let members = &mut self.members[..];
        let end = sync_position_after(members, group, leader, start, dt);
        let active = group.iter().map(|&index| &members[index].update).filter(|update| update.is_active);
        let emits_events = active.map(|update| update.blend_weight).sum::<f32>() >= MIN_EVENT_WEIGHT;
        for &index in group {
            let member = &mut members[index];
            let position = end + member.offset;
            let distance = member.segment(floor(position)).time_at(position) - member.playhead.time;
            // Rounding must not turn a standstill into a step back.
            member.distance = if end == start { 0.0 } else { distance };
            member.emits_events = emits_events && index == leader;
        }
    }

    /// Scales playback rates so that planted feet pass under the character at the target speed. A clip with no ground
    /// speed, such as an idle, keeps its rate.
    fn match_speeds(&mut self, dt: f64) {
        let members = &mut self.members[..];
        // The members of a speed target are mostly neighbours, and share one rate.
        let mut last: Option<(GroupId, f64)> = None;
        for index in 0..members.len() {
            let Some(target) = members[index].update.speed_target else { continue };
            let rate = match last {
                Some((group, rate)) if group == target.group => rate,
                _ => last.insert((target.group, rate_to_match(members, target, dt))).1,
            };
            if members[index].playhead.def.ground_velocity != Vec2::ZERO {
                members[index].speed *= rate;
            }
        }
    }

    /// Returns the weighted sum of the root motion that the playheads have just covered, in model space.
    fn blend_root_motion(&self) -> RootDelta {
        let mut total = RootDelta { offset: self.travel, ..RootDelta::NONE };
        for member in self.members.iter().filter(|member| member.playhead.def.prepared.root_motion.is_some()) {
            let mut delta = member.weighted_root_delta();
            if let Some(group) = member.update.directional_group {
                delta.offset *= self.length_correction(group);
            }
            total = total.plus(delta);
        }
        total
    }

    /// Returns the factor that keeps a directional blend space from slowing down between two directions.
    fn length_correction(&self, group: GroupId) -> f64 {
        let members = self.members.iter().filter(|member| member.update.directional_group == Some(group));
        let offsets = members.map(|member| member.weighted_root_delta().offset);
        let wanted: f64 = offsets.clone().map(DVec2::length).sum();
        let blended = offsets.sum::<DVec2>().length();
        // Beyond a right angle between clips, keeping the length would flip the direction abruptly.
        if blended > 0.0 { (wanted / blended).min(std::f64::consts::SQRT_2) } else { 1.0 }
    }
}

/// Returns the leader's sync position `dt` seconds after `start`. Each segment lasts the weighted mean of its durations in
/// the group's clips.
#[inline]
fn sync_position_after(members: &[SyncMember], group: &[usize], leader: usize, start: f64, dt: f64) -> f64 {
    let total: f64 = group.iter().map(|&index| f64::from(members[index].update.weight)).sum();
    let direction = members[leader].speed.signum();
    let mut position = start;
    let mut remaining = dt;
    for _ in 0..MAX_SEGMENTS_PER_TICK {
        let segment = floor(position + direction * TIME_EPSILON);
        let mut duration = 0.0;
        for &index in group {
            let member = &members[index];
            let weight = if total > 0.0 { f64::from(member.update.weight) / total } else { f64::from(index == leader) };
            if weight > 0.0 {
                let Segment { start, end, .. } = member.segment(segment + member.offset);
                duration += weight * (end - start) / member.speed.abs();
            }
        }
        let boundary = segment + direction.max(0.0);
        let to_boundary = (boundary - position).abs() * duration;
        if remaining <= to_boundary {
            return position + direction * remaining / duration;
        }
        position = boundary;
        remaining -= to_boundary;
    }
    position
}

/// Returns what the rates of a speed target's members must be multiplied by, given the steps that are planned.
fn rate_to_match(members: &[SyncMember], target: SpeedTarget, dt: f64) -> f64 {
    let (mut covered, mut total_weight) = (DVec2::ZERO, 0.0);
    for SyncMember { playhead, update, distance, .. } in members {
        if update.speed_target.is_some_and(|other| other.group == target.group) {
            covered += playhead.def.ground_velocity.as_dvec2() * *distance * f64::from(update.blend_weight);
            total_weight += update.blend_weight;
        }
    }
    let planned = covered.length() / f64::from(total_weight);
    if planned > 1e-9 { (target.speed.abs() * dt / planned).min(MAX_SPEED_MATCH_RATE) } else { 1.0 }
}

//! The playback of a `match` motion as the graph sees it: when it searches, when it jumps, and the events that it fires.

use super::Matching;
use super::database::Choice;
use super::features::{Feature, Features};
use super::plan::Plan;
use super::player::{Limits, Place, Player};
use super::search::{Search, Stretch};
use crate::expr::{Inputs, Scope};
use crate::graph::blend_stack::Inertia;
use crate::graph::clock::{LayerClock, MIN_EVENT_WEIGHT, UpdateContext};
use crate::graph::event::TickContext;
use crate::graph::machine_instance::MachineInstance;
use crate::graph::motion::{Leaf, MotionNode};
use crate::graph::playhead::Playhead;
use crate::graph::{Decision, EndReason, Footwork};
use crate::math::prefetch;
use crate::rig::{BoneMask, Pose, PoseFeatures, RootFrame, Side, Take};
use glam::Vec2;
use std::sync::Arc;

/// The seconds between searches.
const SEARCH_INTERVAL: f32 = 0.1;
/// After a jump it plays on for at least this many seconds, unless the body is steered anew.
const SHORTEST_PLAY: f32 = 0.16;
/// The body is steered anew when the end of the wanted path moves by this many leg lengths or radians in a tick.
const NEW_COURSE: f32 = 0.25;
/// It leaves a run of frames this many frames before its end.
const LAST_FRAMES: usize = 3;
/// It never jumps to within this many frames before and after the one that plays, which would only stutter.
const NEARBY: [u32; 2] = [18, 8];
/// Nor does it go back to those that it left within this many seconds, which would repeat one step.
const NO_RETURN: f32 = 0.5;
/// A jump must save this much cost, and this fraction of it, at a `continuity` of 1.
const CONTINUITY: [f32; 2] = [0.06, 0.17];
/// A jump from one stand to another is hidden over this multiple of the usual time.
const STANDING_BLEND: f32 = 2.5;
/// A foot fires no second footstep within this many seconds.
const QUICKEST_STEP: f32 = 0.3;

/// The playback state of a `match` motion.
#[derive(Clone, Debug)]
pub(in crate::graph) struct MatchInstance {
    pub(super) def: Arc<Matching>,
    pub(super) plan: Plan,
    pub(super) player: Player,
    pub(super) search: Search,
    /// The bit of the tag that is wanted. It is 0 for frames with no tag, and `None` for any frame.
    pub(super) tag: Option<u64>,
    /// It fires the events that a script gave the take.
    playhead: Playhead,
    since_jump: f32,
    /// Whether the wanted path changed much on the last tick.
    has_new_course: bool,
    /// The frames around the one that it last jumped from.
    left: Option<Stretch>,
    /// The wanted path on the last tick, from the takes' root.
    pub(super) wanted: [RootFrame; 3],
    /// For each foot, whether it was down on the last tick, and the seconds since its last footstep.
    landings: [(bool, f32); 2],
    /// Its weight on the last tick, or 0 if it was to fire no events.
    event_weight: f32,
}

impl MatchInstance {
    /// Starts at the frame that suits the body's path best, whatever its pose.
    pub fn enter(def: &Arc<Matching>, cx: &mut TickContext) -> Self {
        let (scope, mut plan) = (cx.default_scope(), Plan::new());
        let tag = def.wanted_tag(scope, cx.log);
        plan.follow(def.groups(tag), &def.space, cx.inputs, None, f32::INFINITY);
        let path = plan.wanted_path(&def.space, cx.inputs, RootFrame::default());
        let (mut query, mut weights) = (Features::default(), def.weights(scope));
        query.set_path(path);
        weights[Feature::Feet as usize..].fill(0.0);
        let footing = plan.footing(def.database.groups[def.first_group(tag)].has_idle);
        let mut search = Search {
            query,
            weights,
            playing: None,
            limit: f32::INFINITY,
            chosen: None,
            barred: [None, None],
            footing,
            age: 0.0,
        };
        search.run(def, tag);
        let place = Place::of(def, search.chosen.unwrap_or(Choice { frame: 0, is_mirrored: false, cost: 0.0 }));
        let mut playhead = Playhead::enter(def.clip_at(place), cx.log.next_playback_id(), scope);
        playhead.jump_to(place.entry(def).source.take.clip_time(place.time));
        cx.log.matched_takes.insert(playhead.def.name.clone());
        Self {
            def: def.clone(),
            plan,
            player: Player::at(def, place, def.first_group(tag)),
            search,
            tag,
            playhead,
            since_jump: 0.0,
            has_new_course: false,
            left: None,
            wanted: path,
            landings: [0, 1].map(|foot| (place.steps(def, foot).current.is_some(), QUICKEST_STEP)),
            event_weight: 0.0,
        }
    }

    /// Continues `old` in a reloaded motion, in the same take if that is still there.
    pub fn migrate(def: &Arc<Matching>, old: &mut Self, cx: &mut TickContext) -> Self {
        let (name, place) = (&old.playhead.def.name, old.player.place);
        let place = def.takes().position(|other| other == name).map(|entry| Place { entry, ..place });
        let is_same_model = Arc::ptr_eq(&def.walker.model, &old.def.walker.model);
        let Some(place) = place.filter(|place| is_same_model && place.frame() < place.entry(def).source.take.frames())
        else {
            return Self::enter(def, cx);
        };
        let mut new = Self { def: def.clone(), tag: def.wanted_tag(cx.default_scope(), cx.log), ..old.clone() };
        new.playhead = Playhead::migrate(def.clip_at(place), &mut old.playhead, cx);
        new.player.move_to(def, place);
        new.player.group = def.first_group(new.tag);
        cx.log.matched_takes.insert(new.playhead.def.name.clone());
        if !Arc::ptr_eq(&def.database, &old.def.database) {
            new.plan.forget_pace();
            new.left = None;
            new.search = Search { playing: None, chosen: None, barred: [None, None], ..new.search };
        }
        new
    }

    /// Returns the playhead that stands for the take that plays. Its clip holds no poses.
    pub fn playhead(&self) -> &Playhead {
        &self.playhead
    }

    /// Returns the velocity that its strides are warped to, in model space and units a second, and their rate of turn.
    pub fn motion(&self) -> (Vec2, f32) {
        (self.player.body_velocity(&self.plan), self.player.turn_rate(&self.plan))
    }

    /// Writes its pose, before the legs are warped.
    pub fn sample(&self, pose: &mut Pose) {
        self.player.sample(&self.def, &self.plan, 0.0, pose);
    }

    /// Returns the features by which a transition matches its pose, `later` seconds on.
    pub fn pose_features(&self, later: f64) -> PoseFeatures {
        let mut pose = self.def.model().skeleton.rest_pose().clone();
        self.player.sample(&self.def, &self.plan, later as f32, &mut pose);
        PoseFeatures::of(self.def.model(), &pose)
    }

    /// Warps a local pose in which this motion has the given weight, through its layer's bone mask.
    pub fn warp(&self, weight: f32, mask: Option<&BoneMask>, pose: &mut Pose) {
        self.player.warp(&self.def, &self.plan, weight, mask, pose);
    }

    /// Gives `footwork` the timing of each foot.
    pub fn set_footwork(&self, footwork: &mut Footwork) {
        self.player.set_footwork(&self.def, &self.plan, footwork);
    }

    /// Searches if that is due, and jumps if a frame is better enough than the one that plays.
    fn search_when_due(&mut self, cx: &mut TickContext) {
        let (def, place, scope) = (&self.def.clone(), self.player.place, cx.default_scope());
        let tag = def.wanted_tag(scope, cx.log);
        if std::mem::replace(&mut self.tag, tag) != tag {
            self.plan.forget_pace();
            self.player.group = def.first_group(tag);
        }
        let path = self.plan.wanted_path(&def.space, cx.inputs, self.player.offset());
        let change = std::mem::replace(&mut self.wanted, path)[2].sees(path[2]);
        // The plan follows a new course only later in this tick, so the search waits for the next.
        let has_new_course = change.position.length().max(change.yaw.abs()) > NEW_COURSE;
        let is_steered_anew = std::mem::replace(&mut self.has_new_course, has_new_course);
        let entry = place.entry(def);
        let can_play_on = entry.run_at(place.frame()).is_some_and(|(run, tags)| {
            def.is_wanted(*tags, tag)
                && place.frame() + LAST_FRAMES < run.end
                && (entry.source.marks.is_symmetric || !place.is_mirrored)
        });
        let footing = self.plan.footing(def.database.groups[self.player.group].has_idle);
        let can_play_on = can_play_on && footing.suits(def, || place);
        let is_due = self.search.age >= SEARCH_INTERVAL && self.since_jump >= SHORTEST_PLAY;
        let is_airborne = cx.inputs.body.is_airborne == Some(true);
        if can_play_on && (is_airborne || !(is_steered_anew || (is_due && !has_new_course))) {
            return;
        }

        let frame = entry.first + place.frame() as u32;
        let features = def.database.index.features(frame).mirrored_if(place.is_mirrored);
        let (mut query, mut weights) = (features, def.weights(scope));
        weights[Feature::Gesture as usize] *= self.plan.calming();
        query.set_path(path);
        query.set(Feature::Gesture, &[Vec2::ZERO]);
        let playing = can_play_on.then(|| Choice {
            frame,
            is_mirrored: place.is_mirrored,
            cost: features.cost(&query, &weights),
        });
        let continuity = def.settings.continuity.number(scope).max(0.0) as f32;
        let limit = playing.map_or(f32::INFINITY, |playing| {
            (playing.cost - continuity * CONTINUITY[0]) / (1.0 + continuity * CONTINUITY[1])
        });
        let end = entry.first + entry.source.take.frames() as u32;
        let nearby = (frame.saturating_sub(NEARBY[0]).max(entry.first)..end.min(frame + NEARBY[1]), place.is_mirrored);
        let barred = [Some(nearby.clone()), self.left.clone().filter(|_| self.since_jump < NO_RETURN)];
        let mut search = Search { query, weights, playing, limit, chosen: None, barred, footing, age: 0.0 };
        search.run(def, tag);
        if let Some(chosen) = search.chosen {
            let mut to = Place::of(def, chosen);
            to.time += place.time - place.frame() as f32 / Take::RATE;
            let is_down = |place: Place| (0..2).all(|foot| place.steps(def, foot).current.is_some());
            let is_calm = self.plan.stands() && self.plan.body.velocity == Vec2::ZERO && is_down(place) && is_down(to);
            let seconds = def.settings.blend_time.number(scope).clamp(0.01, 2.0) as f32;
            self.player.jump(def, to, self.plan.rate(), seconds * if is_calm { STANDING_BLEND } else { 1.0 });
            self.playhead.cut_to(def.clip_at(to), to.entry(def).source.take.clip_time(to.time), cx);
            cx.log.matched_takes.insert(self.playhead.def.name.clone());
            (self.since_jump, self.left) = (0.0, Some(nearby));
        }
        self.search = search;
    }

    /// Fires a footstep for each foot that has landed. The takes' own times would lose or repeat one at a jump.
    fn fire_footsteps(&mut self, cx: &mut TickContext) {
        for (side, (was_down, since_step)) in Side::BOTH.into_iter().zip(&mut self.landings) {
            let is_down =
                self.plan.size() == 0.0 || self.player.place.steps(&self.def, side as usize).current.is_some();
            if !std::mem::replace(was_down, is_down) && is_down && *since_step >= QUICKEST_STEP {
                *since_step = 0.0;
                if self.event_weight > 0.0 && self.def.takes[self.player.place.entry].finds_footsteps {
                    self.playhead.fire_footstep(side.name().into(), self.event_weight, cx);
                }
            }
        }
    }
}

impl MotionNode for MatchInstance {
    fn can_switch(&self) -> bool {
        true
    }

    fn wants_switch(&self, _: &Inputs) -> bool {
        !self.playhead.ended
    }

    fn may_inertialize(&self, _: &Inputs) -> bool {
        false
    }

    // It hides its own jumps, so that they disturb nothing that it is blended with.
    fn switch(&mut self, cx: &mut TickContext) -> Inertia {
        if !self.playhead.ended {
            self.search_when_due(cx);
            self.fire_footsteps(cx);
        }
        Inertia::NONE
    }

    fn log_decisions(&self, _: &Inputs, _: bool, _: &mut Vec<Decision>) {}

    #[inline(never)]
    fn gather<'a>(&'a mut self, dt: f64, scope: Scope, update: UpdateContext, clock: &mut LayerClock<'a>) {
        if dt == 0.0 {
            return;
        }
        let (def, inputs, seconds) = (&*self.def, scope.inputs, dt as f32);
        self.plan.body.set_rate(update.rate * def.settings.speed.number(scope));
        self.plan.follow(def.groups(self.tag), &def.space, inputs, Some(self.player.coming_speed(def)), seconds);
        let metres = def.space.leg / inputs.units as f32;
        let limits = Limits {
            offset: def
                .settings
                .offset
                .as_ref()
                .map_or(super::OFFSET, |offset| offset.number(scope).max(0.0) as f32 / metres),
            yaw_offset: def.settings.yaw_offset.number(scope).clamp(0.0, 90.0).to_radians() as f32,
            lean: def.settings.lean.number(scope).clamp(0.0, 4.0) as f32,
            metres,
            travel: inputs.body.steering.map_or(0.0, |_| def.settings.travel.number(scope).clamp(0.0, 1.0) as f32),
        };
        let played = self.player.advance(def, &self.plan, &limits, inputs.body.turn_rate as f32, seconds);
        self.search.age += seconds;
        self.since_jump += seconds;
        for (_, since_step) in &mut self.landings {
            *since_step += seconds;
        }
        let is_heard = update.is_active && update.blend_weight >= MIN_EVENT_WEIGHT;
        self.event_weight = if is_heard { update.weight } else { 0.0 };
        // It sets its own rate, so nothing around it may synchronize it or match its speed.
        let update = UpdateContext { sync_group: None, speed_target: None, directional_group: None, ..update };
        clock.add_travel((self.player.travel * update.weight).as_dvec2() * dt);
        clock.add(&mut self.playhead, update, f64::from(played) / dt);
    }

    #[inline(always)]
    fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        visitor(Leaf::Match(self), weight);
    }

    // The search alone says where it plays.
    fn visit_active(&mut self, _: &mut impl FnMut(&mut Playhead)) {}

    fn leader(&self) -> Option<&Playhead> {
        Some(&self.playhead)
    }

    fn leading_machine(&self) -> Option<&MachineInstance> {
        None
    }

    fn is_finished(&self, _: &Inputs) -> bool {
        false
    }

    fn is_window_open(&self, name: &str) -> bool {
        self.playhead.is_window_open(name)
    }

    fn seek(&mut self, _: f64, _: Scope) {}

    fn resync(&mut self, _: Scope) {}

    fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        self.playhead.end(reason, cx);
    }

    fn prefetch(&self) {
        prefetch(self);
    }
}

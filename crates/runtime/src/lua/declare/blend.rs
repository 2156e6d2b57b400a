//! Blend spaces.

use super::Builder;
use super::motion::Nest;
use crate::lua::LuaResult;
use crate::lua::arg::{Arg, Options};
use glam::DVec2;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::graph::{Blend, Motion, Space};

pub(super) const BLEND_KEYS: &[&str] = &["blend", "points", "mode", "sync", "damping", "match_speed"];
const MAX_POINTS: usize = 128;

impl Builder<'_> {
    pub(super) fn blend(&self, options: &Options, nest: &Nest) -> LuaResult<Blend> {
        let (space, axes) = self.axes(options)?;
        let list = options.need("points")?;
        let items = list.list()?;
        if !(1..=MAX_POINTS).contains(&items.len()) {
            return list
                .refuse(format_args!("a blend space needs 1 to {MAX_POINTS} points, and this has {}", items.len()));
        }
        let mut points: Vec<(DVec2, Motion)> = Vec::new();
        for item in &items {
            let (motion, own) = self.motion(item, &["at"], nest)?;
            let at = own.need("at")?;
            let place = if space == Space::Line { DVec2::new(at.amount()?, 0.0) } else { at.pair()?.into() };
            if let Some(other) = points.iter().position(|(other, _)| other.distance(place) < 1e-6) {
                return at.refuse(format_args!("this point lies at the same place as point {}", other + 1));
            }
            points.push((place, motion));
        }
        if space == Space::Line {
            points.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        }
        let (points, motions): (Vec<_>, Vec<_>) = points.into_iter().unzip();
        let pace = options.read("match_speed", |pace| self.pace(pace))?.flatten();
        if pace.is_some() && !motions.iter().any(Motion::has_ground_speed) {
            return options.need("match_speed")?.refuse("match_speed needs a ground speed, and none was measured; give each moving clip one, as in ground_speed = 1.4");
        }
        let damping = options.read("damping", Arg::seconds)?.unwrap_or(0.0);
        Ok(Blend {
            has_machines: motions.iter().any(|motion: &moonrig_core::graph::Motion| !motion.machines().is_empty()),
            space,
            axes,
            points,
            motions,
            sync: options.read("sync", Arg::boolean)?.unwrap_or(true),
            damping,
            pace,
        })
    }

    fn axes(&self, options: &Options) -> LuaResult<(Space, [Formula; 2])> {
        const MODES: &[(&str, Space)] = &[("freeform", Space::Freeform), ("directional", Space::Directional)];
        let (blend, mode) = (options.need("blend")?, options.get("mode")?);
        let axes = blend.one_or_list()?;
        match (&axes[..], mode) {
            ([only], None) => Ok((Space::Line, [self.formula(only, Kind::Number)?, Formula::of(0.0)])),
            ([_], Some(mode)) => mode.refuse("'mode' is for two dimensions, as in blend = { \"x\", \"z\" }"),
            ([x, y], mode) => {
                let space = mode.map_or(Ok(Space::Freeform), |mode| mode.choice("mode", MODES))?;
                Ok((space, [self.formula(x, Kind::Number)?, self.formula(y, Kind::Number)?]))
            }
            _ => blend.refuse("'blend' takes one value or two"),
        }
    }
}

//! Holds a motion against its golden trace, or writes that anew.

use super::{Call, Complaint, Evidence};
use crate::save;
use crate::testkit::golden::{Deviation, Golden, default_joints};
use moonrig_core::error::{Error, bail};
use moonrig_runtime::lua::arg::{Arg, LARGEST};
use moonrig_runtime::lua::options::options;
use moonrig_runtime::lua::sandbox::unmetered;
use moonrig_runtime::lua::{LuaResult, Message};
use std::path::Path;

/// The precision of a golden trace, in metres.
const FINEST: f64 = 1e-4;
const ADVICE: &str = "if the motion is right, run `moonrig test --update`";

options! {
    /// The options of `matches`.
    GOLDEN as "GoldenOptions" {
        /// The joints that are compared.
        joints: Raw("string[]"), or "a humanoid's trunk and limbs, or else the ends of the rig's chains";
        /// How far a joint may be from its position in the golden trace.
        tolerance: Number(FINEST..=LARGEST) in "m" = 1e-3;
    }
}

pub(super) fn matches(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let name = call.arg(1, "the golden trace's path");
    let (path, model) = (call.context.resolve(call.lua, None, &name.text()?), seen.character.model());
    // So that `--update` can write nothing else.
    if path.extension().is_none_or(|extension| extension != "golden") {
        return name.must_be("a name that ends in .golden");
    }
    let options = call.arg(2, "the options").options(GOLDEN.table)?;
    let tolerance = options.value(GOLDEN.tolerance)?;
    let joints = options.read(GOLDEN.joints, |list| named_joints(list, seen))?.unwrap_or_else(|| default_joints(model));
    if seen.watch.joint_samples.is_cut_short {
        bail!("this is too much motion for a golden trace; watch a shorter time");
    }
    let updates =
        crate::testkit::script::SharedTests::of(call.lua).is_some_and(|tests| tests.0.borrow().updates_goldens);
    unmetered(call.lua, || {
        let actual = seen.watch.joint_samples.golden(model, &joints, seen.rate);
        let complaint = match call.context.read_file(&path) {
            Ok(bytes) => {
                compare(&actual, Golden::read(&bytes, &path).map_err(Error::flattened)?, tolerance, &path, seen)
            }
            Err(error) if path.exists() => bail!("{}: {error}", path.display()),
            Err(_) => Some((format!("there is no golden trace {}; {ADVICE} to write it", path.display()), seen.tick)),
        };
        if complaint.is_none() || !updates {
            return Ok(complaint);
        }
        save::replace(&path, actual.text().as_bytes()).map_err(Error::flattened)?;
        call.context.tell(Message::Print(format!("wrote {}", path.display())));
        Ok(None)
    })
}

fn named_joints(list: &Arg, seen: &Evidence) -> LuaResult<Vec<usize>> {
    let joint = |name: &Arg| name.joint_in(seen.character.model());
    let mut joints = list.list()?.iter().map(joint).collect::<LuaResult<Vec<_>>>()?;
    joints.sort_unstable();
    joints.dedup();
    if joints.is_empty() { list.refuse("'joints' must name at least one") } else { Ok(joints) }
}

fn compare(
    actual: &Golden,
    golden: moonrig_core::error::Result<Golden>,
    tolerance: f64,
    path: &Path,
    seen: &Evidence,
) -> Complaint {
    let tolerance = moonrig_core::math::rounded(tolerance * 1e3);
    let (fault, tick) = match golden.and_then(|golden| actual.furthest_from(&golden)) {
        Err(error) => (error.to_string(), seen.tick),
        Ok(stray) => {
            let Deviation { joint, ticks, millimetres } = stray.filter(|stray| stray.millimetres > tolerance)?;
            let tick = seen.watch.start + ticks;
            (format!("'{joint}' was {millimetres:.1} mm away at {}", seen.seconds(tick)), tick)
        }
    };
    Some((format!("expected a match with {} within {tolerance} mm, but {fault}; {ADVICE}", path.display()), tick))
}

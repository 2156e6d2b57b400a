//! Leg twist, knee pops and deviation from the authored pose, held against limits.

use super::{Call, Complaint, Evidence};
use crate::analysis::{Deviation, MotionArtifact};
use moonrig_runtime::lua::LuaResult;
use moonrig_runtime::lua::arg::NON_NEGATIVE;

pub(super) fn twists_under(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let limit = call.arg(1, "the limit in degrees").within(NON_NEGATIVE)?;
    seen.need_feet("twist")?;
    let worst = seen.watch.tracker.metrics.harm.twist.0.as_ref();
    Ok(worst.filter(|worst| worst.size > limit).map(|MotionArtifact { joint, tick, size, .. }| {
        let found = format!("'{joint}' was turned {size:.1} degrees from its authored pose at {}", seen.seconds(*tick));
        (format!("expected the legs to twist under {limit} degrees, but {found}"), *tick)
    }))
}

pub(super) fn knees_pop_at_most(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    let limit = call.arg(1, "the number of pops").whole(NON_NEGATIVE)?;
    seen.need_feet("knee")?;
    let harm = &seen.watch.tracker.metrics.harm;
    let count = harm.knee_pop_count();
    if count as u64 <= limit {
        return Ok(None);
    }
    let worst = harm.knee_pops.iter().max_by(|a, b| a.size.total_cmp(&b.size));
    Ok(worst.map(|MotionArtifact { joint, tick, size, .. }| {
        let wanted = if limit == 0 { "no knee pops".into() } else { format!("at most {limit} knee pops") };
        let worst = format!("'{joint}', whose rate changed by {size:.0} degrees a second at {}", seen.seconds(*tick));
        (format!("expected {wanted}, but found {count}; the worst was {worst}"), *tick)
    }))
}

pub(super) fn feet_deviate_under(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    seen.need_feet("foot")?;
    judge_deviation(call, seen, &seen.watch.tracker.metrics.harm.feet, "the feet")
}

pub(super) fn deviates_under(call: &Call, seen: &Evidence) -> LuaResult<Complaint> {
    judge_deviation(call, seen, &seen.watch.tracker.metrics.harm.body, "the joints")
}

fn judge_deviation(call: &Call, seen: &Evidence, deviation: &Deviation, subject: &str) -> LuaResult<Complaint> {
    let limit = call.arg(1, "the limit in metres").within(NON_NEGATIVE)?;
    let mean_limit =
        call.arg(2, "the mean's limit in metres").given().map(|arg| arg.within(NON_NEGATIVE)).transpose()?;
    let Some(MotionArtifact { joint, tick, size, .. }) = &deviation.worst.0 else { return Ok(None) };
    let worst = format!("'{joint}' was {size:.4} m away at {}", seen.seconds(*tick));
    let mean = deviation.mean();
    let words = match mean_limit {
        _ if *size > limit => format!("expected {subject} within {limit} m of the authored pose, but {worst}"),
        Some(limit) if mean > limit => {
            format!("expected {subject} within a mean {limit} m of the authored pose, but it was {mean:.4} m; {worst}")
        }
        _ => return Ok(None),
    };
    Ok(Some((words, *tick)))
}

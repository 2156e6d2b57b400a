//! The import report's warnings: what is likely to surprise, each with what to do about it.

use super::rig::listed;
use super::{ASKEW, ClipReport, Report, SEAMS};
use moonrig_core::rig::{Model, Role};
use moonrig_runtime::import::pictures::pixels;
use rayon::prelude::*;

pub(super) fn warnings(report: &Report, model: &Model) -> Vec<String> {
    let mut warnings = Vec::new();
    if report.has_odd_size() {
        warnings.push(format!(
            "it is {:.3} units tall, so it may not be in metres; as a character, give it height = 1.8 or a scale",
            report.size[1]
        ));
    }
    if let Some(why) = model.body().err()
        && model.humanoid.roles().count() > 2
    {
        warnings.push(format!(
            "clips can't be retargeted to it or from it, as {why}; if it is a humanoid, name the roles with \
             humanoid = {{ role = \"joint\" }}"
        ));
    }
    if model.is_skin_elsewhere() {
        warnings.push(
            "its skin hangs from joints outside the humanoid that was found, so it will not follow a borrowed \
             clip; export one armature, or name the roles with humanoid = { role = \"joint\" }"
                .into(),
        );
    }
    let damage = |(index, image)| Some(format!("image {index} is damaged, and is left out: {}", pixels(image).err()?));
    warnings.par_extend(model.images.par_iter().enumerate().filter_map(damage));
    warnings.extend(mesh_warnings(model));
    let mut about = |is_so: &dyn Fn(&ClipReport) -> bool, advice: &str| {
        let names: Vec<String> = report.clips.iter().filter(|clip| is_so(clip)).map(|clip| clip.name.clone()).collect();
        if !names.is_empty() {
            warnings.push(format!("{}: {advice}", listed(&names)));
        }
    };
    let jumps = |clip: &ClipReport| {
        let seam = clip.loop_seam / report.size[1];
        clip.ground_speed > 0.0 && (SEAMS.contains(&seam) || (clip.is_cycle && seam >= SEAMS.end))
    };
    about(&|clip| clip.channels == 0, "no keys; it is skipped when the file is used for its clips");
    about(
        &|clip| clip.lead_in > 0.0,
        "a lead-in before the first key, which plays as a pause; give the clip trim = true",
    );
    about(
        &|clip| report.travels(clip),
        "root travel; give the character root_motion = true, or the clip in_place = true",
    );
    about(
        &|clip| jumps(clip) && clip.has_strides(),
        "the last pose is not the first, so a loop would jump; close it with cycle = true, or give it loop = false",
    );
    about(
        &|clip| jumps(clip) && !clip.has_strides(),
        "the last pose is not the first, so a loop would jump; close it with cycle = { from, to }, or give it \
         loop = false",
    );
    about(
        &|clip| clip.is_named_as_gait() && clip.channels > 0 && clip.ground_speed == 0.0,
        "named like a gait, but no ground speed was measured; give the clip ground_speed and contacts",
    );
    about(
        &|clip| clip.is_named_as_gait() && !clip.stepless_feet.is_empty(),
        "a foot never lands, so it has no footsteps; give the clip contacts",
    );
    about(
        &|clip| report.climbs(clip),
        "it ends in its first pose at another height, so a loop would drop back; give it vertical_root_motion = true",
    );
    about(
        &|clip| model.source.is_capture && clip.heading.abs() > ASKEW,
        &format!(
            "it starts facing away from +Z; as a clip from another file, give it yaw = {}",
            report.clips.first().map_or(0.0, |clip| 0.0 - clip.heading)
        ),
    );
    warnings
}

fn mesh_warnings(model: &Model) -> impl Iterator<Item = String> {
    let names = |parts: Vec<usize>| -> Vec<String> {
        parts.into_iter().map(|part| model.skeleton.joints()[model.parts[part].joint].name.clone()).collect()
    };
    let hips = if model.body().is_ok() { model.humanoid.joint(Role::HIPS) } else { None };
    let is_loose = |part: &usize| {
        let part = &model.parts[*part];
        part.skin.is_none() && hips.is_some_and(|hips| model.skeleton.ancestry(part.joint).all(|above| above != hips))
    };
    let found = [
        (names(model.hidden_parts.clone()), "the file hides the mesh; hero:show shows it"),
        (
            names(model.far_parts()),
            "the mesh lies far from its skeleton, so it will swing wide; apply its transforms and export it again",
        ),
        (
            names((0..model.parts.len()).filter(is_loose).collect()),
            "the mesh has no skin and hangs outside the body, so it will not follow a borrowed clip; hide it, or \
             hang it from a joint with humanoid = { parents = { mesh = \"joint\" } }",
        ),
    ];
    found
        .into_iter()
        .filter(|(names, _)| !names.is_empty())
        .map(|(names, advice)| format!("{}: {advice}", listed(&names)))
}

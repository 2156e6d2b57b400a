//! Formats the import report as text for the terminal.

use super::{ClipReport, CycleReport, Report};
use std::fmt::{Display, Formatter, Result};

/// Past this, a deep tree is indented no further.
const DEEPEST: usize = 24;
const LINE: usize = 110;
const LISTED_CONTACTS: usize = 4;

/// Escapes control characters, so that a name from a file can't control the terminal.
fn plain(name: &str) -> String {
    name.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}

fn bytes(count: usize) -> String {
    if count < 1_000_000 { format!("{:.0} kB", count as f64 / 1e3) } else { format!("{:.1} MB", count as f64 / 1e6) }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        summary(self, f)?;
        joint_tree(self, f)?;
        meshes_and_morphs(self, f)?;
        if !self.face.is_empty() {
            writeln!(f, "\nWhat a face will use")?;
            self.face.iter().try_for_each(|face_use| writeln!(f, "  {}", plain(&face_use.line())))?;
        }
        clip_table(self, f)?;
        for clip in self.clips.iter().filter(|clip| !clip.cycles.is_empty()) {
            cycle_table(self, clip, f)?;
        }
        writeln!(f, "\nWarnings ({})", self.warnings.len())?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "  - {}", plain(warning)))
    }
}

fn length_unit(report: &Report) -> &str {
    if report.unit.is_some() { "m" } else { "units" }
}

fn summary(report: &Report, f: &mut Formatter<'_>) -> Result {
    let [width, height, depth] = report.size;
    let memory = &report.memory;
    writeln!(f, "{}: {}", plain(&report.file), report.source_format)?;
    writeln!(f, "  Size      {width:.2} wide, {height:.2} tall, {depth:.2} deep ({})", length_unit(report))?;
    match report.unit {
        Some(1.0) => writeln!(f, "  Units     metres")?,
        Some(unit) => writeln!(f, "  Units     {unit} m in the file, converted to metres")?,
        None => writeln!(f, "  Units     not stated, and left as they are")?,
    }
    match report.facing {
        None => writeln!(f, "  Rig       not a humanoid; left facing as stored")?,
        Some(0.0) => writeln!(f, "  Rig       humanoid, facing +Z")?,
        Some(degrees) => writeln!(f, "  Rig       humanoid, facing {degrees}° from +Z toward +X; turned to face +Z")?,
    }
    for (index, guess) in report.rig.guesses.iter().enumerate() {
        writeln!(f, "  {:<9} {}", if index == 0 { "Guessed" } else { "" }, plain(guess))?;
    }
    if !report.rig.guesses.is_empty() {
        writeln!(f, "            correct a guess by the key in brackets, as in humanoid = {{ up = \"y\" }}")?;
    }
    if report.springs > 0 {
        writeln!(f, "  Springs   {} chains, {} colliders", report.springs, report.colliders)?;
    }
    if !report.expressions.is_empty() {
        writeln!(f, "  Face      {}", plain(&report.expressions.join(", ")))?;
    }
    let [skeletal, morph, mesh, texture] = [memory.skeletal, memory.morph, memory.mesh, memory.texture].map(bytes);
    writeln!(f, "  Memory    skeletal {skeletal}, morph {morph}, mesh {mesh}, texture {texture}")
}

fn joint_tree(report: &Report, f: &mut Formatter<'_>) -> Result {
    writeln!(f, "\nJoints ({}), with their roles", report.joints.len())?;
    for joint in &report.joints {
        let name = format!("{}{}", " ".repeat(joint.depth.min(DEEPEST)), plain(&joint.name));
        writeln!(f, "  {}", format!("{name:<48} {}", joint.role.unwrap_or("")).trim_end())?;
    }
    Ok(())
}

fn meshes_and_morphs(report: &Report, f: &mut Formatter<'_>) -> Result {
    writeln!(f, "\nMeshes ({})", report.meshes.len())?;
    for mesh in &report.meshes {
        let skin = if mesh.weights == 0 { "rigid".into() } else { format!("up to {} weights", mesh.weights) };
        writeln!(
            f,
            "  {:<32} {:>7} vertices {:>7} triangles  {skin}",
            plain(&mesh.name),
            mesh.vertices,
            mesh.triangles
        )?;
    }
    write!(f, "\nMorphs ({})", report.morphs.len())?;
    let mut used = LINE;
    for name in report.morphs.iter().map(|name| plain(name)) {
        if used + name.len() > LINE {
            used = 0;
            writeln!(f)?;
        }
        used += name.len() + 2;
        write!(f, "  {name}")?;
    }
    writeln!(f)
}

fn clip_table(report: &Report, f: &mut Formatter<'_>) -> Result {
    let unit = length_unit(report);
    writeln!(f, "\nClips ({}), in seconds and {unit}", report.clips.len())?;
    let width = report.clips.iter().map(|clip| clip.name.chars().count()).max().unwrap_or(0).clamp(4, 48);
    if !report.clips.is_empty() {
        writeln!(f, "  {:<width$}  length    fps  lead-in  loop seam  ground speed  contacts", "name")?;
    }
    for clip in &report.clips {
        let ClipReport { duration, fps, lead_in, loop_seam, ground_speed, .. } = clip;
        let numbers = format!("{duration:7.3} {fps:6.0} {lead_in:8.3} {loop_seam:10.3} {ground_speed:13.2}");
        writeln!(f, "{}", format!("  {:<width$} {numbers}  {}", plain(&clip.name), contacts(clip)).trim_end())?;
    }
    Ok(())
}

fn cycle_table(report: &Report, clip: &ClipReport, f: &mut Formatter<'_>) -> Result {
    writeln!(f, "\nCycles of '{}' ({}), in seconds and {}", plain(&clip.name), clip.cycles.len(), length_unit(report))?;
    writeln!(f, "  number  kind           from       to    speed  direction     seam")?;
    for CycleReport { number, kind, from, to, speed, direction, seam } in &clip.cycles {
        writeln!(f, "  {number:>6}  {kind:<10} {from:8.3} {to:8.3} {speed:8.2} {direction:9}° {seam:8.3}")?;
    }
    let name = if report.clips.len() > 1 { format!(", name = {:?}", clip.name) } else { String::new() };
    let (kind, file) = (clip.cycles[0].kind, &report.file);
    writeln!(f, "  To loop one, write clips = {{ {kind} = {{ file = {file:?}{name}, cycle = 1 }} }}")
}

fn contacts(clip: &ClipReport) -> String {
    let listed = clip.contacts.iter().take(LISTED_CONTACTS);
    let mut spans: Vec<String> = listed.map(|c| format!("{} {:.2}-{:.2}", plain(&c.foot), c.from, c.to)).collect();
    spans.extend(clip.contacts.len().checked_sub(LISTED_CONTACTS + 1).map(|more| format!("{} more", more + 1)));
    spans.join(", ")
}

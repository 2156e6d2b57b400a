//! `moonrig lipsync` on a folder or a sheet. One bad line does not stop the others.

use super::{Args, LineResult};
use crate::dialogue::{LineFiles, LineLength, is_sheet, length_table, lines_in, lines_of_sheet};
use crate::save::{Output, Saver};
use crate::terminal::{print, progress, say};
use moonrig_core::error::{Result, bail};
use moonrig_core::speech::Recognition;
use rayon::prelude::*;
use std::path::Path;

pub fn run(args: &Args, folder: &Path) -> Result<()> {
    let lines = if is_sheet(&args.audio) {
        lines_of_sheet(&args.audio, args.language.code.as_ref())?
    } else {
        lines_in(&args.audio, args.text.as_deref())?
    };
    let saver = Saver::new(lines.values().flat_map(LineFiles::paths));
    let format = args.format();
    let output = |name: &str| Output::chosen(folder.join(format!("{name}.{}", format.extension())));
    let refusal = |(name, sources): (&String, &LineFiles)| args.check(&saver, &output(name), sources).err();
    if let Some(error) = lines.par_iter().find_map_first(refusal) {
        return Err(error);
    }
    let bar = progress(lines.len() as u64, "lines");
    let one = |(name, sources): (&String, &LineFiles)| {
        let written = args.process(sources).and_then(|result| {
            saver.write(&[(output(name), result.contents.into_bytes())])?;
            Ok(LineResult { contents: String::new(), ..result })
        });
        bar.inc(1);
        written
    };
    let outcomes: Vec<Result<LineResult>> = lines.par_iter().map(one).collect();
    bar.finish_and_clear();
    let mut lengths = Vec::new();
    for ((name, sources), outcome) in lines.iter().zip(outcomes) {
        match outcome {
            Ok(LineResult { planned, actual, misfits, warnings, .. }) => {
                warnings.iter().for_each(say);
                if misfits {
                    say(format_args!("warning: {name}: {}", Recognition::MISMATCH_WARNING));
                } else if args.text.is_some() && sources.text.is_none() {
                    say(format_args!("warning: {name}: there is no {name}.txt, so the mouth follows the sound alone"));
                }
                lengths.push(LineLength { line: name.clone(), planned, actual });
            }
            Err(error) => say(format_args!("error: {error}")),
        }
    }
    print(&length_table(&lengths))?;
    if lengths.len() < lines.len() {
        bail!("{} of {} lines failed", lines.len() - lengths.len(), lines.len());
    }
    Ok(())
}

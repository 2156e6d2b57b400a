//! Reads the phones of a Praat TextGrid, in its long or its short text format, as forced aligners write it.
//!
//! Praat takes only the numbers and the quoted strings of such a file, and passes over all else.

use super::read::{sort_and_check, timed_cue};
use crate::import::text;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use moonrig_core::speech::{Cue, Phone, Segment, Viseme};

pub const HEADING: &str = "File type = \"ooTextFile";
/// What aligners call a pause, a noise or an unknown word.
const PAUSES: [&str; 8] = ["", "sil", "sp", "spn", "pau", "<p:>", "<unk>", "_"];
/// Words in the name of the tier that has the phones.
const PHONE_TIERS: [&str; 3] = ["phon", "mau", "segment"];

/// A start and an end in seconds, with a label and its line.
type Interval = (f64, f64, String, u32);

pub fn read(text: &str, location: impl Fn(u32) -> SourceLocation) -> Result<Vec<Cue>> {
    let text = text::lines(text).collect::<Vec<_>>().join("\n");
    let mut values = Values { rest: &text, line: 1 };
    let mut tiers = values.interval_tiers().map_err(|error| error.at(&location(values.line)))?;
    let has_phones = |name: &str| PHONE_TIERS.iter().any(|word| name.to_lowercase().contains(word));
    let Some(index) = tiers.iter().position(|(name, _)| has_phones(name)) else {
        let names: Vec<String> = tiers.iter().map(|(name, _)| text::shortened(name, 40)).collect();
        bail!("no tier is named 'phones'; its tiers of intervals are '{}'", names.join("', '"));
    };
    let (_, mut intervals) = tiers.swap_remove(index);
    let end = intervals.iter().map(|interval| interval.1).fold(0.0, f64::max);
    intervals.retain(|(.., label, _)| !PAUSES.contains(&label.to_lowercase().as_str()));
    let english = |label: &str| Phone::named(&label.to_uppercase());
    // Single small letters are IPA too, so it takes a longer name or a capital to show ARPAbet.
    let is_arpabet = intervals.iter().all(|(.., label, _)| english(label).is_some())
        && intervals.iter().any(|(.., label, _)| label.len() > 1 || label.contains(char::is_uppercase));
    let mut cues = Vec::new();
    for (start, end, label, line) in intervals {
        timed_cue(start, end, Viseme::Sil).map_err(|error| error.at(&location(line)))?;
        let segments = Segment::all_in(&label);
        if let Some(phone) = english(&label).filter(|_| is_arpabet) {
            cues.push((Cue::of_phone(start, end, phone), location(line)));
            continue;
        } else if label.contains(|letter: char| letter.is_ascii_uppercase() || "@{".contains(letter)) {
            let cause =
                format!("the phones must all be IPA or all ARPAbet, and '{}' is not IPA", text::shortened(&label, 40));
            return Err(Error::new(cause).at(&location(line)));
        }
        let time = |index: usize| start + (end - start) * index as f64 / segments.len() as f64;
        cues.extend(
            segments.iter().enumerate().map(|(at, segment)| (segment.cue(time(at), time(at + 1)), location(line))),
        );
    }
    let mut cues = sort_and_check(cues)?;
    cues.push(timed_cue(cues.last().map_or(0.0, |last| last.end.min(end)), end, Viseme::Sil)?);
    Ok(cues)
}

/// The numbers and strings that are left of a file.
struct Values<'a> {
    rest: &'a str,
    line: u32,
}

impl Values<'_> {
    fn interval_tiers(&mut self) -> Result<Vec<(String, Vec<Interval>)>> {
        if [self.text()?, self.text()?][1] != "TextGrid" {
            bail!("this Praat file is not a TextGrid");
        }
        let mut tiers = Vec::new();
        for _ in 0..self.count_after_span()? {
            let (is_of_points, name) = (self.text()? == "TextTier", self.text()?);
            let mut intervals = Vec::new();
            for _ in 0..self.count_after_span()? {
                let start = self.number()?;
                let end = if is_of_points { start } else { self.number()? };
                intervals.push((start, end, self.text()?.trim().to_owned(), self.line));
            }
            tiers.extend((!is_of_points).then_some((name, intervals)));
        }
        Ok(tiers)
    }

    /// Passes over a start and an end, and reads how many things follow.
    fn count_after_span(&mut self) -> Result<usize> {
        Ok([self.number()?, self.number()?, self.number()?][2] as usize)
    }

    fn advance(&mut self, bytes: usize) {
        self.line += self.rest[..bytes].matches('\n').count() as u32;
        self.rest = &self.rest[bytes..];
    }

    /// Goes on to the next value, and returns it if it is a number.
    fn seek(&mut self) -> Result<Option<f64>> {
        loop {
            self.advance(self.rest.len() - self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == '=').len());
            if self.rest.is_empty() {
                bail!("the file ends too early");
            } else if self.rest.starts_with('"') {
                return Ok(None);
            }
            let is_comment = self.rest.starts_with('!');
            let is_end = |letter: char| letter == '\n' || (!is_comment && (letter.is_whitespace() || letter == '='));
            let length = self.rest.find(is_end).unwrap_or(self.rest.len());
            let number = self.rest[..length].replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite());
            self.advance(length);
            if number.is_some() {
                return Ok(number);
            }
        }
    }

    fn number(&mut self) -> Result<f64> {
        self.seek()?.ok_or_else(|| Error::new("expected a number, not text in quotes"))
    }

    /// Reads a string, in which two quotes stand for one.
    fn text(&mut self) -> Result<String> {
        if self.seek()?.is_some() {
            bail!("expected text in quotes, not a number");
        }
        let mut parts = Vec::new();
        while let Some(inside) = self.rest.strip_prefix('"') {
            let Some(length) = inside.find('"') else { bail!("a quote is never closed") };
            parts.push(&inside[..length]);
            self.advance(length + 2);
        }
        Ok(parts.join("\""))
    }
}

#[cfg(test)]
mod tests {
    use crate::import::cues::read;

    fn visemes(grid: &str) -> Result<String, String> {
        let cues = read(grid.as_bytes(), "a.TextGrid".as_ref(), 24.0).map_err(|error| error.to_string())?;
        Ok(cues.list().iter().map(|cue| format!("{} {}", cue.viseme.name(), cue.end)).collect::<Vec<_>>().join(", "))
    }

    fn short(tier: &str, [first, second]: [&str; 2]) -> String {
        format!(
            "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n0\n1\n<exists>\n2\n\"TextTier\"\n\"bell\"\n0\n1\n1\n0.5\n\
             \"say \"\"hi\"\"\"\n\"IntervalTier\"\n\"{tier}\"\n0\n1\n3\n0\n0.25\n\"{first}\"\n0.25\n0.5\n\"{second}\"\n0.5\n1\n\"\"\n"
        )
    }

    #[test]
    fn phones_are_read_in_ipa_or_arpabet_from_either_format() {
        let long = "File type = \"ooTextFile\"\r\nObject class = \"TextGrid\"\r\nxmin = 0 \r\nxmax = 1 \r\ntiers? <exists> \r\n\
            size = 1 ! 2 were planned\r\nitem []: \r\n item [1]:\r\n class = \"IntervalTier\" \r\n name = \"ada - phones\" \r\n\
            xmin = 0 \r\n xmax = 1 \r\n intervals: size = 2 \r\n intervals [1]:\r\n xmin = 0 \r\n xmax = 0.5 \r\n text = \"sil\" \r\n\
            intervals [2]:\r\n xmin = 0.5 \r\n xmax = 1 \r\n text = \"aʊ\" \r\n";
        assert_eq!(visemes(long).unwrap(), "sil 0.5, aa 0.75, ou 1");
        assert_eq!(visemes(&short("phones", ["t", "y"])).unwrap(), "DD 0.25, ou 0.5, sil 1");
        assert_eq!(visemes(&short("phones", ["Y", "AA1"])).unwrap(), "ih 0.25, aa 0.5, sil 1");
    }

    #[test]
    fn a_fault_is_named() {
        assert!(visemes(&short("words", ["a", "b"])).unwrap_err().contains("its tiers of intervals are 'words'"));
        assert!(visemes(&short("MAU", ["a", "@"])).unwrap_err().starts_with("a.TextGrid:25: the phones must"));
        let whole = short("phones", ["a", "b"]);
        assert!((0..whole.len() - 1).all(|length| visemes(&whole[..length]).is_err()));
    }
}

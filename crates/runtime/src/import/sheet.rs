//! Reads a line sheet: a CSV or TSV with a row for each line of dialogue, and a column for each language.

use super::{sound, text};
use crate::assets::{Files, folded, language_code, primary_language, written_form};
use indexmap::IndexMap;
use moonrig_core::error::{Error, Result, SourceLocation, bail};
use moonrig_core::scene::LineSource;
use moonrig_core::speech::Mood;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What spreadsheets put between cells. Where the decimal sign is a comma, a CSV has semicolons.
const DELIMITERS: [u8; 3] = *b",;\t";
const ID: &str = "id";
/// The most rows above the one that names the columns, such as a title or Excel's `sep=;`.
const MAX_TITLE_ROWS: usize = 20;
/// The most bad rows that are named.
const MAX_FAULTS: usize = 20;
/// The most question marks that a writer puts in a line with no words.
const MOST_QUESTION_MARKS: usize = 3;

/// A sheet's lines in one language.
pub struct Sheet {
    /// The good rows by their ids, in order.
    pub rows: IndexMap<String, Row>,
    /// What is wrong with the others, each with its file and line.
    pub faults: Vec<Error>,
}

/// One line of a sheet.
#[derive(Clone)]
pub struct Row {
    /// Its words, language and emotion, and the recording that it has or awaits.
    pub source: Arc<LineSource>,
    /// Who says it, as the sheet writes that. It may be empty.
    pub speaker: String,
    /// Where the row starts.
    pub location: SourceLocation,
}

impl Row {
    /// Finds its speaker among the names of some characters, in any letter case.
    pub fn speaker_among<'a>(&self, names: impl Iterator<Item = &'a Arc<str>> + Clone) -> Result<Arc<str>> {
        let exact = names.clone().find(|name| ***name == self.speaker);
        let found = exact.or_else(|| names.clone().find(|name| name.to_lowercase() == self.speaker.to_lowercase()));
        let fault = || match &*self.speaker {
            "" => Error::new("this line has no speaker; name one, or say it with hero:say(sheet:line(id))"),
            speaker => Error::unknown("speaker", speaker, names.clone()),
        };
        found.cloned().ok_or_else(|| fault().at(&self.location))
    }

    /// Lists the paths that its recording could have.
    pub fn possible_recordings(&self) -> impl Iterator<Item = PathBuf> {
        self.source
            .audio
            .iter()
            .flat_map(|path| sound::EXTENSIONS.iter().map(|extension| path.with_extension(extension)))
    }
}

/// The cells of a row with their spaces, and the line that it starts on.
type Record = (u32, Vec<String>);

/// Reads a sheet. `language` is a checked code. Its recordings are looked for in `files`.
pub fn read(bytes: &[u8], path: &Path, language: Option<&Arc<str>>, files: &Files) -> Result<Sheet> {
    let (text, doubted) = decode(bytes, language);
    let location = |line| SourceLocation { file: path.display().to_string(), line: Some(line) };
    let Some(((header_line, header), records, delimiter)) = table(&text) else {
        return Err(Error::new("a row at the top must name the columns, as in 'id,speaker,text'").at(&location(1)));
    };
    let columns = Columns::of(&header, language).map_err(|error| error.at(&location(header_line)))?;
    let can_spill = delimiter == b',' && !header.iter().any(|name| name.starts_with(' '));
    let mut recordings =
        Recordings { files, beside: path.parent().unwrap_or(Path::new("")), by_folder: HashMap::new() };
    let mut sheet = Sheet { rows: IndexMap::new(), faults: Vec::new() };
    sheet.faults.extend(doubted.map(|code_page| {
        let cause = format!(
            "it is read as {code_page}, which may be wrong, since its languages belong to several code pages; save it as CSV UTF-8"
        );
        Error::new(cause).in_file(path.display())
    }));
    let mut lines_by_id = HashMap::new();
    let mut records = records.peekable();
    while let Some((line, cells)) = records.next() {
        let is_last = records.peek().is_none();
        let mut add = || {
            // Such a cell runs on to the end of the file.
            if is_last
                && text.lines().skip(line as usize - 1).map(|line| line.matches('"').count()).sum::<usize>() % 2 == 1
                && cells.last().is_some_and(|cell| cell.contains('\n'))
            {
                bail!("a quote in it is never closed, and takes in all the rows below");
            }
            let id = columns.cell(&cells, ID);
            if id.is_empty()
                || id.starts_with('.')
                || id.contains(|c: char| c.is_control() || "/\\:*?\"<>|".contains(c))
            {
                bail!("the id '{}' can't be a recording's name", text::shortened(id, 40));
            } else if let Some(first) = lines_by_id.get(&folded(id)) {
                bail!("line {first} has the id '{id}' already");
            }
            let (source, column) = columns.line(&cells)?;
            if let Some(spilt) = columns.spilt_cell(&cells).filter(|_| can_spill) {
                let spilt = text::shortened(spilt, 40);
                let cause = format!(
                    "'{spilt}' is a cell of its own; if its comma is part of the text, put that text in quotes"
                );
                sheet.faults.push(Error::new(cause).at(&location(line)));
            }
            if source.language.is_some() && source.text.as_deref().is_some_and(has_lost_its_letters) {
                let cause =
                    format!("'{id}' has question marks for letters; save the sheet from its original as CSV UTF-8");
                sheet.faults.push(Error::new(cause).at(&location(line)));
            }
            if column != columns.spoken {
                let cause = format!("'{id}' has nothing in the column '{}', so its 'text' is said", columns.spoken);
                sheet.faults.push(Error::new(cause).at(&location(line)));
            }
            let source = Arc::new(LineSource { audio: Some(recordings.of(id, column)), ..source });
            let speaker = columns.cell(&cells, "speaker").into();
            sheet.rows.insert(id.into(), Row { source, speaker, location: location(line) });
            lines_by_id.insert(folded(id), line);
            Ok(())
        };
        if let Err(error) = add() {
            let error: Error = error;
            sheet.faults.push(Error::new(format!("{}, so the row is left out", error.message())).at(&location(line)));
        }
    }
    if let Some(more) = sheet.faults.len().checked_sub(MAX_FAULTS).filter(|more| *more > 1) {
        sheet.faults.truncate(MAX_FAULTS);
        sheet.faults.push(Error::new(format!("{more} more rows have faults")).in_file(path.display()));
    }
    Ok(sheet)
}

/// Decodes a sheet by the languages of its columns, or with none by `language`, as [`text::decode_in`] does. Its lines
/// then end in a line feed.
pub(crate) fn decode(bytes: &[u8], language: Option<&Arc<str>>) -> (String, Option<&'static str>) {
    let decoded = |languages: &[&str]| {
        let (text, doubted) = text::decode_in(bytes, languages);
        (text::lines(&text).collect::<Vec<_>>().join("\n"), doubted)
    };
    // The codes are ASCII, and so read alike in every code page.
    let header = table(&decoded(&[]).0).map(|((_, header), ..)| header).unwrap_or_default();
    let codes: Vec<Arc<str>> = header.iter().filter_map(|name| translation_code(name.trim())).collect();
    let languages = codes.iter().chain(language.filter(|_| codes.is_empty()));
    decoded(&languages.map(|code| &**code).collect::<Vec<_>>())
}

/// Finds the row that names the columns. Returns it with the rows below, and the delimiter.
fn table(text: &str) -> Option<(Record, impl Iterator<Item = Record>, u8)> {
    let is_header =
        |(_, cells): &Record| cells.iter().any(|cell| cell.trim().eq_ignore_ascii_case(ID)) && cells.len() > 1;
    DELIMITERS.into_iter().find_map(|delimiter| {
        let mut records = records(text, delimiter);
        let header = records.by_ref().take(MAX_TITLE_ROWS + 1).find(is_header);
        header.map(|header| (header, records, delimiter))
    })
}

/// The language that a column's name may stand for.
fn column_code(name: &str) -> Option<Arc<str>> {
    language_code(name).ok().filter(|_| !name.eq_ignore_ascii_case(ID))
}

/// The language of a column whose name is plainly a code. Three letters are as likely to be a word, such as `sfx`.
fn translation_code(name: &str) -> Option<Arc<str>> {
    column_code(name).filter(|code| primary_language(code).len() == 2)
}

/// Whether words were saved in a code page that lacks their letters, which leaves a question mark for each.
fn has_lost_its_letters(words: &str) -> bool {
    let is_within_word = words.split('?').skip(1).any(|after| after.starts_with(char::is_lowercase));
    is_within_word || (words.matches('?').count() > MOST_QUESTION_MARKS && !words.contains(char::is_alphabetic))
}

/// Splits text whose lines end in a line feed into rows. Those with nothing in them are left out.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = Record> {
    let reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let records = reader.into_records().flatten().map(|record| {
        // The position is that of any empty lines before the row.
        let (line, byte) = record.position().map_or((1, 0), |position| (position.line(), position.byte() as usize));
        let empty = text.as_bytes()[byte..].iter().take_while(|byte| **byte == b'\n').count();
        (line as u32 + empty as u32, record.iter().map(str::to_owned).collect::<Vec<_>>())
    });
    records.filter(|(_, cells)| cells.iter().any(|cell| !cell.trim().is_empty()))
}

struct Columns {
    names: Vec<String>,
    /// The name of the column that is said.
    spoken: String,
    language: Option<Arc<str>>,
}

impl Columns {
    fn of(header: &[String], language: Option<&Arc<str>>) -> Result<Self> {
        let names: Vec<String> = header.iter().map(|name| name.trim().into()).collect();
        if let Some((_, twice)) = names
            .iter()
            .enumerate()
            .find(|(at, name)| !name.is_empty() && names[..*at].iter().any(|other| other.eq_ignore_ascii_case(name)))
        {
            bail!("two columns are named '{}'", text::shortened(twice, 40));
        }
        let coded = names.iter().filter_map(|name| Some((name, column_code(name)?)));
        let wanted = language.map_or("en", |code| code);
        let exact = coded.clone().find(|(_, code)| **code == *wanted);
        let translated = exact.or_else(|| coded.clone().find(|(_, code)| written_form(code) == written_form(wanted)));
        let translations: Vec<&str> =
            names.iter().map(String::as_str).filter(|name| translation_code(name).is_some()).collect();
        // The column `text` is English, or in a sheet with no other it is of the language that is asked for.
        let plain = names.iter().any(|name| name.eq_ignore_ascii_case("text"))
            && (translations.is_empty() || primary_language(wanted) == "en");
        let (spoken, language) = match translated {
            Some((name, code)) if language.is_some() || !plain => (name.clone(), Some(code)),
            _ if plain => ("text".into(), language.cloned()),
            _ if translations.is_empty() => bail!("no column is named 'text', or by a language code such as 'de'"),
            _ => bail!("no column is named '{wanted}'; the sheet's languages are {}", translations.join(", ")),
        };
        Ok(Self { names, spoken, language })
    }

    fn cell<'a>(&self, cells: &'a [String], column: &str) -> &'a str {
        let index = self.names.iter().position(|name| name.eq_ignore_ascii_case(column));
        index.and_then(|index| cells.get(index)).map_or("", |cell| cell.trim())
    }

    /// Finds what looks like the rest of a sentence: the row's first cell that starts with a space, if it comes straight
    /// after some words.
    fn spilt_cell<'a>(&self, cells: &'a [String]) -> Option<&'a str> {
        let is_spaced = |at: &usize| cells[*at].starts_with(' ') && !cells[*at].ends_with(' ');
        let holds_words = |name: &String| name.eq_ignore_ascii_case("text") || column_code(name).is_some();
        let first = (1..cells.len()).find(is_spaced)?;
        let is_spilt = self.names.get(first - 1).is_some_and(holds_words) && !cells[first - 1].trim().is_empty();
        is_spilt.then(|| cells[first].trim())
    }

    /// Reads a row's line, and says which column its words are from.
    fn line(&self, cells: &[String]) -> Result<(LineSource, &str)> {
        if cells.iter().skip(self.names.len()).any(|cell| !cell.trim().is_empty()) {
            bail!("it has more cells than there are columns; a cell with a comma in it needs quotes");
        }
        let (column, language) = match self.cell(cells, &self.spoken) {
            "" => ("text", None),
            _ => (&*self.spoken, self.language.clone()),
        };
        let words = self.cell(cells, column);
        if words.is_empty() {
            bail!("it has nothing in the column '{}'", self.spoken);
        }
        let intensity = match self.cell(cells, "intensity") {
            "" => 1.0,
            written => {
                let (number, whole) = written.strip_suffix('%').map_or((written, 1.0), |number| (number.trim(), 100.0));
                let parsed = number.replace(',', ".").parse::<f64>().ok().map(|number| number / whole);
                let fault =
                    || Error::new(format!("the intensity must be from 0 to 1, not '{}'", text::shortened(written, 40)));
                parsed.filter(|number| (0.0..=1.0).contains(number)).ok_or_else(fault)?
            }
        };
        let emotion = self.cell(cells, "emotion").to_lowercase();
        let mood = (!emotion.is_empty()).then(|| Mood { emotion: emotion.into(), intensity });
        Ok((LineSource { text: Some(words.into()), language, mood, ..LineSource::default() }, column))
    }
}

/// The recordings beside a sheet, and in its languages' folders.
struct Recordings<'a> {
    files: &'a Files,
    beside: &'a Path,
    /// Each folder's recordings by their folded stems.
    by_folder: HashMap<PathBuf, HashMap<String, PathBuf>>,
}

impl Recordings<'_> {
    /// Returns the path of a line's recording, or that of the WAV that it awaits.
    fn of(&mut self, id: &str, column: &str) -> PathBuf {
        let folder = if column == "text" { self.beside.to_owned() } else { self.beside.join(column) };
        let list = |folder: &PathBuf| {
            let sounds =
                self.files.visible_in(folder).unwrap_or_default().into_iter().filter(|path| sound::is_sound_name(path));
            sounds.filter_map(|path| Some((folded(path.file_stem()?), path.clone()))).collect()
        };
        let found = self.by_folder.entry(folder.clone()).or_insert_with_key(list).get(&folded(id));
        found.cloned().unwrap_or_else(|| folder.join(format!("{id}.wav")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_of(sheet: &[u8], language: Option<&str>) -> Result<(Vec<String>, Vec<String>)> {
        let memory = crate::Memory::default();
        memory.insert("vo/de/Hi.ogg", b"".as_slice());
        let sheet = read(sheet, "vo/lines.csv".as_ref(), language.map(Arc::from).as_ref(), &Files::new(memory))?;
        let line = |(id, Row { source, speaker, .. }): (&String, &Row)| {
            let mood = source.mood.as_ref().map(|mood| format!(" {} {}", mood.emotion, mood.intensity));
            let audio = crate::assets::with_slashes(source.audio.clone().unwrap());
            format!("{id} {speaker} {} {}{}", audio.display(), source.text.as_ref().unwrap(), mood.unwrap_or_default())
        };
        Ok((sheet.rows.iter().map(line).collect(), sheet.faults.iter().map(Error::to_string).collect()))
    }

    #[test]
    fn a_sheet_reads_the_same_however_a_spreadsheet_saves_it() {
        let clean = "id,speaker,text,emotion,intensity,de\nhi,Ada,\"Well, \"\"hi\"\"\",Happy,0.5,\"Grüß\ndich\"\n";
        let excel = b"sep=;\r\nAct 1;;\r\nID;Speaker;Text;Emotion;Intensity;de;\r\n;;;\r\nhi;Ada;\"Well, \"\"hi\"\"\";Happy;0,5;\"Gr\xfc\xdf\ndich\";\r\n";
        let tabs =
            "\u{feff}id\tspeaker\ttext\temotion\tintensity\tde\r hi \tAda\tWell, \"hi\"\tHappy\t50%\t\"Grüß\rdich\"";
        let tabs: Vec<u8> = tabs.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [clean.as_bytes(), excel, &tabs] {
            assert_eq!(
                lines_of(saved, None).unwrap(),
                (vec!["hi Ada vo/hi.wav Well, \"hi\" happy 0.5".into()], vec![])
            );
            assert_eq!(lines_of(saved, Some("de-at")).unwrap().0, ["hi Ada vo/de/Hi.ogg Grüß\ndich happy 0.5"]);
            assert!(lines_of(saved, Some("fr")).unwrap_err().message().ends_with("the sheet's languages are de"));
        }
    }

    #[test]
    fn a_code_page_is_told_by_all_the_columns_whichever_is_said() {
        let saved = |text| encoding_rs::WINDOWS_1250.encode(text).0;
        let polish = saved("id;speaker;text;pl\na;Łucja;To Łódź, Michał!;Do Łodzi!");
        assert_eq!(lines_of(&polish, None).unwrap(), (vec!["a Łucja vo/a.wav To Łódź, Michał!".into()], vec![]));

        // The Polish has lost its letters, which must not spoil the French.
        let western = encoding_rs::WINDOWS_1252.encode("id;fr;pl\na;Très bien, à bientôt.;Dzi?kuj?").0;
        let (lines, faults) = lines_of(&western, Some("fr")).unwrap();
        assert_eq!(lines, ["a  vo/fr/a.wav Très bien, à bientôt."]);
        assert!(matches!(&faults[..], [fault] if fault.contains("read as windows-1252, which may be")), "{faults:?}");
        assert!(lines_of(&western, Some("pl")).unwrap().1[1].contains(":2: 'a' has question marks"));

        let unicode = "\u{feff}id;fr;ru\na;Très;Да\nb;???;???\nc;Oui;??, ???!";
        for saved in [unicode.into(), unicode.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()] {
            let faults = lines_of(&saved, Some("ru")).unwrap().1;
            assert!(matches!(&faults[..], [fault] if fault.contains(":4: 'c' has question marks")), "{faults:?}");
        }
    }

    #[test]
    fn traditional_chinese_never_takes_the_simplified_column() {
        let said = |header: &str, code| lines_of(format!("id,{header}\na,汉,漢").as_bytes(), Some(code)).map(|it| it.0);
        assert_eq!(said("zh-CN,zh-TW", "zh-hant").unwrap(), ["a  vo/zh-TW/a.wav 漢"]);
        assert_eq!(said("zh-CN,zh-TW", "zh").unwrap(), ["a  vo/zh-CN/a.wav 汉"]);
        assert!(said("zh-CN,ja", "zh-tw").is_err());
    }

    #[test]
    fn a_comma_that_may_have_spilt_into_the_next_column_is_reported() {
        let faults = |rows: &str| lines_of(format!("id,speaker,text,fr\n{rows}").as_bytes(), None).unwrap().1;
        let spilt = faults("a,ada,Yes,Oui\nb,ada,Well, perhaps");
        assert!(
            matches!(&spilt[..], [fault] if fault.contains("lines.csv:3: 'perhaps' is a cell of its own")),
            "{spilt:?}"
        );
        assert_eq!(faults("a, ada, Yes, Oui\nb,ada,\"Well, perhaps\",Peut-être\nc,ada,No, Non "), [""; 0]);
    }

    #[test]
    fn a_bad_row_names_its_line_and_the_rest_go_on() {
        let sheet = "id,text,intensity,de\na,One,,Eins\n\nA,Two,,Zwei\n../b,x,,x\nc,Three\nd,x,loud,x\ne,Yes, sir,1,Ja\nf,Six,,Sechs\ng,x,\"1,x\nh,x,,x";
        let (lines, faults) = lines_of(sheet.as_bytes(), Some("de")).unwrap();
        assert_eq!(lines[..3], ["a  vo/de/a.wav Eins", "c  vo/c.wav Three", "f  vo/de/f.wav Sechs"]);
        let causes = [
            "4: line 2 has",
            "5: the id",
            "6: 'c' has nothing",
            "7: the intensity",
            "8: it has more cells",
            "10: a quote",
        ];
        assert_eq!(faults.len(), causes.len(), "{faults:?}");
        for (fault, cause) in faults.iter().zip(causes) {
            assert!(fault.contains(&format!("lines.csv:{cause}")), "{fault}");
        }
    }
}

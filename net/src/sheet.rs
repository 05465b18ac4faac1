//! Reads a CSV file as spreadsheets and people save it.
//!
//! The header is the first line that names every required column, so titles above it do no harm.
//! Its separator (comma, semicolon or tab) holds for the file. Letter case, padding, blank rows and
//! rows that start with `#` are ignored.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader, Chain, Read};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const MOST_TITLE_LINES: u64 = 20;
const LONGEST_LINE: usize = 1 << 20;
/// A comment that is read after the file. A cell can hold it only if its quote is never closed.
const END: &str = "\n#\0\n";

/// The rows of a CSV file, read one at a time.
pub struct Sheet {
    path: PathBuf,
    columns: Vec<String>,
    reader: csv::Reader<BufReader<Chain<PlainLines, &'static [u8]>>>,
    record: csv::StringRecord,
    header_line: u64,
    separator: u8,
    /// Whether the numbers so far had decimal commas, once one has had a comma or a point.
    decimal_commas: Cell<Option<bool>>,
}

impl Sheet {
    /// Opens a file with all of the `required` columns and any of the `optional` ones. Other
    /// columns are taken for the user's notes, unless they look like a misspelt optional one.
    pub fn open(path: &Path, required: &[&str], optional: &[&str]) -> Result<Self> {
        let unreadable = |error| Error::unreadable(path, &error);
        let file = File::open(path).map_err(unreadable)?;
        let file = PlainLines { file, after_return: false, line_bytes: 0 };
        let mut file = BufReader::new(file.chain(END.as_bytes()));
        for header_line in 1..=MOST_TITLE_LINES {
            let mut line = String::new();
            file.read_line(&mut line).map_err(unreadable)?;
            for separator in [b',', b';', b'\t'] {
                let header =
                    reader(separator).from_reader(line.as_bytes()).into_records().flatten();
                let columns: Vec<String> = header
                    .flat_map(|row| row.iter().map(column_name).collect::<Vec<_>>())
                    .collect();
                if required.iter().all(|name| columns.iter().any(|column| column == name)) {
                    let (reader, record) =
                        (reader(separator).from_reader(file), csv::StringRecord::new());
                    let sheet = Self {
                        path: path.to_owned(),
                        columns,
                        reader,
                        record,
                        header_line,
                        separator,
                        decimal_commas: Cell::new(None),
                    };
                    sheet.check_columns(required, optional)?;
                    return Ok(sheet);
                }
            }
        }
        Err(Error::new(format!("{} has no header row", path.display()))
            .help(format!("start it with the line `{}`", required.join(","))))
    }

    fn check_columns(&self, required: &[&str], optional: &[&str]) -> Result<()> {
        for (index, column) in self.columns.iter().enumerate() {
            let known = required.iter().chain(optional).any(|name| name == column);
            if known && self.columns[..index].contains(column) {
                return Err(self.error(format!("the column `{column}` appears twice")));
            }
            let alike =
                |name: &&&str| name.len() > 2 && strsim::damerau_levenshtein(name, column) == 1;
            if let Some(name) = optional.iter().find(alike).filter(|_| !known) {
                return Err(self
                    .error(format!("unknown column `{column}`"))
                    .help(format!("did you mean `{name}`?")));
            }
        }
        Ok(())
    }

    /// Moves to the next row that holds anything. Returns false at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            let first_line = self.line() + 1;
            let more = self.reader.read_record(&mut self.record).map_err(|error| {
                let not_text = matches!(error.kind(), csv::ErrorKind::Utf8 { .. });
                match not_text {
                    true => self.error("this is not UTF-8").help("save the file as UTF-8"),
                    false => self.error(error),
                }
            })?;
            let blank = self.record.iter().all(str::is_empty);
            if !more {
                return Ok(false);
            } else if self.record.as_slice().ends_with(END.trim_end()) {
                let message =
                    format!("{}, row {first_line}: a quote is never closed", self.path.display());
                return Err(Error::new(message).help("close it, or remove it"));
            } else if blank || is_comment(&self.record[0]) {
                continue;
            } else if self.record.iter().skip(self.columns.len()).any(|cell| !cell.is_empty()) {
                return Err(self
                    .error("this row has more cells than the header")
                    .help("write decimals with a point"));
            }
            return Ok(true);
        }
    }

    /// The line of the file that the current row stands on.
    pub fn line(&self) -> u64 {
        // A record's own position is that of any blank lines before it.
        self.header_line + self.reader.position().line() - 1
    }

    /// An error that names the file and the current row.
    pub fn error(&self, message: impl Display) -> Error {
        Error::new(format!("{}, row {}: {message}", self.path.display(), self.line()))
    }

    /// The current row's cell in `column`, unless it is empty or the file has no such column.
    pub fn cell(&self, column: &str) -> Option<&str> {
        let index = self.columns.iter().position(|name| name == column)?;
        self.record.get(index).filter(|cell| !cell.is_empty())
    }

    pub fn text(&self, column: &str) -> Result<&str> {
        self.cell(column).ok_or_else(|| self.error(format!("`{column}` is empty")))
    }

    /// A finite number, with a decimal point or comma. One that may have thousands is refused.
    pub fn number(&self, column: &str) -> Result<f64> {
        let text = self.text(column)?;
        // Semicolons part the cells where the comma is the decimal mark.
        let (grouping, name) = if self.separator == b';' { ('.', "point") } else { (',', "comma") };
        let comma = text.contains(',');
        if looks_grouped(text, grouping) {
            return Err(self
                .error(format!("`{column}` is `{text}`, which could be a decimal or thousands"))
                .help(format!("write it without a {name}, or with a fourth decimal")));
        } else if text.contains([',', '.'])
            && self.decimal_commas.replace(Some(comma)) == Some(!comma)
        {
            return Err(self
                .error(format!(
                    "`{column}` is `{text}`, so the file mixes decimal points and commas"
                ))
                .help("use one of the two throughout, and no mark for thousands"));
        }
        let number =
            text.replacen(',', ".", 1).parse().ok().filter(|number: &f64| number.is_finite());
        number.ok_or_else(|| self.error(format!("`{column}` is `{text}`, which is not a number")))
    }

    /// Yes or no, in any of the usual words. An empty cell is a no.
    pub fn flag(&self, column: &str) -> Result<bool> {
        match self.cell(column).unwrap_or("no").to_lowercase().as_str() {
            "true" | "yes" | "y" | "x" | "1" | "1.0" => Ok(true),
            "false" | "no" | "n" | "-" | "0" | "0.0" => Ok(false),
            text => Err(self.error(format!("`{column}` is `{text}`")).help("write true or false")),
        }
    }

    /// A whole number, 0 or more. Other programs write those as `3.0` or `1.200e+03` too.
    pub fn whole(&self, column: &str) -> Result<u64> {
        let text = self.text(column)?;
        text.parse().ok().or_else(|| whole_with_decimals(text)).ok_or_else(|| {
            self.error(format!("`{column}` is `{text}`"))
                .help("write a whole number, 0 or more, in plain digits")
        })
    }
}

/// Whether `mark` stands in `text` where a mark for thousands would.
fn looks_grouped(text: &str, mark: char) -> bool {
    text.rsplit_once(mark).is_some_and(|(whole, rest)| {
        !whole.is_empty() && whole != "0" && rest.len() == 3 && rest.parse::<u16>().is_ok()
    })
}

/// `None` unless every digit is there: a spreadsheet shows 1234 as `1.23E+03`.
fn whole_with_decimals(text: &str) -> Option<u64> {
    if looks_grouped(text, '.') || looks_grouped(text, ',') {
        return None;
    }
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, decimals) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let (digits, zeros) = decimals.split_at_checked(exponent.parse().ok()?)?;
    zeros.bytes().all(|digit| digit == b'0').then(|| format!("{whole}{digits}").parse().ok())?
}

/// Ends every line with a line feed alone, which is all that the CSV reader counts lines by.
struct PlainLines {
    file: File,
    after_return: bool,
    line_bytes: usize,
}

impl Read for PlainLines {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let (count, mut kept) = (self.file.read(buffer)?, 0);
            for index in 0..count {
                let byte = buffer[index];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
            }
            let line_end = buffer[..kept].iter().rposition(|&byte| byte == b'\n');
            self.line_bytes = line_end.map_or(self.line_bytes + kept, |end| kept - end);
            if self.line_bytes > LONGEST_LINE {
                return Err(std::io::Error::other("a line is longer than 1 MiB"));
            } else if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

/// A formula that failed leaves a word such as `#REF!`, and its row must not vanish.
fn is_comment(cell: &str) -> bool {
    let failed = cell == "#N/A" || cell.ends_with(['!', '?']) && !cell.contains(' ');
    cell.starts_with('#') && !failed
}

fn reader(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    builder
}

fn column_name(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

/// Makes the user's text safe to write in a cell: a spreadsheet would run it if it began like a
/// formula.
pub fn inert(text: &str) -> String {
    let formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if formula { format!("'{text}") } else { text.to_owned() }
}

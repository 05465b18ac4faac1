//! The text of a network file with its `--set` overrides: parsing, and errors shown in place.

use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::Spec;
use crate::{Error, Result, limits};

/// A network file and the settings that override it.
#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    /// Each is `section.key=VALUE`. Later ones win.
    pub overrides: Vec<String>,
}

/// Reads a UTF-8 file of the user's, without its byte-order mark and with line feeds for line ends.
pub fn read_text(path: &Path) -> Result<String> {
    let (mut text, unreadable) = (String::new(), |error| Error::unreadable(path, &error));
    let mut file = std::fs::File::open(path).map_err(unreadable)?.take(limits::FILE_BYTES + 1);
    let read = file.read_to_string(&mut text);
    if file.limit() == 0 {
        let limit = limits::FILE_BYTES >> 20;
        return Err(Error::new(format!("{} is larger than {limit} MiB", path.display())));
    }
    read.map_err(unreadable)?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), text: read_text(path)?, overrides: Vec::new() })
    }

    pub fn from_text(text: impl Into<String>) -> Self {
        Self { path: "network.toml".into(), text: text.into(), overrides: Vec::new() }
    }

    /// Adds an override of the form `section.key=VALUE`.
    #[must_use]
    pub fn set(mut self, assignment: impl Into<String>) -> Self {
        self.overrides.push(assignment.into());
        self
    }

    /// The file's settings with the overrides applied.
    pub fn table(&self) -> Result<Table> {
        let mut table: Table = self.text.parse().map_err(|error| self.syntax_error(&error))?;
        for assignment in &self.overrides {
            apply_override(&mut table, assignment)?;
        }
        Ok(table)
    }

    /// Adds the likely cause where TOML's own message does not name it.
    fn syntax_error(&self, error: &toml::de::Error) -> Error {
        let at = error.span().and_then(|span| self.text.split_at_checked(span.start));
        let (before, after) = at.unwrap_or_default();
        let start = before.rfind('\n').map_or(0, |end| end + 1);
        let line = &self.text[start..before.len() + after.find('\n').unwrap_or(after.len())];
        let code = line.split('#').next().unwrap_or_default();
        let value = code.split_once('=').map_or("", |(_, value)| value.trim());
        let help = if self.path.extension().is_none_or(|end| !end.eq_ignore_ascii_case("toml")) {
            Some(format!("{} is read as a network file, which is TOML", self.path.display()))
        } else if let Some(odd) = code.chars().find(|c| !c.is_ascii() && !c.is_alphanumeric()) {
            Some(format!(
                "the line holds the character U+{:04X}; type plain spaces, quotes and dashes",
                u32::from(odd)
            ))
        } else if value.contains(',') && value.replacen(',', ".", 1).parse::<f64>().is_ok() {
            Some("write decimals with a point, and thousands without a comma".to_owned())
        } else if ["true", "false"].contains(&value.to_lowercase().as_str()) {
            value.contains(char::is_uppercase).then(|| format!("write `{}`", value.to_lowercase()))
        } else {
            None
        };
        Error { help, ..Error::new(error.message()) }
    }

    pub fn parse(&self) -> Result<Spec> {
        let table = self.table()?;
        if !table.contains_key("topology") && table.keys().all(|key| !key.starts_with(['t', 'T'])) {
            return Err(Error::new("the file has no [topology] section")
                .help("add one, such as `topology = { kind = \"mesh\", size = [4, 4] }`"));
        }
        let folder = self.path.parent().unwrap_or(Path::new("")).to_owned();
        let spec = read_section("", &table)?;
        Ok(Spec { folder, settings: table, ..spec })
    }

    /// Shows `error` with the line, or the override, that caused it.
    pub fn render(&self, error: &Error) -> String {
        let path = self.path.display().to_string();
        let culprit = self.overrides.iter().rev().find(|assignment| {
            let key = assignment.split('=').next().unwrap_or_default().trim();
            let leads_to = |a: &str, b: &str| format!("{b}.").starts_with(&format!("{a}."));
            leads_to(key, &error.key) || (leads_to(&error.key, key) && self.span(error).is_none())
        });
        let mut report = annotate_snippets::Group::with_title(
            Level::ERROR.primary_title(error.message.as_str()),
        );
        if let Some(assignment) = culprit {
            report = report.element(Level::NOTE.message(format!("from `--set {assignment}`")));
        } else if let Some(span) = self.span(error) {
            let snippet = Snippet::source(self.text.as_str()).path(path.as_str());
            report = report.element(snippet.annotation(AnnotationKind::Primary.span(span)));
        }
        if let Some(note) = self.leftover_note(error) {
            report = report.element(Level::NOTE.message(note));
        }
        if let Some(help) = &error.help {
            report = report.element(Level::HELP.message(help.as_str()));
        }
        Renderer::plain().render(&[report])
    }

    /// For a key of the file that is unknown because `--set` chose another kind or algorithm.
    fn leftover_note(&self, error: &Error) -> Option<String> {
        let (section, selector) = error.unknown_option().map(|key| (key.section, key.selector))?;
        let prefix = format!("{section}.{selector}=");
        let value = self.overrides.iter().rev().find_map(|set| set.strip_prefix(&prefix))?;
        Some(format!(
            "`--set '{section}={{ {selector} = \"{}\" }}'` replaces the whole section",
            value.trim_matches('"')
        ))
    }

    /// The place of a syntax error, or else of the error's key or the nearest section above it.
    fn span(&self, error: &Error) -> Option<Range<usize>> {
        let root = match DeTable::parse(&self.text) {
            Ok(root) => DeValue::Table(root.into_inner()),
            // The text may be in another format, whose errors have nothing to do with TOML.
            Err(syntax) => return syntax.span().filter(|_| syntax.message() == error.message),
        };
        let (mut value, mut span) = (&root, None);
        for segment in error.key.split('.') {
            let found = match value {
                DeValue::Table(table) => table
                    .iter()
                    .find(|(key, _)| key.get_ref() == segment)
                    .map(|(key, child)| (key.span().start, child)),
                DeValue::Array(array) => (segment.parse().ok())
                    .and_then(|index: usize| array.get(index))
                    .map(|child| (child.span().start, child)),
                _ => None,
            };
            let Some((start, child)) = found else { break };
            span = Some(start.min(child.span().start)..child.span().end);
            value = child.get_ref();
        }
        span
    }
}

fn apply_override(table: &mut Table, assignment: &str) -> Result<()> {
    let malformed = || {
        Error::new(format!("cannot read `--set {assignment}`"))
            .help("write it as section.key=VALUE, such as `--set router.vcs=2`")
    };
    let (key, value) = assignment.split_once('=').ok_or_else(malformed)?;
    let mut segments: Vec<&str> = key.trim().split('.').collect();
    let last = segments.pop().filter(|last| !last.is_empty()).ok_or_else(malformed)?;
    let mut section = table;
    for segment in segments {
        let entry = section.entry(segment).or_insert_with(|| Table::new().into());
        section = entry.as_table_mut().ok_or_else(malformed)?;
    }
    // The shell has usually eaten the quotes of a word.
    let value = value.trim();
    section.insert(last.to_owned(), value.parse().unwrap_or_else(|_| Value::from(value)));
    Ok(())
}

/// Reads the table found at the key `section` into `T`, with errors that name the key at fault.
pub fn read_section<T: DeserializeOwned>(section: &str, table: &Table) -> Result<T> {
    serde_path_to_error::deserialize(Value::Table(table.clone())).map_err(|error| {
        let segments = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(index.to_string()),
            Segment::Map { key } => Some(key.clone()),
            Segment::Enum { .. } | Segment::Unknown => None,
        });
        let path: Vec<String> =
            (!section.is_empty()).then(|| section.to_owned()).into_iter().chain(segments).collect();
        let message = error.inner().message();
        miscased(&path, table, message).unwrap_or_else(|| explain(path.join("."), message))
    })
}

/// A section that takes any key, such as `[topology]`, reports `Kind` only as a missing `kind`.
fn miscased(path: &[String], root: &Table, message: &str) -> Option<Error> {
    let wanted = message.strip_prefix("missing field `")?.strip_suffix('`')?;
    let [section] = path else { return None };
    let mut keys = root.get(section)?.as_table()?.keys();
    let found = keys.find(|key| key.eq_ignore_ascii_case(wanted))?;
    Some(Error::unknown(format!("{section}.{found}"), "key", found, [wanted]))
}

/// Turns one of serde's messages into the words of the file's reference.
fn explain(key: String, message: &str) -> Error {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let word = quoted.next().unwrap_or_default();
    if message.starts_with("unknown field") {
        return Error::unknown(key, "key", word, quoted);
    }
    if message.starts_with("unknown variant") {
        return Error::unknown(key, "value", word, quoted);
    }
    if message.starts_with("missing field") {
        let place = if key.is_empty() { "the file".to_owned() } else { format!("[{key}]") };
        return Error::at(key, format!("{place} needs `{word}`"))
            .help(format!("add `{word} = ...`"));
    }
    let Some((found, expected)) = message.split_once(", expected ") else {
        return Error::at(&key, format!("`{key}`: {message}"));
    };
    let found = found.split_once(": ").map_or(found, |(_, found)| found);
    let expected = match expected {
        "u32" => "a whole number, 0 or more and under 2^32, without quotes",
        "u8" | "u64" | "usize" => "a whole number, 0 or more, without quotes",
        "f64" => "a number, without quotes",
        "a boolean" => "true or false, without quotes",
        "a string" | "string only" => "a word in quotes",
        "a sequence" => "a list in square brackets",
        other => other,
    };
    Error::at(&key, format!("`{key}` cannot be the {}", found.replace("sequence", "list")))
        .help(format!("write {expected}"))
}

//! Shows an error at its place in the file.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use toml::de::{DeTable, DeValue};

use super::Source;
use crate::Error;

impl Source {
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

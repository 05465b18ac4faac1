//! Fills in the templates that are embedded in the binary.
//!
//! `<FIELD>` stands for a value, and `<BANNER>` for the tool's name. A line that starts with
//! `<EACH_LIST>` is written once for each item of that list, with the item's own fields. The only
//! text of the user's in a value is names, which hold nothing but letters, digits and underscores.

use crate::BANNER;

pub(crate) type Fields = Vec<(&'static str, String)>;

pub(crate) fn fill(
    template: &str,
    fields: &[(&str, String)],
    lists: &[(&str, Vec<Fields>)],
) -> String {
    let mut text = String::new();
    for line in template.split_inclusive('\n') {
        let repeated = lists
            .iter()
            .find_map(|(list, items)| Some((line.strip_prefix(&format!("<EACH_{list}>"))?, items)));
        match repeated {
            Some((line, items)) => text.extend(items.iter().map(|item| replace(line, item))),
            None => text += line,
        }
    }
    replace(&text, fields).replace("<BANNER>", &format!("{BANNER}."))
}

fn replace(text: &str, fields: &[(&str, String)]) -> String {
    let put =
        |text: String, (field, value): &(&str, String)| text.replace(&format!("<{field}>"), value);
    fields.iter().fold(text.to_owned(), put)
}

//! Writes a document as YAML with short forms, so that any YAML 1.1 reader gives the same document back.

use std::borrow::Cow;

use serde_json::{Map, Number, Value as Json};

use super::{expr, yaml};

const INDENT: usize = 2;
/// A function's arguments stay on its line up to this length.
const LONGEST_INLINE: usize = 72;
/// This is in bytes. YAML looks no further than 1,024 characters for the colon after a key.
const LONGEST_SIMPLE_KEY: usize = 1000;

pub fn to_yaml(document: &Map<String, Json>) -> String {
    let mut writer = YamlWriter(String::new());
    for (index, (key, value)) in document.iter().enumerate() {
        // A blank line would become part of a block that keeps its last line breaks.
        if index > 0 && value.is_object() && !writer.0.ends_with("\n\n") {
            writer.0.push('\n');
        }
        writer.entry(key, value, 0);
    }
    if document.is_empty() { "{}\n".to_owned() } else { writer.0 }
}

struct YamlWriter(String);

/// Whether commas and brackets end a plain scalar.
#[derive(Clone, Copy, PartialEq)]
enum Context {
    Block,
    Flow,
}

impl YamlWriter {
    /// Starts where the line has got to.
    fn entry(&mut self, key: &str, value: &Json, indent: usize) {
        match string(key, Context::Block) {
            key if key.len() > LONGEST_SIMPLE_KEY => self.0 += &format!("? {key}\n{:indent$}", ""),
            key => self.0 += &key,
        }
        self.0.push(':');
        self.value(value, key.starts_with("Fn::"), indent + INDENT);
    }

    /// Goes on after a colon or a dash, and ends its last line.
    fn value(&mut self, value: &Json, is_argument: bool, indent: usize) {
        let (value, is_argument) = match short_form(value) {
            Some((name, argument)) => {
                self.0.extend([" !", name]);
                (argument, true)
            }
            None => (Cow::Borrowed(value), is_argument),
        };
        let inline = || inline(&value).filter(|line| is_argument && line.len() <= LONGEST_INLINE);
        match &*value {
            Json::String(text) if fits_block(text) => self.block(text, indent),
            Json::Array(items) if !items.is_empty() => match inline() {
                Some(line) => self.0.extend([" ", &line, "\n"]),
                None => self.items(items, indent),
            },
            Json::Object(entries) if !entries.is_empty() => self.entries(entries, indent),
            other => self.0.extend([" ", &scalar(other, Context::Block), "\n"]),
        }
    }

    fn items(&mut self, items: &[Json], indent: usize) {
        for (index, item) in items.iter().enumerate() {
            self.begin_line(index, indent);
            self.0.push('-');
            self.value(item, false, indent + INDENT);
        }
    }

    fn entries(&mut self, entries: &Map<String, Json>, indent: usize) {
        for (index, (key, value)) in entries.iter().enumerate() {
            self.begin_line(index, indent);
            self.entry(key, value, indent);
        }
    }

    /// The first line of a collection in a list shares the line of its dash.
    fn begin_line(&mut self, index: usize, indent: usize) {
        match index {
            0 if self.0.ends_with('-') => return self.0.push(' '),
            0 => self.0.push('\n'),
            _ => {}
        }
        self.0.extend(std::iter::repeat_n(' ', indent));
    }

    fn block(&mut self, text: &str, indent: usize) {
        let margin = if text.starts_with(char::is_whitespace) { INDENT.to_string() } else { String::new() };
        let ending = match text.strip_suffix('\n') {
            None => "-",
            Some(rest) if rest.ends_with('\n') => "+",
            Some(_) => "",
        };
        self.0.extend([" |", &margin, ending, "\n"]);
        for line in text.split_terminator('\n') {
            self.0.extend(std::iter::repeat_n(' ', if line.is_empty() { 0 } else { indent }));
            self.0.extend([line, "\n"]);
        }
    }
}

/// The tag's name and what follows the tag, if the value is a call that reads back the same from its short form.
fn short_form(value: &Json) -> Option<(&str, Cow<'_, Json>)> {
    let (key, argument) = expr::called(value.as_object()?)?;
    let name = key
        .strip_prefix("Fn::")
        .filter(|name| expr::is_function(name) && !expr::is_extension(name))
        .or((key == "Ref").then_some(key))?;
    match (name, argument) {
        // After a tag every scalar is text, and a dotted `!GetAtt` is a list.
        (_, Json::Null | Json::Bool(_) | Json::Number(_)) | ("GetAtt", Json::String(_)) => None,
        (_, Json::Object(inner)) if expr::called(inner).is_some() => None,
        ("GetAtt", Json::Array(path)) => match path.as_slice() {
            [Json::String(resource), Json::String(attribute)] if !resource.contains('.') => {
                Some((name, Cow::Owned(format!("{resource}.{attribute}").into())))
            }
            _ => Some((name, Cow::Borrowed(argument))),
        },
        _ => Some((name, Cow::Borrowed(argument))),
    }
}

/// The result is `None` if the value holds a map or text of several lines.
fn inline(value: &Json) -> Option<String> {
    match (short_form(value), value) {
        (Some((name, argument)), _) => Some(format!("!{name} {}", inline(&argument)?)),
        (_, Json::Array(items)) => {
            Some(format!("[{}]", items.iter().map(inline).collect::<Option<Vec<_>>>()?.join(", ")))
        }
        (_, Json::Object(_)) => None,
        (_, Json::String(text)) if fits_block(text) => None,
        (_, other) => Some(scalar(other, Context::Flow).into_owned()),
    }
}

/// Or an empty collection.
fn scalar(value: &Json, context: Context) -> Cow<'_, str> {
    match value {
        Json::String(text) => string(text, context),
        Json::Number(value) => number(value).into(),
        other => other.to_string().into(),
    }
}

/// YAML 1.1 wants a point in a number with an exponent, and a sign on the exponent.
fn number(number: &Number) -> String {
    let text = number.to_string();
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    let (point, sign) =
        (if digits.contains('.') { "" } else { ".0" }, if exponent.starts_with(['-', '+']) { "" } else { "+" });
    format!("{digits}{point}e{sign}{exponent}")
}

fn string(text: &str, context: Context) -> Cow<'_, str> {
    if !text.chars().all(is_printable) {
        format!("\"{}\"", text.chars().map(escaped).collect::<String>()).into()
    } else if is_plain(text, context) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', "''")).into()
    }
}

fn escaped(c: char) -> String {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if is_printable(c) => c.to_string(),
        _ => format!("\\u{:04X}", u32::from(c)),
    }
}

/// Other readers make dates and numbers of more than ours does, so text that begins with a digit is always quoted.
fn is_plain(text: &str, context: Context) -> bool {
    let breaks_flow = context == Context::Flow && text.contains([',', '[', ']', '{', '}', '?']);
    text.starts_with(|c: char| c.is_alphabetic() || "/_$".contains(c))
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !breaks_flow
        && !matches!(text, "y" | "Y" | "n" | "N")
        && yaml::typed(text).is_none()
}

/// The two separators are line breaks in YAML 1.1.
fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

fn fits_block(text: &str) -> bool {
    text.contains('\n') && !text.trim().is_empty() && text.chars().all(|c| is_printable(c) || matches!(c, '\n' | '\t'))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::{Strategy, any, prop_assert_eq, prop_oneof, proptest};
    use serde_json::json;

    use super::*;
    use crate::template::load;

    fn written(document: Json) -> String {
        to_yaml(document.as_object().unwrap())
    }

    #[test]
    fn functions_take_their_short_forms() {
        let document = json!({
            "Z": {"Fn::Select": [0, {"Fn::GetAZs": ""}]},
            "A": {
                "Data": {"Fn::Base64": {"Fn::Sub": "#!/bin/sh\necho ${X}\n"}},
                "Port": {"Fn::GetAtt": ["Db", "Endpoint.Port"]},
                "Both": {"Fn::And": [{"Condition": "Live"}, {"Fn::Equals": [{"Ref": "AWS::Region"}, "yes"]}]},
                "Tags": [{"Key": "2010-09-09", "Value": [[1e21], []]}],
            },
        });
        let expected = "\
Z: !Select [0, !GetAZs '']

A:
  Data:
    Fn::Base64: !Sub |
      #!/bin/sh
      echo ${X}
  Port: !GetAtt Db.Endpoint.Port
  Both: !And
    - Condition: Live
    - !Equals [!Ref AWS::Region, 'yes']
  Tags:
    - Key: '2010-09-09'
      Value:
        - - 1.0e+21
        - []
";
        assert_eq!(written(document), expected);
    }

    #[test]
    fn very_long_keys_read_back() {
        let document = json!({ "A": [{ "k".repeat(2000): {"B": 1}, "é".repeat(2000): "x" }] });
        assert_eq!(load(&written(document.clone())), Ok(document));
    }

    fn text() -> impl Strategy<Value = String> {
        let tricky =
            r#"([a-c01.é"'#&*|>,?!%@`~:=<\\ -]|: |\n|\r|\t|\[|\]|\{|\}|yes|null|---|\u{85}|\u{A0}|\u{2028}){0,8}"#;
        prop_oneof![4 => tricky, 2 => "[a \n\t]{0,6}", 1 => any::<String>()]
    }

    fn key() -> impl Strategy<Value = String> {
        prop_oneof!["Ref|Condition|Fn::(Sub|GetAtt|Join|If|Base64|GetAZs|Transform|Ref|ForEach::A)", text()]
    }

    fn value() -> impl Strategy<Value = Json> {
        let leaf = prop_oneof![
            6 => text().prop_map(Json::from),
            1 => any::<Option<bool>>().prop_map(Json::from),
            1 => prop_oneof![any::<i64>().prop_map(Json::from), any::<u64>().prop_map(Json::from)],
            1 => any::<f64>().prop_map(Json::from),
        ];
        leaf.prop_recursive(5, 24, 3, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..4).prop_map(Json::from),
                vec((key(), inner), 0..3).prop_map(Json::from_iter)
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn what_is_written_reads_back_in_the_same_order(entries in vec((key(), value()), 0..4)) {
            let document = Json::from_iter(entries);
            let text = written(document.clone());
            prop_assert_eq!(load(&text).map(|read| read.to_string()), Ok(document.to_string()), "{}", text);
        }
    }
}

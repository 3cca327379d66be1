//! Java's regular expressions, which is what AWS runs, translated for `fancy-regex`.

use std::fmt::Write;
use std::iter::Peekable;
use std::str::Chars;
use std::sync::OnceLock;

use fancy_regex::{Regex, RegexBuilder};

const MOST_BACKTRACKS: usize = 200_000;
const LONGEST_PATTERN: usize = 16 << 10;
const LARGEST_AUTOMATON: usize = 32 << 20;

/// Java's classes are ASCII where Rust's are Unicode.
const CLASSES: [(&str, &str); 13] = [
    ("Lower", "a-z"),
    ("Upper", "A-Z"),
    ("ASCII", r"\x00-\x7F"),
    ("Alpha", "a-zA-Z"),
    ("Digit", "0-9"),
    ("Alnum", "a-zA-Z0-9"),
    ("Punct", r"\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E"),
    ("Graph", r"\x21-\x7E"),
    ("Print", r"\x20-\x7E"),
    ("Blank", r"\x20\t"),
    ("Cntrl", r"\x00-\x1F\x7F"),
    ("XDigit", "0-9a-fA-F"),
    ("Space", r"\x20\t-\r"),
];

/// Errors here are cumulog's own limits, and say nothing of the value.
pub struct Pattern {
    translated: String,
    /// Right for ASCII text only. A repeated class such as `\p{L}{1,256}` is otherwise megabytes to build.
    narrow: Regex,
    whole: OnceLock<Result<Regex, String>>,
}

impl Pattern {
    pub fn new(java: &str) -> Result<Pattern, String> {
        if java.len() > LONGEST_PATTERN {
            return Err(format!("it is longer than {LONGEST_PATTERN} bytes"));
        }
        let translated = translate(java);
        let narrow = compile(&translated.replace(r"\p{", r"\x00-\x7F&&\p{"))?;
        Ok(Pattern { translated, narrow, whole: OnceLock::new() })
    }

    /// Whether the whole text matches.
    pub fn matches(&self, text: &str) -> Result<bool, String> {
        let regex = match text.is_ascii() {
            true => &self.narrow,
            false => self.whole.get_or_init(|| compile(&self.translated)).as_ref()?,
        };
        regex.is_match(text).map_err(|_| format!("it takes more than {MOST_BACKTRACKS} backtracking steps"))
    }
}

fn compile(translated: &str) -> Result<Regex, String> {
    let mut builder = RegexBuilder::new(&format!(r"\A(?:{translated})\z"));
    builder.backtrack_limit(MOST_BACKTRACKS).delegate_size_limit(LARGEST_AUTOMATON);
    builder.build().map_err(|error| error.to_string())
}

fn translate(java: &str) -> String {
    let (mut out, mut rest) = (String::new(), java.chars().peekable());
    let mut open_classes = 0;
    // Inside a class, whether the last item was one character, from which a range can start.
    let mut after_character = false;
    while let Some(c) = rest.next() {
        let can_start_range = std::mem::replace(&mut after_character, true);
        match c {
            '\\' => after_character = escape(&mut rest, &mut out),
            '[' => {
                open_classes += 1;
                out.push('[');
                out.extend(rest.next_if_eq(&'^'));
                after_character = rest.next_if_eq(&']').map(|c| literal(c, &mut out)).is_some();
            }
            ']' if open_classes > 0 => {
                (open_classes, after_character) = (open_classes - 1, false);
                out.push(']');
            }
            '-' if open_classes > 0 && can_start_range && ends_range(rest.clone()) => {
                out.push('-');
                match rest.next() {
                    Some('\\') => drop(escape(&mut rest, &mut out)),
                    end => end.into_iter().for_each(|end| literal(end, &mut out)),
                }
                after_character = false;
            }
            '-' | '~' | ':' if open_classes > 0 => literal(c, &mut out),
            _ => out.push(c),
        }
    }
    out
}

fn ends_range(mut rest: Peekable<Chars>) -> bool {
    match rest.next() {
        Some('\\') => rest.next().is_some_and(|c| !"wWdDsShHpP".contains(c)),
        next => !matches!(next, None | Some('[' | ']')),
    }
}

fn literal(c: char, out: &mut String) {
    let _ = write!(out, r"\x{{{:X}}}", u32::from(c));
}

/// Translates what follows a backslash. Returns whether that was one character rather than a class.
fn escape(rest: &mut Peekable<Chars>, out: &mut String) -> bool {
    let Some(c) = rest.next() else {
        out.push('\\');
        return false;
    };
    let mut class = |ranges: &str| {
        let _ = write!(out, "[{}{ranges}]", if c.is_ascii_uppercase() { "^" } else { "" });
        false
    };
    match c {
        'w' | 'W' => return class("a-zA-Z0-9_"),
        'd' | 'D' => return class("0-9"),
        's' | 'S' => return class(r"\x20\t-\r"),
        'h' | 'H' => return class(r"[\p{Zs}]\t"),
        'p' | 'P' => {
            let name: String = match rest.next() {
                Some('{') => rest.by_ref().take_while(|c| *c != '}').collect(),
                letter => letter.into_iter().collect(),
            };
            return match CLASSES.iter().find(|(known, _)| *known == name) {
                Some((_, ranges)) => class(ranges),
                None => class(&format!(r"\p{{{}}}", name.strip_prefix("Is").unwrap_or(&name))),
            };
        }
        'Q' => {
            while let Some(c) = rest.next().filter(|c| *c != '\\' || rest.next_if_eq(&'E').is_none()) {
                literal(c, out);
            }
        }
        'u' => literal(code_point(rest), out),
        '0' => {
            let digits = std::iter::from_fn(|| rest.next_if(|c| c.is_digit(8))).take(3);
            let code = digits.filter_map(|digit| digit.to_digit(8)).fold(0, |code, digit| code * 8 + digit);
            literal(char::from_u32(code).unwrap_or_default(), out);
        }
        _ if c.is_ascii_alphanumeric() => out.extend(['\\', c]),
        _ => literal(c, out),
    }
    true
}

/// The character of `\uXXXX`, or of a surrogate pair of those. A lone surrogate becomes its nearest character.
fn code_point(rest: &mut Peekable<Chars>) -> char {
    let unit =
        |rest: &mut Peekable<Chars>| u16::from_str_radix(&rest.take(4).collect::<String>(), 16).unwrap_or(0xFFFD);
    let first = unit(rest);
    let mut ahead = rest.clone();
    if ahead.next() == Some('\\')
        && ahead.next() == Some('u')
        && let Some(Ok(pair)) = char::decode_utf16([first, unit(&mut ahead)]).next()
        && pair.len_utf16() == 2
    {
        *rest = ahead;
        return pair;
    }
    char::from_u32(first.into()).unwrap_or(if first < 0xDC00 { '\u{D7FF}' } else { '\u{E000}' })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_java() {
        for (pattern, matching, other) in [
            ("a|b", "b", "ab"),
            (r"\w+", "a_1", "é"),
            (r"[\w-.]+", "a-b.c", "a,b"),
            (r"[\w+=,.@-]{1,2048}", "a@b-", ""),
            (r"[a-z0-9-_]+", "a-_", "A"),
            (r"[+--]", ",", "."),
            (r"\p{Punct}\p{XDigit}\P{Alpha}", "$f1", "$g1"),
            (r"\Qa.b\E\<\h", "a.b< ", "axb< "),
            (r"[\u0020-\uD7FF\uD800\uDC00-\uDBFF\uDFFF]+", "a😀", "\n"),
            (r"(?!aws:)[a-z:&&[^x]]+", "my:tag", "aws:tag"),
            (r"[^]~~]\055", "a-", "~-"),
        ] {
            let compiled = Pattern::new(pattern).unwrap();
            assert_eq!((compiled.matches(matching), compiled.matches(other)), (Ok(true), Ok(false)), "{pattern}");
        }
    }

    #[test]
    fn long_runs_of_unicode_classes_are_checked() {
        let pattern = Pattern::new(r"[\p{L}\p{Z}\p{N}_.:/=+\-@]{1,256}\h\P{N}").unwrap();
        for (text, expected) in [("Team 7\tx", true), ("Team#7 x", false), ("Team 7", false), ("Équipe ٧ é", true)] {
            assert_eq!(pattern.matches(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn runaway_backtracking_is_cut_short() {
        assert!(Pattern::new(r"(a*)*\1(?=b)").unwrap().matches(&"a".repeat(64)).is_err());
    }
}

//! Finds any of many secrets in a text, in any case, at a cost that hardly depends on how many there are.
//!
//! This is for text that no mark can follow into, such as a macro's output or a handler's message.

use std::collections::BTreeMap;
use std::ops::{Bound, Range};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use crate::events::{MASK, Text};

/// A text of this many bytes does not turn up by chance, unless it is a plain word.
pub const DISTINCTIVE: usize = 8;
/// This many letters are seldom a word that a message has by chance.
const DISTINCTIVE_LETTERS: usize = 12;
/// Only so much of a secret is cut into parts.
pub const LONGEST_CUT: usize = 1024;

/// What a search costs of a budget.
pub const WORK_PER_BYTE_SEARCHED: usize = 8;
/// Ordinary text takes a few comparisons for each byte. Only long repetitions of a long entry come near this.
const MOST_COMPARISONS_PER_BYTE: usize = 64;

/// Where an entry counts as found. The shorter it is, the likelier it is to be a part of something else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// Not within a word, nor within an id such as `us-east-1` or `task:1`.
    Alone,
    /// Not within a word.
    Word,
    Anywhere,
}

#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    /// The entries are in lower case.
    entries: BTreeMap<Text, Fit>,
}

impl Dictionary {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn add(&mut self, text: &str) {
        match text.len() {
            ..4 => self.add_as(text, Fit::Alone),
            4..6 => self.add_as(text, Fit::Word),
            _ => self.add_as(text, Fit::Anywhere),
        }
    }

    pub fn add_as(&mut self, text: &str, fit: Fit) {
        if MASK.contains(text) {
            return;
        }
        let other_cases = (!text.is_ascii()).then(|| [text.to_lowercase(), text.to_uppercase()]);
        for text in other_cases.iter().flatten().map(String::as_str).chain([text]) {
            let known = self.entries.entry(text.to_ascii_lowercase().into()).or_insert(fit);
            *known = fit.max(*known);
        }
    }

    /// Adds the secret in base64, both by itself and as it reads at each offset within a longer text.
    pub fn add_encodings(&mut self, secret: &str) {
        let whole = STANDARD_NO_PAD.encode(secret);
        let inner = (0..3).filter_map(|skipped| {
            let rest = secret.as_bytes().get(skipped..)?;
            Some(STANDARD_NO_PAD.encode(&rest[..rest.len() / 3 * 3]))
        });
        inner.chain([whole]).filter(|it| it.len() >= DISTINCTIVE).for_each(|encoded| self.add(&encoded));
    }

    /// Adds the words of the secret, and each stretch of it that is long enough to be told from chance.
    pub fn add_parts(&mut self, secret: &str) {
        self.add_all_parts(&secret[..secret.floor_char_boundary(LONGEST_CUT)]);
    }

    /// It takes an entry for each character, so the caller has to bound the length.
    pub fn add_all_parts(&mut self, secret: &str) {
        let is_letters = |text: &str| text.chars().all(char::is_alphabetic);
        for word in secret.split(|it: char| !it.is_alphanumeric()) {
            if word.len() >= if is_letters(word) { 6 } else { 4 } {
                self.add_as(word, Fit::Word);
            }
        }
        for (start, _) in secret.char_indices() {
            let mut stretches =
                (DISTINCTIVE..=DISTINCTIVE_LETTERS).filter_map(|length| secret.get(start..start + length));
            stretches.find(|it| !is_letters(it) || it.len() == DISTINCTIVE_LETTERS).inspect(|it| self.add(it));
        }
    }

    /// The longest entry at each place where there is one. They may overlap. If the search takes too long, all the rest
    /// of the text counts as found.
    pub fn find(&self, text: &str) -> Vec<(Range<usize>, &Text)> {
        if self.is_empty() {
            return Vec::new();
        }
        let text = text.to_ascii_lowercase();
        let (mut found, mut comparisons) = (Vec::new(), 0);
        for (start, _) in text.char_indices() {
            let entry = self.longest_at(&text, start, &mut comparisons);
            found.extend(entry.map(|entry| (start..start + entry.len(), entry)));
            if comparisons > (text.len() + LONGEST_CUT) * MOST_COMPARISONS_PER_BYTE {
                found.extend(entry.or(self.entries.keys().next()).map(|entry| (start..text.len(), entry)));
                break;
            }
        }
        found
    }

    pub fn is_in(&self, text: &str) -> bool {
        !self.find(text).is_empty()
    }

    /// An entry that the text begins with sorts before it, and so does all between the two, which begins with it too.
    fn longest_at(&self, text: &str, start: usize, comparisons: &mut usize) -> Option<&Text> {
        let mut rest = &text[start..];
        while !rest.is_empty() {
            let (entry, fit) = self.entries.range::<str, _>((Bound::Unbounded, Bound::Included(rest))).next_back()?;
            let shared = if rest.starts_with(&**entry) {
                *comparisons += entry.len();
                if fit.holds(&text[..start], &text[start + entry.len()..]) {
                    return Some(entry);
                }
                entry.len() - 1
            } else {
                entry.bytes().zip(rest.bytes()).take_while(|(left, right)| left == right).count()
            };
            *comparisons += shared + 1;
            rest = &rest[..rest.floor_char_boundary(shared)];
        }
        None
    }
}

impl<T: AsRef<str>> FromIterator<T> for Dictionary {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Dictionary {
        let mut dictionary = Dictionary::default();
        texts.into_iter().for_each(|text| dictionary.add(text.as_ref()));
        dictionary
    }
}

impl Fit {
    fn holds(self, before: &str, after: &str) -> bool {
        self.ends_at(before.chars().rev()) && self.ends_at(after.chars())
    }

    fn ends_at(self, mut outwards: impl Iterator<Item = char>) -> bool {
        match (self, outwards.next()) {
            (Fit::Anywhere, _) | (_, None) => true,
            (Fit::Alone, Some('-' | '_' | '.' | ':' | '/')) => outwards.next().is_none_or(char::is_whitespace),
            (_, Some(next)) => !next.is_alphanumeric(),
        }
    }
}

/// The text with one mask for each run of what the dictionaries find in it.
pub fn scrub<'a>(text: &str, dictionaries: impl IntoIterator<Item = &'a Dictionary>) -> String {
    let mut found: Vec<_> = dictionaries.into_iter().flat_map(|it| it.find(text)).map(|(place, _)| place).collect();
    found.sort_unstable_by_key(|place| place.start);
    let (mut scrubbed, mut copied) = (String::with_capacity(text.len()), 0);
    for Range { start, end } in found {
        if start >= copied {
            scrubbed.extend([&text[copied..start], MASK]);
        }
        copied = copied.max(end);
    }
    scrubbed + &text[copied..]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{prop_assert_eq, proptest};

    use super::*;

    #[test]
    fn a_secret_is_found_where_it_cannot_be_chance() {
        let cases = [
            (
                "1",
                "1 is not in us-east-1, task:1 or 10.0.0.1, nor is [1].",
                "**** is not in us-east-1, task:1 or 10.0.0.1, nor is [****].",
            ),
            ("1234", "pin:1234 of 012345", "pin:**** of 012345"),
            ("Hunter2", "xHUNTER2y", "x****y"),
            ("Schlüssel", "SCHLÜSSEL", "****"),
            ("user:swordfish", "The user's swordfish", "The user's ****"),
            ("password123", "MasterUserPassword is not password12", "MasterUserPassword is not ****"),
            ("hunter2hunter2", "aHVudGVyMmh1bnRlcjI= eGh1bnRlcjJodW50ZXIy", "****= eGh1****"),
        ];
        for (secret, text, expected) in cases {
            let mut dictionary = Dictionary::from_iter([secret]);
            dictionary.add_encodings(secret);
            dictionary.add_parts(secret);
            assert_eq!(scrub(text, [&dictionary]), expected);
        }
    }

    #[test]
    fn a_search_that_would_be_quadratic_masks_the_rest() {
        let dictionary = Dictionary::from_iter(["a".repeat(50_000) + "0"]);
        let scrubbed = scrub(&format!("No {} found", "a".repeat(100_000)), [&dictionary]);
        assert!(scrubbed.starts_with("No ") && scrubbed.ends_with(MASK) && scrubbed.len() < 300);
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn it_finds_what_a_plain_search_finds(
            entries in proptest::collection::vec("[ab中丮]{1,4}", 0..8),
            text in "[abAB中丮]{0,24}",
        ) {
            let mut dictionary = Dictionary::default();
            entries.iter().for_each(|entry| dictionary.add_as(entry, Fit::Anywhere));
            let lower = text.to_ascii_lowercase();
            let longest = |start: usize| entries.iter().filter(|it| lower[start..].starts_with(*it)).map(String::len).max();
            let expected = lower.char_indices().filter_map(|(start, _)| Some(start..start + longest(start)?));
            let found = dictionary.find(&text).into_iter().map(|(place, _)| place);
            prop_assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
        }
    }
}

use proptest::prelude::{Strategy, prop_assert_eq, prop_oneof, proptest};

use super::*;

fn matches(pattern: &str, text: &str) -> Result<bool, String> {
    Pattern::new(pattern)?.matches(text)
}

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
        (r"(?i)[^a]é\p{Lu}", "bÉx", "AÉx"),
        (r"(?<x>a|b)c*+\k<x>(?<!aca)", "bcb", "aca"),
        (r"(a*)*\1b\R", "aab\r\n", "aab"),
        ("[a-z]+{1,64}", "ab", ""),
        (r"\x{41}{2}?b{1,}", "AAb", "Ab"),
        ("[[:alnum:]]+", "an:", "abc"),
        (r"[^]~~]\055", "a-", "~-"),
    ] {
        assert_eq!((matches(pattern, matching), matches(pattern, other)), (Ok(true), Ok(false)), "{pattern}");
    }
}

#[test]
fn a_brace_that_begins_no_repetition_is_an_error() {
    for pattern in ["^{.*}$", "a{,2}", "a{1"] {
        assert!(matches(pattern, "{}").is_err(), "{pattern}");
    }
}

#[test]
fn long_runs_of_unicode_classes_are_checked() {
    let pattern = r"[\p{L}\p{Z}\p{N}_.:/=+\-@]{1,256}\h\P{N}";
    for (text, expected) in [("Team 7\tx", true), ("Team#7 x", false), ("Team 7", false), ("Équipe ٧ é", true)] {
        assert_eq!(matches(pattern, text), Ok(expected), "{text}");
    }
}

#[test]
fn a_long_loop_gives_characters_back_and_pays_for_each_round() {
    for length in [0, 63, 64, 65, 200] {
        let text = format!("b{}", "a".repeat(length));
        assert_eq!((matches("[ab]*ba*", &text), matches("[ab]*[ab]*bb", &text)), (Ok(true), Ok(false)), "{length}");
        let mut steps = Steps::default();
        assert_eq!(Pattern::new("[ab]*").unwrap().matches_counting(&text, &mut steps), Ok(true));
        assert_eq!(steps.0, 7 * text.len() + 8);
    }
}

#[test]
fn patterns_that_backtrack_exponentially_still_get_a_verdict() {
    let text = format!("{}!", "a".repeat(4095));
    for pattern in ["([a-z0-9]+-?)*", "(a|a|aa)+", "(?=.*a)(a*)*(a*)*b", r"([a-z]{1,63}\.?)+", "((?!--).)*a"] {
        assert_eq!(matches(pattern, &text), Ok(false), "{pattern}");
    }
}

#[test]
fn a_pattern_is_bounded_with_all_its_look_arounds() {
    assert!(matches(r"(a*)*\1(?=b)", &"a".repeat(64)).unwrap_err().contains("steps"));
    assert!(matches("((?=((?=.*$).)*$).)*", &"a".repeat(4096)).unwrap_err().contains("steps"));
    let large = "(?=(?:(?:ab){999}){300}|)";
    assert_eq!(matches(large, ""), Ok(true));
    for pattern in [&large.repeat(400), "(?:(?:){99999999}){99999999}", &r"(?i)[\x{1}-\x{10FFFF}]".repeat(2000)] {
        assert!(matches(pattern, "").is_err(), "{pattern:.40}");
    }
}

#[test]
fn the_patterns_of_a_template_are_bounded_together_and_equal_ones_count_once() {
    let (mut patterns, large) = (Patterns::default(), |count| Text::from(format!("(?:(?:ab){{999}}){{{count}}}")));
    assert!((0..200).all(|_| patterns.compile(&large(300)).is_ok()));
    assert!((301..310).any(|count| patterns.compile(&large(count)).is_err()));

    let mut patterns = Patterns::default();
    for most in 256..456 {
        let tag = format!(r"(?i)^(?!aws:)[\p{{L}}\p{{Z}}\p{{N}}_.:/=+\-@]{{1,{most}}}$");
        assert_eq!(patterns.compile(&tag.into()).unwrap().matches("é"), Ok(true));
    }
}

fn any_pattern() -> impl Strategy<Value = String> {
    let leaf = r"a|b|é|\.|\[ab\]|\[\^a\]|\(\?i:A\)|\^|\$|\\b|\(\?<[=!]a\)";
    leaf.prop_recursive(4, 16, 2, |inner| {
        prop_oneof![
            (inner.clone(), r"\|?", inner.clone()).prop_map(|(left, bar, right)| format!("(?:{left}{bar}{right})")),
            (inner.clone(), r"([*+?]|\{2\}|\{0,2\}|\{2,\})\??").prop_map(|(item, times)| format!("(?:{item}){times}")),
            (r"\?=|\?!|", inner).prop_map(|(kind, item)| format!("({kind}{item})")),
            r"\(\?>(a\|ab|\[ab\]\{0,2\}\??|a\*\??)\)",
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn verdicts_are_those_of_fancy_regex(pattern in any_pattern(), texts in proptest::collection::vec("[abAé ]{0,4}", 24)) {
        let Ok(reference) = fancy_regex::Regex::new(&format!(r"\A(?:{pattern})\z")) else { return Ok(()) };
        for text in &texts {
            prop_assert_eq!(matches(&pattern, text), Ok(reference.is_match(text)?), "{:?}", text);
        }
    }

    /// The padding takes a text across the edge of a block of positions, and past the size of a table of them.
    #[test]
    fn an_unanchored_pattern_is_found_where_fancy_regex_finds_it(
        pattern in any_pattern(),
        padding in prop_oneof![4 => 0..1_usize, 4 => 58..66_usize, 1 => 2000..2001_usize],
        texts in proptest::collection::vec("[abAé ]{0,6}", 8),
    ) {
        let Ok(reference) = fancy_regex::Regex::new(&pattern) else { return Ok(()) };
        let own = Unanchored::new(&pattern).unwrap();
        for text in texts.iter().map(|text| "b".repeat(padding) + text) {
            if let Some((own, expected)) = own.is_found(&text, &mut Steps::at_most(100_000)).zip(reference.is_match(&text).ok()) {
                prop_assert_eq!(own, expected, "{:?}", text);
            }
        }
    }
}

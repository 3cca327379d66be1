use std::collections::BTreeSet;
use std::ops::Range;

use rand_core::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

const LONGEST_INPUT: usize = 256 << 10;
const EDGES: &str = "0 1 -1 255 65536 4294967296 9223372036854775807 -9223372036854775808 18446744073709551615 1e999 \
    null true é 𝄞 \0 \r \t \n \u{85} \u{FEFF}";

pub struct Mutator {
    random: Pcg64Mcg,
    tokens: Vec<Vec<u8>>,
    /// Those of the seeds.
    words: Vec<Vec<u8>>,
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric()
}

impl Mutator {
    pub fn new(seed: u64, dictionary: &str, seeds: &[Vec<u8>]) -> Mutator {
        let words = seeds.iter().flat_map(|seed| seed.split(|byte| !is_in_word(byte))).map(<[u8]>::to_vec);
        Mutator {
            random: Pcg64Mcg::seed_from_u64(seed),
            tokens: dictionary.split(' ').chain(EDGES.split(' ')).map(Vec::from).collect(),
            words: words.collect::<BTreeSet<_>>().into_iter().collect(),
        }
    }

    pub fn mutant(&mut self, corpus: &[Vec<u8>]) -> Vec<u8> {
        let mut input = corpus[self.below(corpus.len())].clone();
        for _ in 0..[1, 1, 1, 2, 2, 4][self.below(6)] {
            let other = &corpus[self.below(corpus.len())];
            let (place, replacement) = self.edit(&input, other);
            input.splice(place, replacement);
        }
        input.truncate(LONGEST_INPUT);
        input
    }

    /// Edits of whole words and lines often leave the syntax sound, and so reach what lies behind the parser.
    fn edit(&mut self, input: &[u8], other: &[u8]) -> (Range<usize>, Vec<u8>) {
        let (at, token, word) =
            (self.below(input.len() + 1), self.below(self.tokens.len()), self.below(self.words.len()));
        let (token, word) = (self.tokens[token].clone(), self.words[word].clone());
        let short = at..input.len().min(at + 1 + self.below(12));
        let in_line = |byte: &u8| *byte != b'\n';
        let (line, this_word) = (around(input, at, in_line), around(input, at, is_in_word));
        let elsewhere = self.below(other.len() + 1);
        match self.below(14) {
            0 => (at..input.len().min(at + 1), vec![self.below(256) as u8]),
            1 => (short, Vec::new()),
            2 => (at..at, token),
            3 => (at..at, input[short].repeat([1, 3, 200][self.below(3)])),
            4 => (at..input.len(), other[elsewhere..][..self.below(other.len() - elsewhere + 1)].to_vec()),
            5 => (line, Vec::new()),
            6 => (line.start..line.start, [&other[around(other, elsewhere, in_line)], b"\n"].concat()),
            7 => (
                this_word.start..line.end,
                other[around(other, elsewhere, is_in_word).start..around(other, elsewhere, in_line).end].to_vec(),
            ),
            8..=10 => (this_word, token),
            _ => (this_word, word),
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.random.next_u64() % bound as u64) as usize
    }
}

/// The run of bytes about a place that all pass the test.
fn around(input: &[u8], at: usize, test: impl Fn(&u8) -> bool) -> Range<usize> {
    let passes = |byte: &&u8| test(byte);
    at - input[..at].iter().rev().take_while(passes).count()..at + input[at..].iter().take_while(passes).count()
}

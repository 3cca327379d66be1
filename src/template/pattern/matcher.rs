//! Runs a compiled pattern by backtracking, as Java does, and counts every step.

use fancy_regex::{Assertion, LookAround};

use super::program::{Instruction, Program};
use super::{Steps, TooManySteps};

/// Remembering a choice takes about as long as this many instructions.
const STEPS_PER_CHOICE: usize = 3;

/// A round of a loop over one class reads a character, jumps back and makes the choice again.
const STEPS_PER_ROUND: usize = 3 + STEPS_PER_CHOICE;
/// Most searches meet no more choices than this.
const USUAL_CHOICES: usize = 16;
/// In words of [`Met::Table`].
const LARGEST_TABLE: usize = 512;

type Result<T> = std::result::Result<T, TooManySteps>;

struct Matcher<'a> {
    program: &'a Program,
    text: Vec<char>,
    slots: Vec<Option<usize>>,
    steps: &'a mut Steps,
}

/// A place in the program, and a position in the text.
#[derive(Clone, Copy)]
struct Thread {
    place: usize,
    position: usize,
}

/// What to do on the way back from a failure.
enum Undo {
    /// Tries `count` neighbouring positions in turn, from the thread's, going by `stride`.
    Resume {
        thread: Thread,
        count: u32,
        stride: i8,
    },
    Restore {
        slot: u32,
        position: Option<usize>,
    },
}

/// The search for one way through the whole pattern, or through the body of a look-around.
struct Search {
    undo: Vec<Undo>,
    met: Met,
}

/// The choices that have been met: by place and by block of 64 positions, a bit for each position.
enum Met {
    Table {
        words: Vec<u64>,
        blocks: usize,
    },
    /// This is for where a table would take longer to clear than the search may take to run.
    Map(foldhash::HashMap<(u32, u32), u64>),
}

/// Whether the program matches from the start of the text.
pub fn matches(program: &Program, text: &str, steps: &mut Steps) -> Result<bool> {
    let (mut matcher, mut search) = begin(program, text, steps)?;
    Ok(matcher.run(&mut search, Thread { place: 0, position: 0 }, None)?.is_some())
}

/// Whether the program matches from anywhere in the text.
pub fn is_found(program: &Program, text: &str, steps: &mut Steps) -> Result<bool> {
    let (mut matcher, mut search) = begin(program, text, steps)?;
    for position in 0..=matcher.text.len() {
        let may_start = match program.instructions[0] {
            Instruction::Assert(Assertion::StartText) if position > 0 => break,
            Instruction::Class(class) => matcher.is_in_class(class, position),
            _ => true,
        };
        if may_start && matcher.run(&mut search, Thread { place: 0, position }, None)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn begin<'a>(program: &'a Program, text: &str, steps: &'a mut Steps) -> Result<(Matcher<'a>, Search)> {
    steps.add(text.len() + program.slots)?;
    let text: Vec<_> = if text.is_ascii() { text.bytes().map(char::from).collect() } else { text.chars().collect() };
    let blocks = (text.len() + 1) / 64 + 1;
    let met = match program.instructions.len().saturating_mul(blocks) {
        words @ ..=LARGEST_TABLE => Met::Table { words: vec![0; words], blocks },
        _ => Met::Map(Default::default()),
    };
    let search = Search { undo: Vec::with_capacity(USUAL_CHOICES), met };
    Ok((Matcher { program, text, slots: vec![None; program.slots], steps }, search))
}

impl Met {
    fn word(&mut self, place: usize, block: usize) -> &mut u64 {
        match self {
            Met::Table { words, blocks } => &mut words[place * *blocks + block],
            Met::Map(words) => words.entry((place as u32, block as u32)).or_default(),
        }
    }
}

impl Thread {
    fn jump(self, offset: i32) -> Thread {
        Thread { place: self.place.wrapping_add_signed(offset as isize), ..self }
    }

    /// The next instruction, after this many characters.
    fn advance(self, characters: usize) -> Thread {
        Thread { place: self.place + 1, position: self.position + characters }
    }
}

impl Matcher<'_> {
    /// Searches the body of a look-around or of an atomic group.
    fn search(&mut self, start: Thread, wanted_end: Option<usize>) -> Result<Option<usize>> {
        self.run(&mut Search { undo: Vec::new(), met: Met::Map(Default::default()) }, start, wanted_end)
    }

    /// Where the first way to a `Match` ends. With `wanted_end`, only one that ends there counts.
    fn run(&mut self, search: &mut Search, start: Thread, wanted_end: Option<usize>) -> Result<Option<usize>> {
        let mut next = Some(start);
        while let Some(thread) = next.or_else(|| self.backtrack(search)) {
            self.steps.add(1)?;
            next = match self.program.instructions[thread.place] {
                Instruction::Match if wanted_end.is_none_or(|end| end == thread.position) => {
                    return Ok(Some(thread.position));
                }
                instruction => self.step(instruction, thread, search)?,
            };
        }
        Ok(None)
    }

    fn backtrack(&mut self, search: &mut Search) -> Option<Thread> {
        loop {
            match search.undo.pop()? {
                Undo::Restore { slot, position } => self.slots[slot as usize] = position,
                Undo::Resume { thread, count, stride } => {
                    if count > 1 {
                        let thread = Thread { position: thread.position.wrapping_add_signed(stride.into()), ..thread };
                        search.undo.push(Undo::Resume { thread, count: count - 1, stride });
                    }
                    return Some(thread);
                }
            }
        }
    }

    /// Where to go on, or None to backtrack.
    fn step(&mut self, instruction: Instruction, thread: Thread, search: &mut Search) -> Result<Option<Thread>> {
        if matches!(instruction, Instruction::Split(..) | Instruction::Run { .. }) && self.is_repeat(thread, search)? {
            return Ok(None);
        }
        let (classes, rest) = (&self.program.classes, &self.text[thread.position..]);
        Ok(match instruction {
            Instruction::Class(_) => self.characters(thread)?,
            Instruction::Run { class, least, most, is_greedy } => {
                let found = rest.iter().take(most as usize).take_while(|c| classes[class as usize].contains(**c));
                let found = found.count();
                self.steps.add(found)?;
                let Some(spare) = (found as u32).checked_sub(least) else { return Ok(None) };
                let (first, stride) = if is_greedy { (found, -1) } else { (least as usize, 1) };
                search.undo.push(Undo::Resume { thread: thread.advance(first), count: spare + 1, stride });
                None
            }
            Instruction::Split(1, 3)
                if self.slots.is_empty()
                    && let [Instruction::Class(class), Instruction::Jump(-2), ..] =
                        self.program.instructions[thread.place + 1..] =>
            {
                Some(self.greedy_loop(class, thread, search)?)
            }
            Instruction::Split(first, second) => {
                search.undo.push(Undo::Resume { thread: thread.jump(second), count: 1, stride: 0 });
                Some(thread.jump(first))
            }
            Instruction::Jump(offset) => Some(thread.jump(offset)),
            Instruction::Assert(assertion) => self.holds(assertion, thread.position)?.then(|| thread.advance(0)),
            Instruction::Look { kind, end, reach } => self.look(kind, thread, reach)?.then(|| thread.jump(end)),
            Instruction::Atomic { end } => {
                self.search(thread.advance(0), None)?.map(|position| Thread { position, ..thread.jump(end) })
            }
            Instruction::Save(slot) => {
                self.steps.add(STEPS_PER_CHOICE)?;
                search.undo.push(Undo::Restore { slot, position: self.slots[slot as usize].replace(thread.position) });
                Some(thread.advance(0))
            }
            Instruction::LeaveIfEmpty { slot, exit } => {
                Some(thread.jump(if self.slots[slot as usize] == Some(thread.position) { exit } else { 1 }))
            }
            Instruction::Backreference { slot, is_case_ignored } => {
                let ends = self.slots[slot as usize].zip(self.slots[slot as usize + 1]);
                let Some(group) = ends.and_then(|(start, end)| self.text.get(start..end)) else { return Ok(None) };
                let is_same = |(a, b): &(&char, &char)| a == b || (is_case_ignored && a.eq_ignore_ascii_case(b));
                let same = group.iter().zip(rest).take_while(is_same).count();
                self.steps.add(same)?;
                (same == group.len()).then(|| thread.advance(same))
            }
            Instruction::Match => None,
        })
    }

    fn is_in_class(&self, class: u32, position: usize) -> bool {
        self.text.get(position).is_some_and(|c| self.program.classes[class as usize].contains(*c))
    }

    /// Takes all the instructions from here on that each read one character, as those of a word do.
    fn characters(&mut self, start: Thread) -> Result<Option<Thread>> {
        let mut thread = start;
        while let Instruction::Class(class) = self.program.instructions[thread.place] {
            if !self.is_in_class(class, thread.position) {
                return self.steps.add(thread.place - start.place).map(|()| None);
            }
            thread = thread.advance(1);
        }
        // The first has been paid for.
        self.steps.add(thread.place - start.place - 1).map(|()| Some(thread))
    }

    /// Takes all the rounds of a loop such as `[a-z]*` at once, for the same steps. Most of a match is such loops.
    fn greedy_loop(&mut self, class: u32, thread: Thread, search: &mut Search) -> Result<Thread> {
        let (class, mut end) = (&self.program.classes[class as usize], thread.position);
        let mut is_repeat;
        // The loop comes back to its choice at each position after the first. One block of those is tried at a time.
        loop {
            let (block, first) = ((end + 1) / 64, (end + 1) % 64);
            let met = search.met.word(thread.place, block);
            let unmet = (*met >> first).trailing_zeros() as usize;
            let tried = self.text[end..].iter().take((unmet + 1).min(64 - first));
            let found = tried.take_while(|c| class.contains(**c)).count();
            let fresh = found.min(unmet);
            *met |= u64::MAX.unbounded_shr(64 - fresh as u32) << first;
            (end, is_repeat) = (end + fresh, fresh < found);
            if first + fresh < 64 {
                break;
            }
        }
        let rounds = end - thread.position;
        self.steps.add(rounds * STEPS_PER_ROUND + if is_repeat { STEPS_PER_ROUND } else { 1 })?;
        let exit = Thread { position: end, ..thread.jump(3) };
        if rounds > 0 {
            search.undo.push(Undo::Resume {
                thread: Thread { position: end - 1, ..exit },
                count: rounds as u32,
                stride: -1,
            });
        }
        Ok(exit)
    }

    /// A choice that is met again at the same position leads nowhere new, and so `(a+)+` is not exponential. That does
    /// not hold with back-references, where the way that led to it matters too.
    fn is_repeat(&mut self, thread: Thread, search: &mut Search) -> Result<bool> {
        self.steps.add(STEPS_PER_CHOICE)?;
        if !self.slots.is_empty() {
            return Ok(false);
        }
        let block = search.met.word(thread.place, thread.position / 64);
        let (before, bit) = (*block, 1 << (thread.position % 64));
        *block |= bit;
        Ok(before & bit != 0)
    }

    fn look(&mut self, kind: LookAround, thread: Thread, reach: u32) -> Result<bool> {
        let (body, here) = (thread.advance(0), thread.position);
        if matches!(kind, LookAround::LookAhead | LookAround::LookAheadNeg) {
            return Ok(self.search(body, None)?.is_some() == (kind == LookAround::LookAhead));
        }
        for position in (here.saturating_sub(reach as usize)..=here).rev() {
            if self.search(Thread { position, ..body }, Some(here))?.is_some() {
                return Ok(kind == LookAround::LookBehind);
            }
        }
        Ok(kind == LookAround::LookBehindNeg)
    }

    fn holds(&mut self, assertion: Assertion, position: usize) -> Result<bool> {
        let (before, after) = (self.text[..position].last(), self.text.get(position));
        let is_word = |c: Option<&char>| c.is_some_and(|c| regex_syntax::is_word_character(*c));
        Ok(match assertion {
            Assertion::StartText => before.is_none(),
            Assertion::EndText => after.is_none(),
            Assertion::EndTextIgnoreTrailingNewlines { .. } => {
                let newlines = self.text[position..].iter().take_while(|c| **c == '\n').count();
                self.steps.add(newlines)?;
                position + newlines == self.text.len()
            }
            Assertion::StartLine { .. } | Assertion::StartLineOniguruma { .. } => before.is_none_or(|c| *c == '\n'),
            Assertion::EndLine { .. } => after.is_none_or(|c| *c == '\n'),
            Assertion::WordBoundary => is_word(before) != is_word(after),
            Assertion::NotWordBoundary => is_word(before) == is_word(after),
            Assertion::LeftWordBoundary => !is_word(before) && is_word(after),
            Assertion::RightWordBoundary => is_word(before) && !is_word(after),
            Assertion::LeftWordHalfBoundary => !is_word(before),
            Assertion::RightWordHalfBoundary => !is_word(after),
        })
    }
}

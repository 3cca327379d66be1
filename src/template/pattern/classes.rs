//! Sets of characters, such as `[\p{L}_&&[^x]]`.
//!
//! `regex-syntax` can build a whole class in one call, but 16 KiB of them can take it seconds. Here each part is paid
//! for as it is built.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, ClassBracketed, ClassSet, ClassSetBinaryOpKind, ClassSetItem};
use regex_syntax::hir::{self, ClassUnicode, ClassUnicodeRange, HirKind};

use super::Size;

/// No later character has another case.
const LAST_WITH_CASE: char = '\u{1FFFF}';
/// Looking up the cases of this many characters takes as long as compiling one byte.
const FOLDED_PER_BYTE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Case {
    Exact,
    Ignored,
}

pub struct Builder<'a> {
    /// The class is in the syntax of `regex-syntax`. It matches one character.
    pub source: &'a str,
    pub case: Case,
    pub size: &'a mut Size,
}

#[derive(Debug)]
pub struct Class {
    /// A bit for each ASCII character, since `\p{L}` alone has hundreds of ranges to search.
    ascii: [u64; 2],
    all: ClassUnicode,
}

impl From<ClassUnicode> for Class {
    fn from(all: ClassUnicode) -> Class {
        let ranges = all.ranges().iter().take_while(|range| range.start().is_ascii());
        let codes = ranges.flat_map(|range| u32::from(range.start())..=u32::from(range.end()).min(127));
        let bits = codes.fold(0_u128, |bits, code| bits | 1 << code);
        Class { ascii: [bits as u64, (bits >> 64) as u64], all }
    }
}

impl Class {
    pub fn contains(&self, c: char) -> bool {
        if let Some(bits) = self.ascii.get(c as usize / 64) {
            return bits >> (c as usize % 64) & 1 == 1;
        }
        let ranges = self.all.ranges();
        ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
    }
}

fn range(first: char, last: char) -> ClassUnicode {
    ClassUnicode::new([ClassUnicodeRange::new(first, last)])
}

impl Builder<'_> {
    pub fn build(&mut self) -> Result<ClassUnicode, String> {
        match &Parser::new().parse(self.source).map_err(|error| error.kind().to_string())? {
            Ast::ClassBracketed(class) => self.bracketed(class),
            Ast::Literal(literal) => self.in_every_case(range(literal.c, literal.c)),
            _ => self.named(self.source),
        }
    }

    fn bracketed(&mut self, brackets: &ClassBracketed) -> Result<ClassUnicode, String> {
        let mut class = self.set(&brackets.kind)?;
        if brackets.negated {
            class.negate();
        }
        Ok(class)
    }

    fn set(&mut self, set: &ClassSet) -> Result<ClassUnicode, String> {
        let class = match set {
            ClassSet::Item(item) => self.item(item)?,
            ClassSet::BinaryOp(operation) => {
                let (mut left, right) = (self.set(&operation.lhs)?, self.set(&operation.rhs)?);
                match operation.kind {
                    ClassSetBinaryOpKind::Intersection => left.intersect(&right),
                    ClassSetBinaryOpKind::Difference => left.difference(&right),
                    ClassSetBinaryOpKind::SymmetricDifference => left.symmetric_difference(&right),
                }
                left
            }
        };
        self.size.add(size_of_val(class.ranges()))?;
        Ok(class)
    }

    fn item(&mut self, item: &ClassSetItem) -> Result<ClassUnicode, String> {
        match item {
            ClassSetItem::Empty(_) => Ok(ClassUnicode::empty()),
            ClassSetItem::Literal(literal) => self.in_every_case(range(literal.c, literal.c)),
            ClassSetItem::Range(ends) => self.in_every_case(range(ends.start.c, ends.end.c)),
            ClassSetItem::Bracketed(class) => self.bracketed(class),
            ClassSetItem::Union(union) => {
                let mut ranges = Vec::new();
                for item in &union.items {
                    ranges.extend_from_slice(self.item(item)?.ranges());
                }
                Ok(ClassUnicode::new(ranges))
            }
            named => self.named(&format!("[{}]", &self.source[named.span().start.offset..named.span().end.offset])),
        }
    }

    /// A class from Unicode's tables, such as `\p{L}`.
    fn named(&mut self, name: &str) -> Result<ClassUnicode, String> {
        let unknown = || format!("{name} is not a known class of characters");
        let class = match regex_syntax::parse(name).map_err(|_| unknown())?.into_kind() {
            HirKind::Class(hir::Class::Unicode(class)) => class,
            HirKind::Literal(hir::Literal(bytes)) => {
                ClassUnicode::new(String::from_utf8_lossy(&bytes).chars().map(|c| ClassUnicodeRange::new(c, c)))
            }
            _ => return Err(unknown()),
        };
        self.size.add(size_of_val(class.ranges()))?;
        self.in_every_case(class)
    }

    fn in_every_case(&mut self, mut class: ClassUnicode) -> Result<ClassUnicode, String> {
        if self.case == Case::Ignored {
            let mut cased = range('\0', LAST_WITH_CASE);
            cased.intersect(&class);
            self.size.add(cased.iter().map(ClassUnicodeRange::len).sum::<usize>() / FOLDED_PER_BYTE)?;
            cased.case_fold_simple();
            class.union(&cased);
        }
        Ok(class)
    }
}

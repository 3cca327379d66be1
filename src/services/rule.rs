//! One thing that a service refuses, and the write that it looks at.

use super::{Account, Failure, Held, Node};

pub struct Rule {
    /// Stable, since users pass it to `--skip-rule`. It begins with the service, as in `sqs-queue-name`.
    pub id: &'static str,
    pub types: &'static [&'static str],
    pub when: When,
    /// One sentence that says what AWS asks for.
    pub says: &'static str,
    /// The address of the page or the report that it rests on.
    pub source: &'static str,
    /// None lets the write pass, so `?` passes over whatever is absent or cannot be known.
    pub check: fn(&Write) -> Option<Failure>,
}

/// The writes that a rule judges. An update that changes no property meets no rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    /// Creates and updates. An update may leave a fault that was there before, and a rollback may bring it back.
    Write,
    /// A replacement is a create.
    Create,
    /// Updates in place, rollbacks among them. This is for rules about the step from one state to the next.
    Update,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Create,
    Update,
    Delete,
}

#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub change: Change,
    pub account: &'a Account<'a>,
    /// The resource as it is about to be, with its ids, or the one that is about to be deleted.
    pub resource: &'a Held,
    /// In an update, the resource as it is.
    pub before: Option<&'a Held>,
}

impl<'a> Write<'a> {
    /// A property of the resource. See [`Node::get`], also for why it is inlined.
    #[inline(always)]
    pub fn get(&self, path: &'a str) -> Node<'a> {
        self.resource.get(path)
    }

    /// All that a path with `*` leads to. See [`Node::each`].
    pub fn each(&self, path: &'a str) -> std::vec::IntoIter<Node<'a>> {
        self.resource.each(path)
    }

    pub fn is_type(&self, type_name: &str) -> bool {
        self.resource.is_type(type_name)
    }
}

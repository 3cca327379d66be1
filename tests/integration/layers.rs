//! Imports point down the map in docs/architecture.md, and run in no circle anywhere in `src/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// A step of a parent stack runs a phase of its child, so the modules in this folder may import each other.
const FOLDER_WITH_A_CIRCLE: &str = "engine::operation";

/// The names on the way to a module or an item, such as `["log", "Timeline"]`.
type ItemPath = Vec<String>;

/// Each module with the paths that it imports or spells out, as it writes them. Tests are left out.
struct Modules(BTreeMap<ItemPath, Vec<ItemPath>>);

static SOURCE: LazyLock<Modules> = LazyLock::new(|| {
    let mut modules = Modules(BTreeMap::new());
    modules.add(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
    modules
});

impl Modules {
    fn add(&mut self, folder: &Path, parent: &[String]) {
        for entry in fs::read_dir(folder).unwrap() {
            let file = entry.unwrap().path();
            let module = match file.file_stem().unwrap().to_str().unwrap() {
                "main" | "testing" | "tests" => continue,
                "lib" | "mod" => parent.to_vec(),
                name => [parent, &[name.to_owned()]].concat(),
            };
            if file.is_dir() {
                self.add(&file, &module);
            } else if file.extension().is_some_and(|it| it == "rs") {
                self.0.insert(module, paths_in(&fs::read_to_string(file).unwrap()));
            }
        }
    }

    /// The module that defines what `path` names in `module`. It follows a folder's re-exports.
    fn definer(&self, module: &[String], path: &[String]) -> ItemPath {
        let Some((name, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => self.definer(&[], rest),
            "self" => self.definer(module, rest),
            "super" => self.definer(&module[..module.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.definer(&child, rest),
            _ if !self.is_folder(module) => module.to_vec(),
            _ => match self.0[module].iter().find(|import| import.last() == Some(name) && import[0] != *name) {
                Some(import) => self.definer(module, &[import, rest].concat()),
                None => module.to_vec(),
            },
        }
    }

    fn is_folder(&self, module: &[String]) -> bool {
        // Children sort straight after their parent.
        self.0.range(module.to_vec()..).nth(1).is_some_and(|(next, _)| next.starts_with(module))
    }

    /// Every pair of a module and one that it imports from.
    fn imports(&self) -> BTreeSet<(&ItemPath, ItemPath)> {
        let pairs = self.0.iter().flat_map(|(module, paths)| paths.iter().map(move |path| (module, path)));
        pairs.map(|(module, path)| (module, self.definer(module, path))).collect()
    }
}

/// The paths in `use` statements, and those elsewhere that begin with `crate` or `super`.
fn paths_in(source: &str) -> Vec<ItemPath> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n");
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut spaced = String::new();
    for c in code.chars() {
        match c {
            ' ' | ':' => spaced.push(c),
            _ if is_in_word(c) => spaced.push(c),
            _ => spaced.extend([' ', c, ' ']),
        }
    }
    let spaced = spaced.replace("::", " :: ");
    let tokens: Vec<_> = spaced.split_whitespace().collect();
    let (mut rest, mut paths) = (&tokens[..], Vec::new());
    loop {
        rest = match rest {
            [] => return paths,
            ["use", tree @ ..] => read_tree(tree, Vec::new(), &mut paths),
            // A visibility such as `pub(in crate::state)` imports nothing.
            ["in", "crate", after @ ..] => after,
            ["crate" | "super", "::", ..] => read_tree(rest, Vec::new(), &mut paths),
            [_, after @ ..] => after,
        };
    }
}

/// Reads `a::b` or `a::{b, c::d}`, and gives the tokens that follow it.
fn read_tree<'a>(mut tokens: &'a [&'a str], mut path: ItemPath, paths: &mut Vec<ItemPath>) -> &'a [&'a str] {
    while let [name, "::", after @ ..] = tokens {
        path.push(name.to_string());
        tokens = after;
    }
    if tokens[0] != "{" {
        path.push(tokens[0].to_owned());
        paths.push(path);
        return &tokens[1..];
    }
    loop {
        tokens = match tokens {
            ["}", after @ ..] | [",", "}", after @ ..] => return after,
            ["as", _, after @ ..] => after,
            _ => read_tree(&tokens[1..], path.clone(), paths),
        };
    }
}

/// Each import that is part of a circle among the children of one folder. A child stands for all that is inside it.
fn imports_in_circles(modules: &Modules) -> Vec<String> {
    let mut between_siblings = BTreeMap::new();
    for (from, to) in modules.imports() {
        let depth = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
        if depth < from.len().min(to.len()) && from[..depth].join("::") != FOLDER_WITH_A_CIRCLE {
            let siblings = (from[..=depth].to_vec(), to[..=depth].to_vec());
            between_siblings.entry(siblings).or_insert(format!("{} imports {}", from.join("::"), to.join("::")));
        }
    }
    let leads_to = |start: &ItemPath, end: &ItemPath| {
        let (mut reached, mut unexplored) = (BTreeSet::new(), vec![start]);
        while let Some(module) = unexplored.pop() {
            let imported = between_siblings.keys().filter(|(from, _)| from == module).map(|(_, to)| to);
            unexplored.extend(imported.filter(|to| reached.insert(*to)));
        }
        reached.contains(end)
    };
    between_siblings.iter().filter(|((from, to), _)| leads_to(to, from)).map(|(_, example)| example.clone()).collect()
}

/// The modules in each row of the map, from the top.
fn layers() -> Vec<Vec<&'static str>> {
    let map = include_str!("../../docs/architecture.md").split("\n## ").find(|it| it.starts_with("Map")).unwrap();
    let rows = map.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    let cells = rows.filter_map(|line| line.strip_prefix("| ")?.split('|').next()).skip(1);
    let name = |quoted: &'static str| quoted.split(['/', '.']).next().unwrap();
    cells.map(|cell| cell.split('`').skip(1).step_by(2).map(name).collect()).collect()
}

#[test]
fn imports_point_down_the_map() {
    let layers = layers();
    let layer_of = |module: &String| {
        layers.iter().position(|row| row.contains(&&**module)).unwrap_or_else(|| panic!("{module} is not on the map"))
    };
    for (from, to) in SOURCE.imports() {
        if let (Some(importer), Some(imported)) = (from.first(), to.first()) {
            assert!(layer_of(importer) <= layer_of(imported), "{} imports {}", from.join("::"), to.join("::"));
        }
    }
}

#[test]
fn imports_run_in_no_circle() {
    let imports = imports_in_circles(&SOURCE);
    assert!(imports.is_empty(), "these imports make circles:\n{}", imports.join("\n"));
}

#[test]
fn a_circle_is_found_through_folders_and_re_exports() {
    let circles = |source_of_c: &str| {
        let sources = [
            ("", "pub use b::Thing;"),
            ("a", "use super::{Thing, c::{self as other, Else}};"),
            ("b", "pub use inner::Thing;"),
            ("b/inner", "pub struct Thing(crate::c::Else);"),
            ("c", source_of_c),
        ];
        let module = |name: &str| name.split_terminator('/').map(str::to_owned).collect();
        imports_in_circles(&Modules(sources.map(|(name, source)| (module(name), paths_in(source))).into()))
    };
    assert_eq!(circles("use crate::Thing;"), ["b::inner imports c", "c imports b::inner"]);
    assert_eq!(circles("// use crate::Thing;\n#[cfg(test)]\nmod tests { use crate::Thing; }"), [""; 0]);
}

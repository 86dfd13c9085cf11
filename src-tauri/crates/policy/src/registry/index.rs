//! Finds every route that a path matches, without trying each in turn.

use std::collections::BTreeMap;

use super::route::{Part, Route};

/// A tree with one level for each segment. Routes are known by their position.
#[derive(Default)]
pub(super) struct Index {
    ending_here: Vec<usize>,
    literals: BTreeMap<String, Self>,
    one: Option<Box<Self>>,
    many: Option<Box<Self>>,
}

impl Index {
    pub fn of(routes: &[Route]) -> Self {
        let mut root = Self::default();
        for (position, route) in routes.iter().enumerate() {
            let leaf = route.parts.iter().fold(&mut root, |node, part| match part {
                Part::Literal(text) => node.literals.entry(text.clone()).or_default(),
                Part::One(_) => node.one.get_or_insert_default(),
                Part::Many(_) => node.many.get_or_insert_default(),
            });
            leaf.ending_here.push(position);
        }
        root
    }

    pub fn find(&self, path: &[String]) -> Vec<usize> {
        let mut found = Vec::new();
        self.collect(path, &mut found);
        found.sort_unstable();
        found.dedup();
        found
    }

    fn collect(&self, path: &[String], found: &mut Vec<usize>) {
        let Some((first, rest)) = path.split_first() else {
            return found.extend(&self.ending_here);
        };
        for next in self.literals.get(first).into_iter().chain(self.one.as_deref()) {
            next.collect(rest, found);
        }
        if let Some(next) = &self.many {
            (0..=rest.len()).for_each(|taken| next.collect(&rest[taken..], found));
        }
    }
}

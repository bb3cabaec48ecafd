//! From addresses to rows, and back. Only a file's own keys are stored; the rest is asked of its sources.

use std::{hash::BuildHasher, sync::Arc};

use hashbrown::{HashTable, hash_table::Entry};

use super::{Composed, Inside, Member, ROOT};
use crate::{address::join, did_you_mean, limits, problems::Origin};

/// What an address leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Found {
    /// This row, which may be removed.
    Row(u32),
    /// The address leads into an instance, and finds nothing there.
    Orphan,
    /// Nothing at all.
    Nothing,
    /// The address leads into an instance whose source is faulty.
    Unknown,
}

/// How often one lookup follows `moved`, which may form a circle.
const MOST_MOVES: u32 = limits::INSTANCE_DEPTH;

impl Composed {
    /// Looks up an address as another file or a game writes it, following `moved`.
    pub fn find(&self, address: &str) -> Found {
        let mut moves = MOST_MOVES;
        self.find_moved(address, &mut moves)
    }

    /// Looks up an address that is written in this file.
    pub(super) fn find_own(&self, address: &str) -> Found {
        let mut moves = MOST_MOVES;
        self.find_in_place(address, &mut moves)
    }

    pub fn find_live(&self, address: &str) -> Option<u32> {
        match self.find(address) {
            Found::Row(row) if !self.rows[row as usize].is_removed => Some(row),
            _ => None,
        }
    }

    fn find_moved(&self, address: &str, moves: &mut u32) -> Found {
        let found = self.find_in_place(address, moves);
        if self.moved.is_empty() || matches!(found, Found::Row(row) if !self.rows[row as usize].is_removed) {
            return found;
        }
        let moved = splits(address).find_map(|(former, rest)| Some((self.moved.get(former)?, rest)));
        match moved.filter(|_| *moves > 0) {
            Some((present, rest)) => {
                *moves -= 1;
                self.find_moved(&join(present, rest.unwrap_or(".")), moves)
            }
            None => found,
        }
    }

    fn find_in_place(&self, address: &str, moves: &mut u32) -> Found {
        if address == "." {
            return Found::Row(ROOT);
        }
        let member = match (address.contains('@'), address.split_once('/')) {
            // The key of what an `instantiate` field brings is its whole address.
            (true, _) => splits(address).find_map(|(key, rest)| Some((self.member(key)?, rest))),
            (false, Some((key, rest))) => self.member(key).map(|member| (member, Some(rest))),
            (false, None) => self.member(address).map(|member| (member, None)),
        };
        let (row, inside, rest) = match member {
            Some((member, None)) => return Found::Row(member.row),
            Some((member, Some(rest))) => (member.row, member.inside, rest),
            None => (ROOT, self.base, address),
        };
        match inside {
            Inside::Source(source) => match self.sources[source as usize].find_moved(rest, moves) {
                Found::Row(inner) => Found::Row(row + inner),
                Found::Unknown => Found::Unknown,
                Found::Orphan | Found::Nothing => Found::Orphan,
            },
            Inside::Unknown => Found::Unknown,
            Inside::Nothing if self.base == Inside::Nothing => Found::Nothing,
            Inside::Nothing => Found::Orphan,
        }
    }

    fn member(&self, key: &str) -> Option<&Member> {
        let is_from_pack = self.keys.is_empty() && !self.members.is_empty();
        let keys = if is_from_pack { self.late_keys.get_or_init(|| self.index_members()) } else { &self.keys };
        let number = keys.find(self.hasher.hash_one(key), |&number| self.key_of(number) == key)?;
        Some(&self.members[*number as usize])
    }

    fn key_of(&self, member: u32) -> &str {
        self.text(self.members[member as usize].key)
    }

    /// The numbers of all members by key. Of two with one key, the later counts.
    fn index_members(&self) -> HashTable<u32> {
        let mut keys = HashTable::with_capacity(self.members.len());
        let hash = |number: &u32| self.hasher.hash_one(self.key_of(*number));
        for number in 0..self.members.len() as u32 {
            keys.entry(hash(&number), |&other| self.key_of(other) == self.key_of(number), hash).insert(number);
        }
        keys
    }

    /// Adds a member. Gives `false` if it takes the key of an earlier one.
    pub(super) fn add_member(&mut self, member: Member) -> bool {
        let number = self.members.len() as u32;
        self.members.push(member);
        let key = |number: &u32| &self.text[self.members[*number as usize].key.range()];
        let hash = |number: &u32| self.hasher.hash_one(key(number));
        let entry = self.keys.entry(hash(&number), |other| key(other) == key(&number), hash);
        let is_new = matches!(entry, Entry::Vacant(_));
        entry.insert(number);
        is_new
    }

    /// Whether this file, or what it is a variant of, has ever defined `key`.
    pub fn has_key(&self, key: &str) -> bool {
        self.member(key).is_some() || self.source(self.base).is_some_and(|base| base.has_key(key))
    }

    pub(super) fn source(&self, inside: Inside) -> Option<&Arc<Composed>> {
        if let Inside::Source(source) = inside { Some(&self.sources[source as usize]) } else { None }
    }

    /// The member whose rows include `row`. `None` for the root and what it inherits.
    fn member_around(&self, row: u32) -> Option<&Member> {
        self.members[..self.members.partition_point(|member| member.row <= row)].last()
    }

    pub fn address_of(&self, row: u32) -> String {
        let mut keys = Vec::new();
        let mut scene = Some(self);
        let mut row = row;
        while let Some(inner) = scene.filter(|_| row != ROOT) {
            let member = inner.member_around(row);
            keys.extend(member.map(|member| inner.text(member.key)));
            row -= member.map_or(ROOT, |member| member.row);
            scene = inner.source(member.map_or(inner.base, |member| member.inside)).map(|source| &**source);
        }
        if keys.is_empty() { ".".into() } else { keys.join("/") }
    }

    /// The scene that the entity at `row` is an instance of.
    pub fn source_of(&self, row: u32) -> Option<&Arc<Composed>> {
        match self.member_around(row) {
            Some(member) if member.row == row => self.source(member.inside),
            Some(member) => self.source(member.inside)?.source_of(row - member.row),
            None if row == ROOT => self.source(self.base),
            None => self.source(self.base)?.source_of(row),
        }
    }

    /// The row of an entity and, if it is an instance, the rows of all that it inherits.
    pub fn rows_of(&self, row: u32) -> std::ops::Range<u32> {
        row..row + self.source_of(row).map_or(1, |source| source.rows.len() as u32)
    }

    /// The rows of the file's own entities.
    pub fn own_rows(&self) -> impl Iterator<Item = (&str, u32)> {
        self.members.iter().map(|member| (self.text(member.key), member.row)).filter(|(key, _)| !key.contains('@'))
    }

    /// The entry of this file that brought `row` in.
    pub fn origin_of(&self, row: u32) -> Origin {
        Origin { file: self.file, token: self.member_around(row).map(|member| member.token).unwrap_or_default() }
    }

    /// A hint for an address that finds nothing.
    pub fn suggest(&self, address: &str) -> Option<String> {
        let (owner, key) = address.rsplit_once('/').unwrap_or((".", address));
        let Found::Row(row) = self.find(owner) else { return None };
        let scene = if row == ROOT { self } else { self.source_of(row)? };
        let files = std::iter::successors(Some(scene), |file| file.source(file.base).map(|base| &**base));
        let is_live = |member: &&Member| self.rows.get((row + member.row) as usize).is_some_and(|row| !row.is_removed);
        let keys = files.flat_map(|file| file.members.iter().filter(is_live).map(|member| file.text(member.key)));
        did_you_mean(key, keys)
    }
}

/// Each way to cut an address into a start and the rest, longest start first.
pub(super) fn splits(address: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    // No address that can name something has more keys than this, so an endless one costs no more.
    let most = 2 * limits::INSTANCE_DEPTH as usize + 2;
    let cuts: Vec<usize> = address.match_indices('/').map(|(at, _)| at).take(most).collect();
    let parts = cuts.into_iter().rev().map(|at| (&address[..at], Some(&address[at + 1..])));
    std::iter::once((address, None)).chain(parts)
}

//! From addresses to rows, and back. Only a file's own keys are stored; the rest is asked of its sources.

use std::{hash::BuildHasher, sync::Arc};

use hashbrown::{HashTable, hash_table::Entry};

use super::{Composed, Inside, OwnEntity, ROOT};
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

    pub fn find_even_removed(&self, address: &str) -> Option<u32> {
        if let Found::Row(row) = self.find(address) { Some(row) } else { None }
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
        if !self.by_position.is_empty()
            && *moves > 0
            && let Some((lasting, rest)) =
                splits(address).find_map(|(key, rest)| Some((self.by_position.get(key)?, rest)))
        {
            *moves -= 1;
            return self.find_in_place(&join(lasting, rest.unwrap_or(".")), moves);
        }
        if *moves > 0
            && let Some(present) = self.with_present_owner(address, moves)
        {
            *moves -= 1;
            return self.find_in_place(&present, moves);
        }
        let own = match (address.contains('@'), address.split_once('/')) {
            // The key of what an `instantiate` field brings is its whole address.
            (true, _) => splits(address).find_map(|(key, rest)| Some((self.own_entity(key)?, rest))),
            (false, Some((key, rest))) => self.own_entity(key).map(|own| (own, Some(rest))),
            (false, None) => self.own_entity(address).map(|own| (own, None)),
        };
        let (row, inside, rest) = match own {
            Some((own, None)) => return Found::Row(own.row),
            Some((own, Some(rest))) => (own.row, own.inside, rest),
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

    /// The address of something that an `instantiate` field brings, if `moved` leads from its owner's to another. This file
    /// lists the instances that it brings by their owners' present addresses.
    fn with_present_owner(&self, address: &str, moves: &mut u32) -> Option<String> {
        let (owner, inside) = address.split_at(address.rfind("/@")?);
        let Found::Row(row) = self.find_in_place(owner, moves) else { return None };
        let present = self.address_of(row);
        (present != owner).then(|| join(&present, &inside[1..]))
    }

    fn own_entity(&self, key: &str) -> Option<&OwnEntity> {
        let is_from_pack = self.keys.is_empty() && !self.own_entities.is_empty();
        let keys = if is_from_pack { self.late_keys.get_or_init(|| self.index_members()) } else { &self.keys };
        let number = keys.find(self.hasher.hash_one(key), |&number| self.key_of(number) == key)?;
        Some(&self.own_entities[*number as usize])
    }

    fn key_of(&self, own: u32) -> &str {
        self.text(self.own_entities[own as usize].key)
    }

    /// The numbers of all own entities by key. Of two with one key, the later counts.
    fn index_members(&self) -> HashTable<u32> {
        let mut keys = HashTable::with_capacity(self.own_entities.len());
        let hash = |number: &u32| self.hasher.hash_one(self.key_of(*number));
        for number in 0..self.own_entities.len() as u32 {
            keys.entry(hash(&number), |&other| self.key_of(other) == self.key_of(number), hash).insert(number);
        }
        keys
    }

    /// Adds an own entity. Gives `false` if it takes the key of an earlier one.
    pub(super) fn add_own_entity(&mut self, own: OwnEntity) -> bool {
        let number = self.own_entities.len() as u32;
        self.own_entities.push(own);
        let key = |number: &u32| &self.text[self.own_entities[*number as usize].key.range()];
        let hash = |number: &u32| self.hasher.hash_one(key(number));
        let entry = self.keys.entry(hash(&number), |other| key(other) == key(&number), hash);
        let is_new = matches!(entry, Entry::Vacant(_));
        entry.insert(number);
        is_new
    }

    /// Whether this file, or what it is a variant of, has ever defined `key`.
    pub fn has_key(&self, key: &str) -> bool {
        self.own_entity(key).is_some() || self.source(self.base).is_some_and(|base| base.has_key(key))
    }

    pub(super) fn source(&self, inside: Inside) -> Option<&Arc<Composed>> {
        if let Inside::Source(source) = inside { Some(&self.sources[source as usize]) } else { None }
    }

    /// The own entity whose rows include `row`. `None` for the root and what it inherits.
    pub(super) fn own_entity_around(&self, row: u32) -> Option<&OwnEntity> {
        self.own_entities[..self.own_entities.partition_point(|own| own.row <= row)].last()
    }

    pub fn address_of(&self, row: u32) -> String {
        let mut keys = Vec::new();
        let mut scene = Some(self);
        let mut row = row;
        while let Some(inner) = scene.filter(|_| row != ROOT) {
            let own = inner.own_entity_around(row);
            keys.extend(own.map(|own| inner.text(own.key)));
            row -= own.map_or(ROOT, |own| own.row);
            scene = inner.source(own.map_or(inner.base, |own| own.inside)).map(|source| &**source);
        }
        if keys.is_empty() { ".".into() } else { keys.join("/") }
    }

    /// The scene that the entity at `row` is an instance of.
    pub fn source_of(&self, row: u32) -> Option<&Arc<Composed>> {
        match self.own_entity_around(row) {
            Some(own) if own.row == row => self.source(own.inside),
            Some(own) => self.source(own.inside)?.source_of(row - own.row),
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
        self.own_entities.iter().map(|own| (self.text(own.key), own.row)).filter(|(key, _)| !key.contains('@'))
    }

    pub fn own_field_rows(&self) -> Vec<u32> {
        let of_fields = self.own_entities.iter().filter(|own| self.text(own.key).contains('@'));
        let mut rows: Vec<u32> =
            of_fields.map(|own| own.row).filter(|&row| !self.rows[row as usize].is_removed).collect();
        // An instance is listed once for each spelling of its key.
        rows.dedup();
        rows
    }

    /// The entry of this file that brought `row` in.
    pub fn origin_of(&self, row: u32) -> Origin {
        Origin { file: self.file, token: self.own_entity_around(row).map(|own| own.token).unwrap_or_default() }
    }

    /// A hint for an address that finds nothing.
    pub fn suggest(&self, address: &str) -> Option<String> {
        let (owner, key) = address.rsplit_once('/').unwrap_or((".", address));
        let Found::Row(row) = self.find(owner) else { return None };
        let scene = if row == ROOT { self } else { self.source_of(row)? };
        let files = std::iter::successors(Some(scene), |file| file.source(file.base).map(|base| &**base));
        let is_live = |own: &&OwnEntity| self.rows.get((row + own.row) as usize).is_some_and(|row| !row.is_removed);
        let keys = files.flat_map(|file| file.own_entities.iter().filter(is_live).map(|own| file.text(own.key)));
        // The keys that a save makes up mean nothing to people.
        did_you_mean(key, keys.filter(|key| !key.starts_with('+')))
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

//! Random projects with the types of the conformance cases. Most are valid.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde_json::{Value, json};

/// Each choice depends on its label alone, so a mutation changes some choices and leaves the rest.
#[derive(Clone, Copy)]
pub struct Dice {
    pub seed: u64,
    pub mutation: Option<u64>,
}

fn hash(of: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(of)
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, mutation: None }
    }

    pub fn roll(self, label: impl Hash + Copy, sides: usize) -> usize {
        let mutated = self.mutation.filter(|mutation| hash((mutation, label)).is_multiple_of(12));
        (hash((self.seed, mutated, label)) % sides as u64) as usize
    }

    pub fn one_in(self, label: impl Hash + Copy, count: usize) -> bool {
        self.roll(label, count) == 0
    }

    pub fn pick<T>(self, label: impl Hash + Copy, from: &[T]) -> &T {
        &from[self.roll(label, from.len())]
    }

    /// A component's name and a patch for it.
    pub fn component(self, label: impl Hash + Copy, targets: &[String]) -> (&'static str, Value) {
        let number = self.roll((label, "number"), 5);
        let target = self.pick((label, "target"), targets);
        let choices = [
            ("Health", json!({ "now": number })),
            ("Health", json!({ "maximum": number })),
            ("Transform", json!({ "translation": [number, 0, 0] })),
            ("Transform", json!({ "scale": [2, 2, 2] })),
            ("Stats", json!({ "armour": { "fire": number }, "loot": { "z": 1, "a": number } })),
            ("Stats", json!({ "boost": { "by": number } })),
            ("Stats", json!({ "boost": { "turns": number }, "tags": vec!["tag"; number] })),
            ("Stats", json!({ "boost": null })),
            ("Follow", json!({ "target": target })),
            ("Follow", json!({ "speed": number })),
            ("Patrol", json!({ "stops": [{ "at": target }, { "wait": number }] })),
            ("Hitbox", json!({ "Sphere": { "radius": number } })),
            ("Hitbox", json!({ "Sphere": { "solid": true } })),
            ("Hitbox", json!({ "Box": { "width": number } })),
            ("Hitbox", json!("Off")),
            ("Rusty", json!({})),
        ];
        self.pick((label, "kind"), &choices).clone()
    }

    fn entry(self, label: &str, all: &[String], above: &[String], has_orphans: bool) -> Value {
        let mut entry = json!({});
        for number in 0..self.roll((label, "count"), 3) {
            let (name, value) = self.component((label, number), all);
            entry[if has_orphans && self.one_in((label, number, "patch"), 3) { "patch" } else { "components" }][name] =
                value;
        }
        if self.one_in((label, "pair"), 4) {
            entry["relations"]["DistanceTo"][self.pick((label, "to"), all)] = self.roll((label, "far"), 3).into();
        }
        if has_orphans && self.one_in((label, "remove"), 5) {
            entry["remove"] = json!([self.pick((label, "which"), &["Health", "Transform", "Hitbox", "DistanceTo"])]);
        }
        if self.one_in((label, "name"), 5) {
            entry["name"] = format!("name{}", self.roll((label, "called"), 3)).into();
        }
        if !above.is_empty() && self.one_in((label, "parent"), 2) {
            entry["parent"] = self.pick((label, "below"), above).as_str().into();
        }
        if !above.is_empty() && self.one_in((label, "before"), 4) {
            entry["before"] = self.pick((label, "next"), all).as_str().into();
        }
        entry
    }

    /// `leaf`, `middle`, `variant` and `main`, each made of those before it.
    pub fn scenes(self) -> Vec<(&'static str, Value)> {
        let mut done: Vec<(&str, Vec<String>)> = Vec::new();
        let mut scenes = Vec::new();
        for name in ["leaf", "middle", "variant", "main"] {
            let base = (name == "variant" || (name == "main" && self.one_in("is variant", 5))).then(|| &done[1]);
            let keys = (0..4)
                .filter(|number| !self.one_in((name, number, "absent"), 5))
                .map(|number| format!("{name}{number}"));
            let source = |key: &str| {
                (!done.is_empty() && self.one_in((key, "instance"), 2)).then(|| self.pick((key, "of"), &done))
            };
            let entries: Vec<_> =
                [(".".to_owned(), base)].into_iter().chain(keys.map(|key| (key.clone(), source(&key)))).collect();
            let within = |key: &str, inner: &str| if key == "." { inner.to_owned() } else { format!("{key}/{inner}") };
            let mut all = Vec::new();
            for (key, source) in &entries {
                all.push(key.clone());
                all.extend(source.iter().flat_map(|(_, inner)| &inner[1..]).map(|inner| within(key, inner)));
            }
            let mut scene = Value::Null;
            for (key, source) in &entries {
                let above = |address: &str| &all[..all.iter().position(|other| other == address).unwrap()];
                let mut entry = self.entry(&format!("{name} {key}"), &all, above(key), source.is_some());
                if let Some((file, inner)) = source {
                    entry["instance"] =
                        format!("{}{file}.scene.json", if self.one_in((key, "near"), 2) { "./" } else { "" }).into();
                    for address in inner[1..].iter().filter(|address| self.one_in((name, key, address), 5)) {
                        let label = format!("{name} {key} {address}");
                        let at = within(key, address);
                        let moves = self.one_in((&label, "moves"), 2);
                        entry["overrides"][address] = if self.one_in((&label, "removed"), 6) {
                            json!({ "removed": true })
                        } else {
                            self.entry(&label, &all, if moves { above(&at) } else { &[] }, true)
                        };
                    }
                }
                if key == "." { scene = entry } else { scene["entities"][key] = entry }
            }
            if self.one_in((name, "weather"), 2) {
                scene["resources"]["Weather"] = json!({ "rain": self.roll((name, "rain"), 4) });
            }
            scene["maquette"] = 1.into();
            scenes.push((name, scene));
            done.push((name, all));
        }
        scenes
    }
}

/// The types file of the conformance cases.
pub fn types() -> String {
    let case = include_str!("../../../../conformance/enums-patch-only-the-same-variant.json");
    serde_json::from_str::<Value>(case).unwrap()["types"].to_string()
}

//! One request's way through the scenes that it reaches: read them, measure them, and only then compose them.

use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{FROM_BYTES, Library, extent::Extent, file::SceneFile};
use crate::{
    Code, DATA_EXTENSION, Diagnostic, Report, Scene, Via,
    compose::Composed,
    json,
    layer::{Link, LinkKind},
    limits,
    problems::{FileId, Origin, Problems},
    schema::Usage,
};

pub(super) struct Walk<'a> {
    library: &'a Library,
    pub nodes: Vec<Node>,
    numbers: HashMap<FileId, usize>,
    pub problems: Problems,
}

/// How much a scene must say itself.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CheckAs {
    /// It is spawned as it is, so it must set every required field.
    Spawned,
    /// It is only placed in other scenes, and may leave required fields to them.
    OnlyPlaced,
}

/// Which references a walk follows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// The references that bring entities in.
    Parts,
    /// All references but lazy ones.
    Needs,
    /// All references. The roots are not known to be spawned, and a lazy reference counts as spawning its scene.
    Survey,
}

pub(super) struct Node {
    pub file: Arc<SceneFile>,
    /// The node and the link of it that led here first.
    reached_from: Option<(usize, usize)>,
    /// The node of each link that is followed.
    targets: Vec<Option<usize>>,
    state: State,
    extent: Extent,
    /// Whether the scene is over a limit, or is made of a scene that is.
    is_refused: bool,
    /// Whether the scene is part of a refused one. Expanding it would spend what the limit is there to save.
    is_spared: bool,
    /// Whether the scene is an instance in another scene.
    pub is_placed: bool,
    /// Whether the scene is spawned on its own.
    pub is_spawned: bool,
    composed: Option<Arc<Composed>>,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    New,
    Open,
    Measured,
}

impl<'a> Walk<'a> {
    pub fn new(library: &'a Library, roots: impl IntoIterator<Item = Arc<SceneFile>>, reach: Reach) -> Self {
        let roots: Vec<_> = roots.into_iter().collect();
        // Composing a file may show that its arguments lead to further files. The next try keeps all that was finished.
        loop {
            let mut walk = Self { library, nodes: Vec::new(), numbers: HashMap::new(), problems: Problems::default() };
            for root in &roots {
                let root = walk.node(root.latest().clone(), None);
                walk.nodes[root].is_spawned = reach != Reach::Survey;
            }
            walk.read_all(reach);
            let inner_first = walk.measure_all();
            if walk.compose_all(inner_first) {
                return walk;
            }
        }
    }

    /// Reads every file that can be reached, in waves whose files are read side by side.
    fn read_all(&mut self, reach: Reach) {
        let mut next = 0;
        while next < self.nodes.len() {
            let wave = next..self.nodes.len();
            let unread: Vec<_> = self.nodes[wave.clone()].iter().filter(|node| node.file.peek().is_none()).collect();
            in_parallel(&unread, |node| {
                node.file.read(self.library);
            });
            next = wave.end;
            for node in wave {
                self.follow_links(node, reach);
            }
        }
    }

    /// Finds circles and limits. Gives the nodes that may be composed, each after those that it is made of.
    fn measure_all(&mut self) -> Vec<usize> {
        let mut inner_first = Vec::new();
        for node in 0..self.nodes.len() {
            self.measure_from(node, &mut inner_first);
        }
        for &outer in inner_first.iter().rev() {
            if self.nodes[outer].is_refused || self.nodes[outer].is_spared {
                for inner in self.nested(outer).map(|(_, inner)| inner).collect::<Vec<_>>() {
                    self.nodes[inner].is_spared = true;
                }
            }
        }
        inner_first.retain(|&node| !(self.nodes[node].is_refused || self.nodes[node].is_spared));
        inner_first
    }

    /// Gives `false`, and stops, if a file turns out to have more links than were followed.
    fn compose_all(&mut self, nodes: Vec<usize>) -> bool {
        // A scene is deeper than each that it is made of, so those of one depth do not wait for each other.
        let mut waves: Vec<(u32, usize)> =
            nodes.into_iter().map(|node| (self.nodes[node].extent.depth, node)).collect();
        waves.sort();
        for wave in waves.chunk_by(|a, b| a.0 == b.0) {
            let fresh: Vec<_> = wave.iter().filter(|(_, node)| !self.nodes[*node].file.is_composed()).collect();
            in_parallel(&fresh, |(_, node)| self.compose(*node));
            for &(_, node) in wave {
                let file = self.nodes[node].file.clone();
                if let Some(finished) = file.compose(self.library, Vec::new) {
                    self.nodes[node].composed = Some(finished.scene.clone());
                    self.problems.extend(&finished.problems);
                } else if file.is_outdated() {
                    return false;
                } else if self.library.project.is_pack()
                    && !self.problems.has_errors()
                    && !file.reference.as_str().ends_with(DATA_EXTENSION)
                {
                    self.fail(node, None, super::binary::unreadable(&file.reference));
                }
            }
        }
        true
    }

    fn node(&mut self, file: Arc<SceneFile>, reached_from: Option<(usize, usize)>) -> usize {
        *self.numbers.entry(file.id).or_insert_with(|| {
            self.nodes.push(Node {
                file,
                reached_from,
                targets: Vec::new(),
                state: State::New,
                extent: Extent::default(),
                is_refused: false,
                is_spared: false,
                is_placed: false,
                is_spawned: false,
                composed: None,
            });
            self.nodes.len() - 1
        })
    }

    fn links(&self, node: usize) -> &[Link] {
        &self.nodes[node].file.read(self.library).links
    }

    /// The links by which a node is made of other scenes, and their nodes.
    fn nested(&self, node: usize) -> impl Iterator<Item = (&Link, usize)> {
        let links = self.links(node).iter().zip(&self.nodes[node].targets);
        links.filter_map(|(link, target)| Some((link, target.filter(|_| link.kind.nests())?)))
    }

    fn follow_links(&mut self, node: usize, reach: Reach) {
        let file = self.nodes[node].file.clone();
        let read = file.read(self.library);
        self.problems.extend(&read.problems);
        for (number, link) in read.links.iter().enumerate() {
            let is_followed = match reach {
                Reach::Parts => link.kind.nests(),
                Reach::Needs => link.kind != LinkKind::Field(Usage::Lazy),
                Reach::Survey => true,
            };
            let target = is_followed.then(|| self.node(self.library.file(&link.to), Some((node, number))));
            if let Some(target) = target.map(|target| &mut self.nodes[target]) {
                target.is_placed |= link.kind.nests();
                target.is_spawned |= !link.kind.nests();
            }
            self.nodes[node].targets.push(target);
        }
    }

    fn fail(&mut self, node: usize, link: Option<&Link>, diagnostic: Diagnostic) {
        let origin = Origin { file: self.nodes[node].file.id, token: link.map(|link| link.token).unwrap_or_default() };
        self.problems.push(origin, Diagnostic { entity: link.map(|link| link.entity.clone()), ..diagnostic });
    }

    /// A depth-first search with a stack of its own, since files may chain without end.
    fn measure_from(&mut self, start: usize, inner_first: &mut Vec<usize>) {
        if self.nodes[start].state != State::New {
            return;
        }
        let mut stack = vec![(start, 0)];
        self.nodes[start].state = State::Open;
        while let Some((node, next_link)) = stack.last_mut() {
            let node = *node;
            let number = *next_link;
            *next_link += 1;
            let Some(link) = self.links(node).get(number) else {
                self.measure(node);
                inner_first.push(node);
                stack.pop();
                continue;
            };
            let Some(inner) = self.nodes[node].targets[number].filter(|_| link.kind.nests()) else { continue };
            match self.nodes[inner].state {
                State::New => {
                    self.nodes[inner].state = State::Open;
                    stack.push((inner, 0));
                }
                State::Open => {
                    let link = link.clone();
                    if self.problems.has_room(crate::Severity::Error) {
                        let circle = stack.iter().map(|(node, _)| *node).skip_while(|&node| node != inner);
                        let scenes = circle.map(|node| self.nodes[node].file.reference.to_string()).collect();
                        let circle = Diagnostic::circle(Code::InstanceCycle, "these scenes contain each other", scenes);
                        let hint =
                            "remove one of the instances; a scene that spawns itself later can use the usage `prepare`";
                        self.fail(node, Some(&link), circle.hint(hint));
                    }
                    self.nodes[node].targets[number] = None;
                }
                State::Measured => {}
            }
        }
    }

    fn measure(&mut self, node: usize) {
        let read = self.nodes[node].file.read(self.library);
        let mut extent = Extent { entities: read.entities, value_bytes: read.value_bytes, depth: 0 };
        let mut is_over = extent.over_limit().is_some();
        // The link whose instances first took the scene past a limit.
        let mut crossed_at = None;
        let mut holds_refused = false;
        for (link, inner) in self.nested(node) {
            holds_refused |= self.nodes[inner].is_refused;
            // What a swap takes away is known only once the file is composed, which then counts for itself.
            extent.add_instances(self.nodes[inner].extent, if read.has_swaps { 0 } else { link.count });
            if !is_over && extent.over_limit().is_some() {
                is_over = true;
                crossed_at = Some(link.clone());
            }
        }
        if !holds_refused && let Some(diagnostic) = extent.over_limit() {
            self.fail(node, crossed_at.as_ref(), diagnostic);
        }
        let node = &mut self.nodes[node];
        node.extent = extent;
        node.state = State::Measured;
        node.is_refused = holds_refused || is_over;
    }

    fn compose(&self, node: usize) {
        let sources = || {
            let links = self.links(node).iter().zip(&self.nodes[node].targets);
            links.map(|(link, target)| self.nodes[target.filter(|_| link.kind.nests())?].composed.clone()).collect()
        };
        self.nodes[node].file.compose(self.library, sources);
    }

    /// The scene of a node, checked as something to spawn.
    pub fn scene(&mut self, node: usize, excuses_unset: bool) -> Option<Scene> {
        let composed = self.nodes[node].composed.clone()?;
        Some(Scene::checked(self.library.schema.clone(), composed, excuses_unset, &mut self.problems))
    }

    /// Checks each scene as `choose` says, skips those for which it gives `None`, and gives the rest in the order reached.
    pub fn scenes(&mut self, choose: impl Fn(&Node) -> Option<CheckAs>) -> Vec<Option<Scene>> {
        let chosen: Vec<(&Node, CheckAs)> = self.nodes.iter().filter_map(|node| Some((node, choose(node)?))).collect();
        let checked = in_parallel(&chosen, |(node, check_as)| {
            let excuses_unset = *check_as == CheckAs::OnlyPlaced;
            let schema = self.library.schema.clone();
            let mut problems = Problems::default();
            let scene =
                node.composed.clone().map(|composed| Scene::checked(schema, composed, excuses_unset, &mut problems));
            if let Some(over) = scene.as_ref().and_then(|scene| super::budget::check(&self.library.project, scene)) {
                problems.push(Origin { file: node.file.id, token: json::Token::NONE }, over);
            }
            (scene, problems)
        });
        for (_, problems) in &checked {
            self.problems.extend(problems);
        }
        checked.into_iter().map(|(scene, _)| scene).collect()
    }

    fn path(&self, node: usize) -> String {
        let reference = &self.nodes[node].file.reference;
        self.library.project.path_of(reference).unwrap_or_else(|_| reference.to_string())
    }

    pub fn report(&mut self) -> Report {
        std::mem::take(&mut self.problems).locate(|file, diagnostics| {
            let node = *self.numbers.get(&file)?;
            let steps =
                std::iter::successors(self.nodes[node].reached_from, |&(from, _)| self.nodes[from].reached_from);
            let mut via: Vec<Via> = (steps.take(limits::INSTANCE_DEPTH as usize))
                .map(|(from, link)| Via { file: self.path(from), entity: self.links(from)[link].entity.clone() })
                .collect();
            via.reverse();
            let mut diagnostics: Vec<_> = diagnostics.collect();
            for diagnostic in &mut diagnostics {
                diagnostic.via.clone_from(&via);
            }
            let mut diagnostics = diagnostics.into_iter();
            let Some(given) = &self.nodes[node].file.given else {
                return self.library.describe(file, &mut diagnostics);
            };
            for diagnostic in diagnostics {
                diagnostic.file = Some(Library::name_of_bytes(&self.nodes[node].file.reference));
            }
            json::decode(given).ok().map(Into::into)
        })
    }

    /// The report. After a failure every file that was reached is read again next time, since the fix may be in any.
    pub fn finish(mut self) -> Report {
        let report = self.report();
        if !report.is_success() {
            let reached = self.nodes.iter().filter(|node| node.file.id != FROM_BYTES);
            self.library.forget(reached.map(|node| node.file.reference.clone()));
        }
        report
    }
}

/// Maps items on all threads. A single item is not worth waking another thread.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
    if items.len() > 1 { items.par_iter().map(work).collect() } else { items.iter().map(work).collect() }
}

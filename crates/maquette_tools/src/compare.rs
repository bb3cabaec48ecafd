//! Whether two composed scenes would spawn alike.

use maquette_core::{
    Row, Scene,
    schema::DefinitionRef,
    value::{self, Rewrite},
};

use crate::sheet::target_of;

/// The address in `old` of an entity that `new` spawns differently, among those that `counts`. Addresses follow `moved`.
pub(crate) fn first_difference(old: &Scene, new: &Scene, counts: impl Fn(&str) -> bool) -> Option<String> {
    let successors = new.rows_for(Scene::ROOT, old);
    let to_new = |row: Row| successors[row as usize];
    let differs = |row: Row| {
        let Some(successor) = to_new(row) else { return true };
        let is_inner = |child: &Row| counts(&old.address(*child));
        let order: Vec<_> =
            old.children(row).filter(is_inner).map(|child| to_new(child).map(|it| new.rank(it))).collect();
        old.name(row) != new.name(successor)
            || old.parent(row).map(to_new) != new.parent(successor).map(Some)
            || !order.is_sorted()
            || values(old, row, old.values(row), to_new) != values(new, successor, new.values(successor), Some)
    };
    let changed =
        old.walk().map(|(row, _)| (old.address(row), row)).find(|(address, row)| counts(address) && differs(*row));
    let mut has_former = vec![false; new.row_count()];
    successors.iter().flatten().for_each(|&row| has_former[row as usize] = true);
    let added = || {
        new.walk().filter(|(row, _)| !has_former[*row as usize]).map(|(row, _)| new.address(row)).find(|it| counts(it))
    };
    let resources =
        values(old, Scene::ROOT, old.resources(), to_new) != values(new, Scene::ROOT, new.resources(), Some);
    changed.map(|(address, _)| address).or_else(added).or_else(|| resources.then(|| ".".into()))
}

fn values(
    scene: &Scene,
    row: Row,
    values: maquette_core::Values,
    to_new: impl Fn(Row) -> Option<Row>,
) -> Vec<(DefinitionRef, Option<Row>, Vec<u8>)> {
    let with_rows = values.map(|value| {
        let (mut whole, mut with_rows) = (Vec::new(), Vec::new());
        value.complete(&mut whole);
        let entity =
            &mut |word, _: &value::FieldPath| Some(target_of(row, word).and_then(&to_new).map_or(u64::MAX, u64::from));
        value::rewrite(
            scene.schema(),
            scene.schema()[value.definition()].ty,
            &whole,
            Rewrite::patch(entity),
            &mut with_rows,
        );
        (value.definition(), value.target().and_then(|offset| to_new(row.wrapping_add_signed(offset))), with_rows)
    });
    let mut all: Vec<_> = with_rows.collect();
    all.sort();
    all
}

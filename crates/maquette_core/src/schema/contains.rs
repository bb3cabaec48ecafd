//! Works out what the values of each type may hold, so that most values can skip most walks.

use super::{Contains, Kind, Type, Usage};

/// Works out [`Contains`] by spreading it from each type to those that contain it, since types may form circles.
pub(super) fn fill_in(types: &mut [Type]) {
    let mut containers = vec![Vec::new(); types.len()];
    for (index, ty) in types.iter_mut().enumerate() {
        let kind = &ty.kind;
        for part in kind.parts().iter() {
            containers[part.0 as usize].push(index);
        }
        let fields = if let Kind::Struct(fields) = kind { &fields[..] } else { &[] };
        ty.contains = Contains {
            entities: matches!(kind, Kind::Entity),
            assets: matches!(kind, Kind::Asset(..)),
            instances: matches!(kind, Kind::Asset(_, Usage::Instantiate)),
            scenes: matches!(kind, Kind::Asset(_, Usage::Prepare | Usage::Shared)),
            maps: matches!(kind, Kind::Map { .. }),
            gaps: ty.default_value().is_none() || fields.iter().any(|field| field.required),
            transients: fields.iter().any(|field| field.metadata.transient),
        };
    }
    let mut changed: Vec<usize> = (0..types.len()).collect();
    while let Some(index) = changed.pop() {
        let inner = types[index].contains;
        for &container in &containers[index] {
            let before = types[container].contains;
            types[container].contains = Contains {
                entities: before.entities | inner.entities,
                assets: before.assets | inner.assets,
                instances: before.instances | inner.instances,
                scenes: before.scenes | inner.scenes,
                maps: before.maps | inner.maps,
                gaps: before.gaps | inner.gaps,
                transients: before.transients | inner.transients,
            };
            if types[container].contains != before {
                changed.push(container);
            }
        }
    }
}

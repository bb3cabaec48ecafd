//! Guesses at what a misspelt name was meant to be.

/// Keeps a thousand typos in a huge file from each being compared with every name in it.
const MOST_COMPARED: usize = 1000;
const LONGEST_COMPARED: usize = 100;

/// "did you mean …?" for the candidate nearest to `written`, if one is near.
pub fn did_you_mean<S: AsRef<str>>(written: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    if written.len() > LONGEST_COMPARED {
        return None;
    }
    let lower = written.to_lowercase();
    let reach = (written.len() / 3).max(1);
    candidates
        .into_iter()
        .take(MOST_COMPARED)
        .filter(|candidate| candidate.as_ref() != written && candidate.as_ref().len().abs_diff(written.len()) <= reach)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= reach)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| format!("did you mean `{}`?", candidate.as_ref()))
}

//! BM25 at a cost that does not grow with the store.
//!
//! FTS5's own ranking scores every match, which for a common word is most of a scope. Here each term's newest
//! postings, up to a budget, nominate candidates by the rarity of the terms they hold. Intersections add older
//! records that hold several common terms. Only the best candidates are read and scored in full.

use std::collections::HashMap;

use rusqlite::{Connection, Result};

/// The terms that one record holds, one bit for each.
type TermSet = u64;

/// A long message keeps its rarest terms, which are the ones that decide the ranking.
const MAX_TERMS: usize = TermSet::BITS as usize;
/// Bounds the index look-ups for a query of 2,000 characters.
const MAX_LOOKUPS: usize = 128;
/// Shared by a query's terms; about two milliseconds' reading.
const POSTING_BUDGET: usize = 16_000;
/// Twice the most results that a caller may ask for, so that full scoring has room to reorder them.
const CANDIDATES: usize = 200;
/// How many of the rarest terms each intersection takes.
const INTERSECTIONS: [usize; 3] = [8, 3, 2];
/// BM25's customary constants.
const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
/// A memory was saved on purpose, so it beats a passing remark that matches as well.
const SAVED_BOOST: f64 = 1.5;

pub struct Shelf {
    pub id: i64,
    pub records: i64,
    pub holds_saved: bool,
}

struct Term<'a> {
    text: &'a str,
    expression: String,
    newest: Vec<i64>,
    /// Whether older postings were left unread.
    is_cut: bool,
    rarity: f64,
}

pub fn indexed_form(shelf: i64, term: &str) -> String {
    format!("{shelf}x{term}")
}

/// The positions of the best records; of two that are equally good, the newer comes first.
pub fn best(connection: &Connection, shelves: &[Shelf], terms: &[String], limit: usize) -> Result<Vec<i64>> {
    if shelves.is_empty() || terms.is_empty() {
        return Ok(Vec::new());
    }
    let terms = look_up(connection, shelves, terms)?;
    let mut scored = score(connection, shelves, &terms, &nominate(connection, &terms)?)?;
    keep_best(&mut scored, limit);
    Ok(scored.into_iter().map(|(_, position)| position).collect())
}

/// The terms that occur at all, rarest first.
fn look_up<'a>(connection: &Connection, shelves: &[Shelf], texts: &'a [String]) -> Result<Vec<Term<'a>>> {
    // A long message states its subject at its start or at its end.
    let middle = MAX_LOOKUPS / 2..texts.len().saturating_sub(MAX_LOOKUPS / 2);
    let share = POSTING_BUDGET / texts.len().min(MAX_LOOKUPS);
    let records = shelves.iter().map(|shelf| shelf.records).sum::<i64>() as f64;
    let last: Option<i64> = connection.query_row("SELECT max(position) FROM records", [], |row| row.get(0))?;
    let last = last.unwrap_or_default();

    let mut terms = Vec::new();
    for (_, text) in texts.iter().enumerate().filter(|(index, _)| !middle.contains(index)) {
        let forms: Vec<String> = shelves.iter().map(|shelf| format!("\"{}\"", indexed_form(shelf.id, text))).collect();
        let expression = format!("({})", forms.join(" OR "));
        let newest = newest_matches(connection, &expression, share)?;
        let Some(&oldest) = newest.last() else { continue };
        let is_cut = newest.len() == share;
        // The unread part of a list is taken to be as dense as the part that was read.
        let scale = if is_cut { last as f64 / (last - oldest + 1) as f64 } else { 1.0 };
        let holders = (newest.len() as f64 * scale).min(records);
        let rarity = (1.0 + (records - holders + 0.5) / (holders + 0.5)).ln();
        terms.push(Term { text, expression, newest, is_cut, rarity });
    }
    terms.sort_by(|left, right| right.rarity.total_cmp(&left.rarity));
    terms.truncate(MAX_TERMS);
    Ok(terms)
}

fn nominate(connection: &Connection, terms: &[Term]) -> Result<Vec<i64>> {
    let mut held: HashMap<i64, TermSet> = HashMap::with_capacity(terms.iter().map(|term| term.newest.len()).sum());
    for (index, term) in terms.iter().enumerate() {
        for &position in &term.newest {
            *held.entry(position).or_default() |= 1 << index;
        }
    }
    let mut sizes = INTERSECTIONS.map(|size| size.min(terms.len())).to_vec();
    sizes.dedup();
    for size in sizes.into_iter().filter(|&size| size > 1 && terms[..size].iter().any(|term| term.is_cut)) {
        let expressions: Vec<&str> = terms[..size].iter().map(|term| term.expression.as_str()).collect();
        for position in newest_matches(connection, &expressions.join(" AND "), CANDIDATES)? {
            *held.entry(position).or_default() |= (1 << size) - 1;
        }
    }
    let weight = |set: TermSet| -> f64 {
        terms.iter().enumerate().filter(|(index, _)| set >> index & 1 == 1).map(|(_, term)| term.rarity).sum()
    };
    let mut nominees: Vec<(f64, i64)> = held.into_iter().map(|(position, set)| (weight(set), position)).collect();
    keep_best(&mut nominees, CANDIDATES);
    Ok(nominees.into_iter().map(|(_, position)| position).collect())
}

fn score(connection: &Connection, shelves: &[Shelf], terms: &[Term], positions: &[i64]) -> Result<Vec<(f64, i64)>> {
    let mut read = connection.prepare("SELECT shelf, terms FROM records WHERE position = ?")?;
    let rows = positions.iter().map(|position| read.query_row([position], |row| Ok((row.get(0)?, row.get(1)?))));
    let rows: Vec<(i64, String)> = rows.collect::<Result<_>>()?;
    let mean_length = rows.iter().map(|(_, indexed)| indexed.len()).sum::<usize>() as f64 / rows.len() as f64;
    let indexes: HashMap<&str, usize> = terms.iter().enumerate().map(|(index, term)| (term.text, index)).collect();

    let scores = rows.iter().map(|(shelf, indexed)| {
        let prefix = indexed_form(*shelf, "").len();
        let mut counts = [0.0; MAX_TERMS];
        for &index in indexed.split(' ').filter_map(|form| indexes.get(form.get(prefix..)?)) {
            counts[index] += 1.0;
        }
        let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * indexed.len() as f64 / mean_length);
        let sum: f64 = terms.iter().zip(counts).map(|(term, count)| term.rarity * count / (count + damping)).sum();
        let is_saved = shelves.iter().any(|known| known.id == *shelf && known.holds_saved);
        if is_saved { sum * SAVED_BOOST } else { sum }
    });
    Ok(scores.zip(positions.iter().copied()).collect())
}

fn newest_matches(connection: &Connection, expression: &str, limit: usize) -> Result<Vec<i64>> {
    let mut search = connection.prepare_cached("SELECT rowid FROM postings(?) ORDER BY rowid DESC")?;
    search.query_map([expression], |row| row.get(0))?.take(limit).collect()
}

fn keep_best(scored: &mut Vec<(f64, i64)>, count: usize) {
    let better = |left: &(f64, i64), right: &(f64, i64)| right.0.total_cmp(&left.0).then(right.1.cmp(&left.1));
    if scored.len() > count {
        scored.select_nth_unstable_by(count, better);
        scored.truncate(count);
    }
    scored.sort_unstable_by(better);
}

//! Secrets in the column of a table whose heading is a label. The table may be Markdown, CSV or TSV.

use super::labelled;
use super::labels::{self, Label};
use super::value::Found;

const MAX_HEADING_BYTES: usize = 40;

/// A heading that ends in a label.
struct Column<'t> {
    number: usize,
    label: Label,
    before: &'t str,
    word: &'t str,
}

struct Table<'t> {
    separator: char,
    width: usize,
    columns: Vec<Column<'t>>,
}

pub fn find(text: &str) -> Vec<Found<'_>> {
    let (mut table, mut found) = (None::<Table>, Vec::new());
    for line in text.lines() {
        let row = table
            .as_ref()
            .map(|table| (table, cells(line, table.separator).collect::<Vec<_>>()));
        match row.filter(|(table, cells)| cells.len() == table.width) {
            Some((table, cells)) => {
                let secret = |column: &Column| {
                    labelled::under_heading(
                        column.label,
                        column.before,
                        column.word,
                        cells[column.number],
                    )
                };
                found.extend(table.columns.iter().filter_map(secret));
            }
            None => table = headed_by(line),
        }
    }
    found
}

fn cells(line: &str, separator: char) -> impl Iterator<Item = &str> {
    // In Markdown, `\|` is part of a cell.
    let mut previous = ' ';
    let is_separator = move |c: char| std::mem::replace(&mut previous, c) != '\\' && c == separator;
    line.split(is_separator)
        .map(|cell| cell.trim().trim_matches('*'))
}

/// The table that a line would begin, if some heading in it is a label.
fn headed_by(line: &str) -> Option<Table<'_>> {
    let separator = ['|', '\t', ',', ';']
        .into_iter()
        .find(|sign| line.contains(*sign))?;
    let column = |(number, cell)| {
        let cell = str::split(cell, " (").next()?.trim_matches(['"', '`', '*']);
        let cell = Some(cell).filter(|cell| cell.len() <= MAX_HEADING_BYTES)?;
        let (label, place) = labels::find(cell)
            .last()
            .filter(|(_, place)| place.end == cell.len())?;
        Some(Column {
            number,
            label,
            before: &cell[..place.start],
            word: &cell[place],
        })
    };
    let columns: Vec<_> = cells(line, separator)
        .enumerate()
        .filter_map(column)
        .collect();
    (!columns.is_empty()).then(|| Table {
        separator,
        width: cells(line, separator).count(),
        columns,
    })
}

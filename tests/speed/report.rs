//! Results as a Markdown table.

pub enum Row {
    Time {
        what: &'static str,
        ms: f64,
        baseline: &'static str,
        baseline_ms: f64,
        target: Option<f64>,
    },
    Memory {
        what: &'static str,
        mb: f64,
        limit_mb: f64,
    },
}

pub fn table(size: usize, rows: &[Row]) -> String {
    let lines: Vec<_> = rows.iter().map(line).collect();
    format!(
        "### {size} memories\n\n\
         | What | ms | Baseline | Baseline ms | Ratio | Target | Result |\n\
         |---|--:|---|--:|--:|--:|---|\n{}",
        lines.join("\n")
    )
}

fn line(row: &Row) -> String {
    match *row {
        Row::Time {
            what,
            ms,
            baseline,
            baseline_ms,
            target,
        } => {
            let ratio = ms / baseline_ms;
            let result = target.map_or("", |target| verdict(ratio, target));
            let target = target.map_or(String::new(), |target| format!("{target:.2}"));
            format!(
                "| {what} | {ms:.1} | {baseline} | {baseline_ms:.1} | {ratio:.2} | {target} | {result} |"
            )
        }
        Row::Memory { what, mb, limit_mb } => {
            let result = verdict(mb, limit_mb);
            format!("| {what} | {mb:.1} MB | | | | {limit_mb} MB | {result} |")
        }
    }
}

fn verdict(value: f64, limit: f64) -> &'static str {
    if value <= limit { "met" } else { "**missed**" }
}

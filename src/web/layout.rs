//! Places a graph's boxes in columns, and routes each edge between them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rust_sugiyama::configure::Config;

pub const BOX: Point = Point { x: 196, y: 78 };
/// The size of a stop: a space that is kept free for an edge to pass through, with room for its label.
const STOP: Point = Point { x: 120, y: 10 };
const GAP: i32 = 16;
/// Separate parts of a graph stand side by side up to this width.
const ROW_WIDTH: i32 = 1080;

#[derive(Clone, Copy, Default)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

pub struct Layout {
    pub size: Point,
    /// The centre of each box.
    pub boxes: Vec<Point>,
    /// The centres of each edge's stops, in order from its start. The stops at even indexes lie between
    /// columns of boxes, and those at odd indexes lie in such columns.
    pub routes: Vec<Vec<Point>>,
}

impl Layout {
    /// Lays out `boxes` boxes and their edges, none of which may join a box to itself. `rust_sugiyama` does
    /// not report the routes of edges. So one run finds the columns, and a second places each stop of each
    /// edge as a small box.
    pub fn of(boxes: usize, edges: &[(usize, usize)]) -> Self {
        let columns = columns(boxes, edges);
        let (mut sizes, mut steps, mut routes) = (vec![BOX; boxes], Vec::new(), Vec::new());
        for &(from, to) in edges {
            let span = columns[from].abs_diff(columns[to]).max(1);
            let stops = sizes.len()..sizes.len() + 2 * span - 1;
            sizes.resize(stops.end, STOP);
            let mut way: Vec<_> = [from]
                .into_iter()
                .chain(stops.clone())
                .chain([to])
                .collect();
            if columns[from] > columns[to] {
                way.reverse();
            }
            steps.extend(way.windows(2).map(|pair| (pair[0], pair[1])));
            routes.push(stops);
        }
        let (centres, size) = packed(parts(&sizes, &steps), &sizes);
        Self {
            size,
            boxes: centres[..boxes].to_vec(),
            routes: routes
                .into_iter()
                .map(|stops| centres[stops].to_vec())
                .collect(),
        }
    }
}

/// A connected component of the graph: its vertices, each with its centre.
type Part = Vec<(usize, Point)>;

fn parts(sizes: &[Point], edges: &[(usize, usize)]) -> Vec<Part> {
    // `rust_sugiyama` lays out from top to bottom, so the axes are swapped to get columns.
    let swapped = sizes
        .iter()
        .map(|size| (f64::from(size.y), f64::from(size.x)));
    let vertices: Vec<_> = (0..).zip(swapped).collect();
    let edges: BTreeSet<_> = edges
        .iter()
        .map(|&(from, to)| (from as u32, to as u32))
        .collect();
    let config = Config {
        vertex_spacing: f64::from(GAP),
        // Transposing reduces crossings, but is too slow for a large graph.
        transpose: edges.len() <= 200,
        ..Config::default()
    };
    let place = |(vertex, (y, x)): (usize, (f64, f64))| {
        (
            vertex,
            Point {
                x: x as i32,
                y: y as i32,
            },
        )
    };
    rust_sugiyama::from_vertices_and_edges(&vertices, &Vec::from_iter(edges), &config)
        .into_iter()
        .map(|(places, ..)| places.into_iter().map(place).collect())
        .collect()
}

fn columns(boxes: usize, edges: &[(usize, usize)]) -> Vec<usize> {
    let mut columns = vec![0; boxes];
    for part in parts(&vec![BOX; boxes], edges) {
        let lefts: BTreeSet<_> = part.iter().map(|(_, at)| at.x).collect();
        for (vertex, at) in part {
            columns[vertex] = lefts.range(..at.x).count();
        }
    }
    columns
}

/// Arranges the connected components in rows, largest first. Returns each vertex's centre, and the total
/// size.
fn packed(mut parts: Vec<Part>, sizes: &[Point]) -> (Vec<Point>, Point) {
    parts.sort_by_key(|part| {
        (
            Reverse(part.len()),
            part.iter().map(|(vertex, _)| *vertex).min(),
        )
    });
    let mut centres = vec![Point::default(); sizes.len()];
    let (mut whole, mut corner) = (Point::default(), Point { x: GAP, y: GAP });
    for part in parts {
        let bounds = |axis: fn(Point) -> i32| {
            part.iter()
                .fold((i32::MAX, i32::MIN), |(least, most), &(vertex, at)| {
                    let half = axis(sizes[vertex]) / 2;
                    (least.min(axis(at) - half), most.max(axis(at) + half))
                })
        };
        let ((left, right), (top, bottom)) = (bounds(|at| at.x), bounds(|at| at.y));
        if corner.x > GAP && corner.x + right - left > ROW_WIDTH {
            corner = Point { x: GAP, y: whole.y };
        }
        for (vertex, at) in part {
            centres[vertex] = Point {
                x: corner.x + at.x - left,
                y: corner.y + at.y - top,
            };
        }
        corner.x += right - left + GAP;
        whole = Point {
            x: whole.x.max(corner.x),
            y: whole.y.max(corner.y + bottom - top + GAP),
        };
    }
    (centres, whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edge_stops_in_every_column_and_never_behind_a_box() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let boxes = rng.usize(2..12);
            let edges: Vec<_> = (0..rng.usize(..20))
                .map(|_| (rng.usize(..boxes), rng.usize(..boxes)))
                .filter(|(from, to)| from != to)
                .collect();
            let layout = Layout::of(boxes, &edges);
            for (&(from, to), route) in edges.iter().zip(&layout.routes) {
                let way = [&[layout.boxes[from]], &route[..], &[layout.boxes[to]]].concat();
                let strides: BTreeSet<_> =
                    way.windows(2).map(|pair| pair[1].x - pair[0].x).collect();
                let strides: Vec<_> = strides.into_iter().map(i32::abs).collect();
                assert_eq!(strides, [(BOX.x + STOP.x) / 2 + GAP], "{edges:?}");
                for stop in route {
                    let hides = |at: &Point| at.x == stop.x && (at.y - stop.y).abs() <= BOX.y / 2;
                    assert!(!layout.boxes.iter().any(hides), "{edges:?}");
                }
            }
        }
    }
}

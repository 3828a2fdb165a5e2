//! Places a picture's boxes and arrows, from left to right.

use rust_sugiyama::configure::Config;

use crate::ops::Row;
use crate::ops::picture::Picture;
use crate::text::{one_line, shorten};

pub const BOX: Point = Point { x: 196, y: 62 };
const LABEL: Point = Point { x: 120, y: 10 };
const GAP: i32 = 16;
/// Separate parts of a graph stand side by side up to this width.
const ROW_WIDTH: i32 = 1080;
const LINE_COLUMNS: usize = 27;

#[derive(Clone, Copy, Default)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

pub struct Node {
    pub row: Row,
    /// The top left corner.
    pub at: Point,
    pub lines: Vec<String>,
}

pub struct Arrow {
    pub path: String,
    pub label: String,
    pub at: Point,
}

pub struct Drawing {
    pub size: Point,
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
}

impl Drawing {
    pub fn of(picture: &Picture) -> Self {
        let (centres, size) = centres(picture);
        let (boxes, labels) = centres.split_at(picture.nodes.len());
        let nodes = picture.nodes.iter().zip(boxes).map(|(row, centre)| Node {
            at: Point {
                x: centre.x - BOX.x / 2,
                y: centre.y - BOX.y / 2,
            },
            lines: two_lines(&row.title),
            row: row.clone(),
        });
        let arrows = picture
            .edges
            .iter()
            .zip(labels)
            .map(|((from, rel, to), &at)| Arrow {
                path: curve(boxes[*from], at, boxes[*to]),
                label: shorten(&rel.replace('_', " "), 16),
                at,
            });
        Self {
            size,
            nodes: nodes.collect(),
            arrows: arrows.collect(),
        }
    }
}

/// Of each box and then each label, and the size of it all. A label is laid out as a small box
/// in the middle of its edge, so that no two overlap.
fn centres(picture: &Picture) -> (Vec<Point>, Point) {
    let boxes = picture.nodes.len();
    let size = |vertex: usize| if vertex < boxes { BOX } else { LABEL };
    // The crate works from the top down, so its axes are swapped.
    let vertices: Vec<_> = (0..boxes + picture.edges.len())
        .map(|at| (at as u32, (f64::from(size(at).y), f64::from(size(at).x))))
        .collect();
    let halves = picture
        .edges
        .iter()
        .zip(boxes as u32..)
        .flat_map(|((from, _, to), label)| [(*from as u32, label), (label, *to as u32)]);
    let config = Config {
        vertex_spacing: f64::from(GAP),
        ..Config::default()
    };
    let mut parts =
        rust_sugiyama::from_vertices_and_edges(&vertices, &halves.collect::<Vec<_>>(), &config);
    parts.sort_by_key(|(places, ..)| {
        (
            std::cmp::Reverse(places.len()),
            places.iter().map(|(vertex, _)| *vertex).min(),
        )
    });

    let (mut centres, mut whole, mut corner) = (
        vec![Point::default(); vertices.len()],
        Point::default(),
        Point { x: GAP, y: GAP },
    );
    for (places, ..) in parts {
        let places: Vec<_> = places
            .into_iter()
            .map(|(vertex, (y, x))| {
                (
                    vertex,
                    Point {
                        x: x as i32,
                        y: y as i32,
                    },
                )
            })
            .collect();
        let edges = |side: i32| {
            places.iter().map(move |(vertex, at)| Point {
                x: at.x + side * size(*vertex).x / 2,
                y: at.y + side * size(*vertex).y / 2,
            })
        };
        let least = edges(-1)
            .reduce(|a, b| Point {
                x: a.x.min(b.x),
                y: a.y.min(b.y),
            })
            .unwrap_or_default();
        let extent = edges(1).fold(Point::default(), |most, at| Point {
            x: most.x.max(at.x - least.x),
            y: most.y.max(at.y - least.y),
        });
        if corner.x > GAP && corner.x + extent.x > ROW_WIDTH {
            corner = Point { x: GAP, y: whole.y };
        }
        for (vertex, at) in &places {
            centres[*vertex] = Point {
                x: corner.x + at.x - least.x,
                y: corner.y + at.y - least.y,
            };
        }
        corner.x += extent.x + GAP;
        whole = Point {
            x: whole.x.max(corner.x),
            y: whole.y.max(corner.y + extent.y + GAP),
        };
    }
    (centres, whole)
}

/// From the side of one box, level under the label, to the side of the other.
fn curve(from: Point, label: Point, to: Point) -> String {
    let facing = |centre: Point| (label.x - centre.x).signum();
    let [start, end] = [from, to].map(|centre| Point {
        x: centre.x + facing(centre) * (BOX.x / 2 + 1),
        y: centre.y,
    });
    let [enter, leave] = [from, to].map(|centre| Point {
        x: label.x - facing(centre) * 20,
        y: label.y,
    });
    let bend =
        |a: Point, b: Point| format!("C{0},{1} {0},{2} {3},{2}", (a.x + b.x) / 2, a.y, b.y, b.x);
    format!(
        "M{},{} {} L{},{} {}",
        start.x,
        start.y,
        bend(start, enter),
        leave.x,
        leave.y,
        bend(leave, end)
    )
}

fn two_lines(title: &str) -> Vec<String> {
    let title = one_line(title);
    // Chinese and Japanese characters are twice as wide.
    let columns = if title.contains(crate::text::is_unspaced) {
        LINE_COLUMNS / 2
    } else {
        LINE_COLUMNS
    };
    let Some((end, _)) = title.char_indices().nth(columns) else {
        return vec![title];
    };
    let cut = title[..end]
        .rfind(' ')
        .filter(|&space| space > end / 2)
        .unwrap_or(end);
    vec![
        title[..cut].into(),
        shorten(title[cut..].trim_start(), columns),
    ]
}

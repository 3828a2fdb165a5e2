//! A diagram as boxes with wrapped titles, and labelled arrows.

use super::layout::{BOX, Layout, Point};
use super::parts::Item;
use crate::ops::read::Diagram;
use crate::text::{is_unspaced, one_line, shorten, shorten_middle};

const LINE_COLUMNS: usize = 25;
const ORIGIN_COLUMNS: usize = 32;
/// How far an arrow runs horizontally on each side of its label's centre.
const UNDER_LABEL: i32 = 24;

pub struct Node {
    pub row: Item,
    /// The top left corner.
    pub at: Point,
    pub lines: Vec<String>,
    pub origin: String,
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
    /// The index in `nodes` of the node with the most arrows.
    pub hub: usize,
}

impl Drawing {
    /// Lays out a diagram. `items` are the diagram's nodes, in the same order.
    pub fn of(diagram: &Diagram, items: Vec<Item>) -> Self {
        let ends: Vec<_> = diagram
            .edges
            .iter()
            .map(|&(from, _, to)| (from, to))
            .collect();
        let Layout {
            size,
            boxes,
            routes,
        } = Layout::of(diagram.nodes.len(), &ends);
        let nodes = items.into_iter().zip(&boxes).map(|(row, centre)| Node {
            at: Point {
                x: centre.x - BOX.x / 2,
                y: centre.y - BOX.y / 2,
            },
            lines: two_lines(&row.title),
            origin: shorten_middle(&row.origin(), ORIGIN_COLUMNS),
            row,
        });
        let arrows = diagram
            .edges
            .iter()
            .zip(routes)
            .map(|((from, rel, to), route)| Arrow {
                path: curve(boxes[*from], &route, boxes[*to]),
                label: shorten(&rel.name().replace('_', " "), 16),
                at: route[0],
            });
        Self {
            size,
            nodes: nodes.collect(),
            arrows: arrows.collect(),
            hub: (0..boxes.len())
                .max_by_key(|at| {
                    ends.iter()
                        .filter(|(from, to)| from == at || to == at)
                        .count()
                })
                .unwrap_or(0),
        }
    }
}

/// The SVG path of an arrow from the side of one box to the side of another. It runs horizontally through
/// each point of `route`, and so bends only between columns.
fn curve(from: Point, route: &[Point], to: Point) -> String {
    let (ahead, half_box) = ((to.x - from.x).signum(), BOX.x / 2 + 1);
    // Arrows that point left attach lower on the boxes than those that point right. Otherwise it would be
    // unclear which arrow an arrowhead belongs to.
    let drop = if ahead < 0 { BOX.y / 4 } else { 0 };
    let [from, to] = [from, to].map(|at| Point {
        y: at.y + drop,
        ..at
    });
    let mut pen = Point {
        x: from.x + ahead * half_box,
        y: from.y,
    };
    let mut path = format!("M{},{}", pen.x, pen.y);
    let halves = [UNDER_LABEL, half_box].into_iter().cycle();
    for (n, (at, half)) in route.iter().chain([&to]).zip(halves).enumerate() {
        let enter = at.x - ahead * half;
        let middle = (pen.x + enter) / 2;
        path += &format!(" C{middle},{} {middle},{y} {enter},{y}", pen.y, y = at.y);
        pen = Point {
            x: at.x + ahead * half,
            y: at.y,
        };
        if n < route.len() {
            path += &format!(" H{}", pen.x);
        }
    }
    path
}

fn two_lines(title: &str) -> Vec<String> {
    let title = one_line(title);
    // Chinese and Japanese characters are twice as wide.
    let columns = if title.contains(is_unspaced) {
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

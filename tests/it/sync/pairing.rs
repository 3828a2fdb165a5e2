//! Which files a merge treats as one memory, and what it does when the result would be too large for one.

use super::*;

#[test]
fn unrelated_files_of_one_name_are_no_move() {
    let replace_it = |w: &World| {
        w.remove("x/notes.md");
        w.write("y/notes.md", "Unrelated beta\n");
    };
    let (_remote, a, b) = pair_with(|w| w.write("x/notes.md", "Alpha notes\n"));
    replace_it(&a);
    b.append("x/notes.md", "More on alpha\n");
    converge(&[&a, &b]);
    assert_eq!(b.read("y/notes.md"), "Unrelated beta\n");
    assert_eq!(b.read("x/notes.md"), "Alpha notes\nMore on alpha\n");
}

#[test]
fn a_file_with_no_slug_that_moved_with_a_small_edit_takes_the_other_sides_edit() {
    let text = "Walruses dive deep\nHerons wade slowly\nOtters float on their backs\n";
    let (_remote, a, b) = pair_with(|w| w.write("x/notes.md", text));
    a.rename("x/notes.md", "y/notes.md");
    replace(&a, "y/notes.md", "deep", "far");
    b.append("x/notes.md", "Puffins dig\n");
    converge(&[&a, &b]);
    assert_eq!(
        b.read("y/notes.md"),
        text.replace("deep", "far") + "Puffins dig\n"
    );
    assert!(!b.path("x/notes.md").exists());
}

#[test]
fn a_merge_that_would_pass_the_size_limit_keeps_the_other_side_as_a_copy() {
    let (_remote, a, b) = pair();
    for (w, word) in [(&a, "Otter"), (&b, "Puffin")] {
        let line = format!("{word}{}.\n", " ".repeat(100_000));
        w.append(X, &line.repeat(22));
    }
    a.ok("sync");
    b.ok("sync");
    assert_sound(&b);
    assert_eq!(b.slugs("recall walrus"), ["ops.x"]);

    let status = b.json("status");
    let [copy] = strings(&status["conflicts"])[..] else {
        panic!("not one conflict: {status}");
    };
    let mut sides = [X, copy].map(|path| {
        let text = b.read(path);
        ["Otter", "Puffin"].map(|word| text.matches(word).count())
    });
    sides.sort();
    assert_eq!(sides, [[0, 22], [22, 0]]);
}

//! Citations in an editor.

use super::{CART, Shop};
use crate::lsp::Editor;
use crate::world::{column, text};

#[test]
fn a_cited_symbol_shows_its_memories_and_a_stale_citation_is_diagnosed() {
    let shop = Shop::new();
    let learn = shop
        .w
        .cmd("learn 'Totals leave out VAT' --domain shop --cites src/cart.py#total");
    let file = shop.w.path(text(&learn.cwd(&shop.root).json()["path"]));
    let (mut editor, source) = (
        Editor::new(&shop.w, &shop.root),
        shop.root.join("src/cart.py"),
    );
    editor.open(&source, &CART.replace("def total", "def to‸tal"));
    assert!(text(&editor.ask("hover")["contents"]["value"]).contains("Totals leave out VAT"));
    editor.open(&source, &CART.replace("def clear", "def cl‸ear"));
    assert!(editor.ask("hover").is_null());

    let memory = std::fs::read_to_string(&file)
        .unwrap()
        .replace("cart.py#", "cart‸.py#");
    assert_eq!(editor.open(&file, &memory), serde_json::json!([]));
    assert_eq!(editor.ask("definition")["range"]["start"]["line"], 5);
    shop.replace("src/cart.py", "item.price", "item.price * RATE");
    assert_eq!(
        column(&editor.open(&file, &memory), "code"),
        ["stale_citation"]
    );
}

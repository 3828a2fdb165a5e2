//! For each language: which symbols can be cited, what a formatter may do, and what counts as a change.

use super::*;

struct Case {
    path: &'static str,
    before: &'static str,
    /// The code of `before` after a formatter has run, and with other comments.
    formatted: &'static str,
    symbols: &'static str,
    /// The hash of the whole file. It must never change, since users' stores hold such hashes.
    hash: &'static str,
    /// A symbol, and a replacement in `formatted` that changes it.
    edits: &'static [[&'static str; 3]],
}

impl Case {
    #[track_caller]
    fn run(&self) {
        let (shop, path) = (Shop::new(), self.path);
        shop.write(path, self.before);
        let symbols = self
            .symbols
            .split(' ')
            .map(|symbol| format!("{path}#{symbol}"));
        shop.cite(
            "Heron",
            &[path.to_owned()]
                .into_iter()
                .chain(symbols)
                .collect::<Vec<_>>()
                .join(","),
        );
        shop.write(path, self.formatted);
        let stale: Vec<_> = shop
            .states()
            .into_iter()
            .filter(|state| !state.ends_with(" current"))
            .collect();
        assert_eq!(stale, [""; 0]);
        for [symbol, old, new] in self.edits {
            shop.write(path, self.formatted);
            shop.replace(path, old, new);
            let states = shop.states();
            assert!(
                states.contains(&format!("{path}#{symbol} changed")),
                "{new}: {states:?}"
            );
        }
        assert_eq!(shop.w.json("show ops.heron")["cites"][0]["hash"], self.hash);
    }
}

#[test]
fn python() {
    Case {
        path: "a.py",
        before: r#"
LIMIT = 0XFF
class Cart():
    @property
    def total(self): return (self.net + 1) * 1.50
    @total.setter
    def total(self, value): self.net = value; log('it\'s ' 'set', f'{value+1:>5}')
async def send(a, b):
    '''Sends it.   
      Twice.'''
    def retry(): return a, b
    if a and \
       b:
        first((a,))
    second(r'\d')
"#,
        formatted: r#"
LIMIT = 0xff  # The most.


class Cart:
    @property
    def total(self):
        return (
            (self.net + 1)  # Gross.
            * 1.5
        )

    @total.setter
    def total(
        self,
        value,
    ):
        self.net = value
        log("it's set", f"{value + 1:>5}")


async def send(a, b):
    """Sends it.
    Twice."""

    def retry():
        return (a, b)

    if a and b:
        first((a,))
    second(r"\d")
"#,
        symbols: "LIMIT Cart Cart.total send retry send.retry",
        hash: "890a093f0647",
        edits: &[
            ["Cart.total", "(self.net + 1)", "self.net + 1"],
            ["Cart.total", "@property", "@cached"],
            ["Cart.total", "it's set", "it's  set"],
            ["Cart.total", ">5", ">6"],
            ["Cart.total", "f\"", "\""],
            ["send", "    second", "        second"],
            ["send", "(a,)", "(a)"],
            ["send", "async ", ""],
            ["send", "Twice", "Once"],
        ],
    }
    .run();
}

#[test]
fn rust() {
    Case {
        path: "a.rs",
        before: r#"
const LIMIT: u8 = 9;
#[derive(Debug)] pub struct Cart<T> { items: Vec<T> }
impl<T> Cart<T> { fn total(&self, a: u8) -> u8 { if a > 1 { return 1 } match a { 0 => run(|x| { x + 1 }), _ => { 2 } } } }
impl<T> fmt::Display for Cart<T> { fn fmt(&self) { write!(f, "a  b") } }
impl<T> Hex for &Cart<T> { fn fmt(&self) {} }
mod tests { fn helper() {} }
macro_rules! twice { ($a:expr) => { $a * 2 }; }
"#,
        formatted: r#"
const LIMIT: u8 = 9;

/// A cart.
#[derive(Debug)]
pub struct Cart<T> {
    items: Vec<T>, /* All. */
}
impl<T> Cart<T> {
    fn total(&self, a: u8) -> u8 {
        if a > 1 {
            return 1;
        }
        match a {
            0 => {
                run(|x| x + 1)
            }
            _ => 2,
        }
    }
}
impl<T> fmt::Display for Cart<T> {
    fn fmt(&self) {
        write!(f, "a  b",)
    }
}
impl<T> Hex for &Cart<T> {
    fn fmt(&self) {}
}
mod tests {
    fn helper() {}
}
macro_rules! twice {
    ($a:expr) => {
        $a * 2
    };
}
"#,
        symbols: "LIMIT Cart Cart::total Cart::Display::fmt Hex::fmt tests::helper twice",
        hash: "e34f20bea685",
        edits: &[
            ["Cart", "Debug", "Clone"],
            ["Cart::total", "x + 1)", "x + 1);"],
            ["Cart::total", "&self, a", "&mut self, a"],
            ["Cart::Display::fmt", "a  b", "a b"],
            ["twice", "* 2", "* 3"],
        ],
    }
    .run();
}

#[test]
fn javascript() {
    Case {
        path: "a.jsx",
        before: r#"
export const double = x => x * 2.0
export default function send(a) { return new Mail }
class Cart { #count = 0; total() { return {'net': 1, text: 'it\'s'} }; }
Cart.prototype.clear = function () { for (;a;) b() }
const View = () => <p className='a'>Hello, dear <b>user</b></p>
"#,
        formatted: r#"
/** Twice as much. */
export const double = (x) => x * 2;
export default function send(a) {
  return new Mail();
}
class Cart {
  #count = 0;
  total() {
    return { net: 1, text: "it's", };
  }
}
Cart.prototype.clear = function () {
  for (; a; ) b();
};
const View = () => (
  <p className="a">
    Hello,
    dear{" "}
    <b>user</b>
  </p>
);
"#,
        symbols: "double send Cart Cart.total Cart.#count Cart.clear View",
        hash: "e846b37dbd06",
        edits: &[
            ["double", "x * 2", "x * 3"],
            ["Cart.total", "net: 1", "net: \"1\""],
            ["Cart.clear", "; a; ", "a;;"],
            ["View", "Hello,", "Hello"],
        ],
    }
    .run();
}

#[test]
fn typescript() {
    Case {
        path: "a.ts",
        before: r#"
type Mode = 'a' | 'b'
interface Shop { name: string, open(): void }
enum Color { Red }
export abstract class Cart<T> { @log total(a?: number): T { return items.map(x => x) } }
function send(a: string): void
function send(a: any) { run(`to ${a}`) }
"#,
        formatted: r#"
type Mode =
  | "a"
  | "b";
interface Shop {
  name: string;
  open(): void;
}
enum Color {
  Red,
}
export abstract class Cart<T> {
  @log
  total(a?: number): T {
    return items.map((x) => x);
  }
}
function send(a: string): void;
function send(a: any) {
  run(`to ${a}`);
}
"#,
        symbols: "Mode Shop Shop.open Color Cart Cart.total send",
        hash: "d195456b51b4",
        edits: &[
            ["Mode", "\"b\"", "\"c\""],
            ["Cart.total", "a?:", "a:"],
            ["Cart.total", "@log", "@time"],
            ["send", "a: string", "a: number"],
            ["send", "`to ", "`to  "],
        ],
    }
    .run();
}

#[test]
fn go() {
    Case {
        path: "a.go",
        before: "package a\nconst Limit = 0XFF\ntype Cart[T any] struct { Net int; Tax int }\n\
            func (c *Cart[T]) Total() (int) { if (c.Net>0) { return 1 }; return sum(c.Net, c.Tax) }\nfunc Total() {}\n",
        formatted: "package a\n\nconst Limit = 0xFF\n\n// A cart.\ntype Cart[T any] struct {\n\tNet int\n\tTax int\n}\n\n\
            func (c *Cart[T]) Total() (int) {\n\tif c.Net > 0 {\n\t\treturn 1\n\t}\n\treturn sum(\n\t\tc.Net,\n\t\tc.Tax,\n\t)\n}\nfunc Total() {}\n",
        symbols: "Limit Cart Cart.Total Total",
        hash: "1db14e4c0632",
        edits: &[["Cart.Total", "> 0", ">= 0"], ["Cart.Total", "*Cart", "Cart"], ["Cart", "Tax int", "Tax int64"]],
    }
    .run();
}

#[test]
fn code_that_nests_without_end_is_hashed() {
    let shop = Shop::new();
    shop.write(
        "deep.js",
        format!(
            "const deep = {}1{};\n",
            "[".repeat(50_000),
            "]".repeat(50_000)
        ),
    );
    shop.cite("Heron", "deep.js#deep");
    shop.replace("deep.js", "1", "2");
    assert_eq!(shop.states(), ["deep.js#deep changed"]);
}

#[test]
fn a_raw_string_that_ends_in_a_quote_counts_whole() {
    let shop = Shop::new();
    shop.write("a.py", r#"QUOTE = r"\"""#);
    shop.cite("Heron", "a.py#QUOTE");
    shop.write("a.py", r#"QUOTE = r'\"'"#);
    assert_eq!(shop.states(), ["a.py#QUOTE current"]);
    shop.write("a.py", r#"QUOTE = r"""#);
    assert_eq!(shop.states(), ["a.py#QUOTE changed"]);
}

#[test]
fn an_anonymous_default_export_is_cited_as_default() {
    for export in [
        "export default function () { return 1 }",
        "export default async () => 1",
        "export default { size() { return 1 } }",
        "module.exports = () => 1",
    ] {
        let shop = Shop::new();
        shop.write("a.js", format!("const other = 5\n{export}\n"));
        shop.cite("Heron", "a.js#default");
        shop.replace("a.js", "5", "6");
        assert_eq!(shop.states(), ["a.js#default current"], "{export}");
        shop.replace("a.js", "1", "2");
        assert_eq!(shop.states(), ["a.js#default changed"], "{export}");
    }
}

#[test]
fn an_edit_around_a_cited_function_counts_also_in_a_long_file() {
    let python = (
        "a.py",
        "def f():\n    return 1\n\n",
        "def other():\n    return 2\n\n",
    );
    let rust = ("a.rs", "fn f() { g() }\n\n", "fn other() { g() }\n\n");
    for ((path, cited, other), before, after, state) in [
        (python, "x = 1\n\n", "", "current"),
        (python, "x = '''\n\n", "y'''\n\n", "gone"),
        (python, "@cached\n\n", "", "changed"),
        (python, "", "# Note\n    g()\n\n", "changed"),
        (python, "", "def f():\n    return 3\n\n", "changed"),
        (rust, "/*\n\n", "x */\n\n", "gone"),
        (rust, "#[inline]\n\n", "", "changed"),
    ] {
        let (shop, others) = (Shop::new(), other.repeat(10));
        shop.write(path, format!("{others}{cited}{others}"));
        shop.cite("Heron", &format!("{path}#f"));
        shop.write(path, format!("{others}{before}{cited}{after}{others}"));
        assert_eq!(
            shop.states(),
            [format!("{path}#f {state}")],
            "{before}{after}"
        );
    }
}

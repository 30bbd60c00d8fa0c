"""Each language's symbols, imports and calls. The sets are whole, so a wrong call fails too."""

import sys

import pytest

import tallybook
from support.code import SHOP, names, plant, relations
from tallybook.exchange.code import tree


@pytest.fixture
def mapped(book, tmp_path):
    return lambda files: book.import_file(path=plant(tmp_path / "tree", files), format="code")


def described(book, name):
    (entity,) = book.entities(name=name).items
    return entity.type, *(entity.properties.get(key) for key in ("signature", "doc", "lines"))


def test_python(book, mapped):
    cart = '''
        from . import prices as p
        from .prices import *

        class Base:
            def save(self): ...

        class Cart(Base):
            """Things to buy.

            More."""

            @cached
            def cost(self,
                     extra: int = 0) -> float:  # A remark.
                self.save()
                return p.tax(1), *(total(n) for n in [])

            def save(self):
                super().save()

        def make() -> "Cart":
            return Cart()

        def use(cart: Cart, tax, unknown):
            cart.cost(), tax(), unknown.save()
            other = make()
            other.save()
    '''
    assert mapped(SHOP | {"shop/cart.py": cart}).skipped == 0
    assert relations(book, "CALLS") == {
        "main.py::run > shop/prices.py::total",
        "shop/prices.py::total > shop/prices.py::tax",
        "shop/cart.py::Cart.cost > shop/cart.py::Cart.save",
        "shop/cart.py::Cart.cost > shop/prices.py::tax",
        "shop/cart.py::Cart.cost > shop/prices.py::total",
        "shop/cart.py::Cart.save > shop/cart.py::Base.save",
        "shop/cart.py::make > shop/cart.py::Cart",
        "shop/cart.py::use > shop/cart.py::Cart.cost",
        "shop/cart.py::use > shop/cart.py::Cart.save",
        "shop/cart.py::use > shop/cart.py::make",
    }
    assert relations(book, "DEPENDS_ON") == {
        "main.py > shop/__init__.py",
        "shop/__init__.py > shop/prices.py",
        "shop/cart.py > shop/prices.py",
    }
    held = {"shop/ > ./", "shop/cart.py > shop/", "shop/cart.py::Cart.cost > shop/cart.py::Cart"}
    assert held < relations(book, "PART_OF")
    signature = "def cost(self, extra: int = 0) -> float"
    assert described(book, "shop/cart.py::Cart.cost") == ("method", signature, None, [12, 16])
    assert described(book, "shop/cart.py::Cart")[1:3] == ("class Cart(Base)", "Things to buy.")


def test_javascript_and_typescript(book, mapped):
    files = {
        "old/util.js": """
            /** Adds. */
            function add(a, b) { return a + b }
            exports.twice = (n) => add(n, n);
            module.exports.plus = add;
        """,
        "old/app.js": """
            const { twice } = require('./util'), util = require('./util.js');
            function App() {}
            App.prototype.start = function () { this.stop(); twice(util.plus(1, 2)) };
            App.prototype.stop = function (twice) { twice() };
        """,
        "new/box.ts": """
            export interface Lid<in out T> { shut(): T }
            export default class Box {
              open = () => this.peek();
              peek(): void {}
            }
            export const pack = (box: Box): Box => { box.open(); return new Box() };
        """,
        "new/index.ts": "export * from './box.js';\nexport { default as Crate } from './box';\n",
        "view.tsx": """
            import { pack as wrap, Crate } from './new';
            import { peek } from 'elsewhere';
            function Row() { return <div/> }
            export function View() { wrap(new Crate()); peek(); return <Row/> }
        """,
    }
    assert mapped(files).skipped == 0
    assert relations(book, "CALLS") == {
        "old/util.js::twice > old/util.js::add",
        "old/app.js::App.start > old/app.js::App.stop",
        "old/app.js::App.start > old/util.js::twice",
        "old/app.js::App.start > old/util.js::add",
        "new/box.ts::Box.open > new/box.ts::Box.peek",
        "new/box.ts::pack > new/box.ts::Box.open",
        "new/box.ts::pack > new/box.ts::Box",
        "view.tsx::View > new/box.ts::pack",
        "view.tsx::View > new/box.ts::Box",
        "view.tsx::View > view.tsx::Row",
    }
    imports = {"old/app.js > old/util.js", "new/index.ts > new/box.ts", "view.tsx > new/index.ts"}
    assert relations(book, "DEPENDS_ON") == imports
    assert described(book, "old/util.js::add") == (
        "function",
        "function add(a, b)",
        "Adds.",
        [2, 2],
    )
    assert described(book, "new/box.ts::Lid")[:2] == ("interface", "interface Lid<in out T>")


def test_go(book, mapped):
    files = {
        "go.mod": "module example.com/shop\n",
        "store/store.go": """
            package store
            type base struct{}
            func (b base) Close() {}
            type Store struct{ base }
            // Open opens a store.
            func Open() (*Store, error) { return &Store{}, nil }
        """,
        "store/get.go": "package store\nfunc (s *Store) Get() { s.Close(); Open() }\n",
        "main.go": """
            package main
            import ("os"; "example.com/shop/store")
            func main() { s, _ := store.Open(); s.Get(); os.Open("x") }
        """,
    }
    assert mapped(files).skipped == 0
    assert relations(book, "CALLS") == {
        "main.go::main > store/store.go::Open",
        "main.go::main > store/get.go::Store.Get",
        "store/get.go::Store.Get > store/store.go::base.Close",
        "store/get.go::Store.Get > store/store.go::Open",
    }
    assert relations(book, "DEPENDS_ON") == {"main.go > store/"}
    opened = ("function", "func Open() (*Store, error)", "Open opens a store.", [6, 6])
    assert described(book, "store/store.go::Open") == opened


def test_rust(book, mapped):
    files = {
        "src/lib.rs": """
            mod store;
            use crate::store::{self as kept, Store};
            pub fn run() { let s = Store::new(); s.get(); kept::help(); Vec::new(); }
            fn shared() {}
            mod tests {
                use super::*;
                fn works() { run() }
            }
        """,
        "src/store/mod.rs": """
            pub struct Store;
            impl Store {
                /// Makes one.
                #[inline]
                pub fn new() -> Self { Store }
                pub fn get(&self) { self.put(); Self::new(); }
                fn put(&self) { super::shared() }
            }
            pub fn help() {}
        """,
    }
    assert mapped(files).skipped == 0
    assert {one.replace("src/", "") for one in relations(book, "CALLS")} == {
        "lib.rs::run > store/mod.rs::Store.new",
        "lib.rs::run > store/mod.rs::Store.get",
        "lib.rs::run > store/mod.rs::help",
        "lib.rs::tests.works > lib.rs::run",
        "store/mod.rs::Store.get > store/mod.rs::Store.put",
        "store/mod.rs::Store.get > store/mod.rs::Store.new",
        "store/mod.rs::Store.put > lib.rs::shared",
    }
    assert relations(book, "DEPENDS_ON") == {"src/lib.rs > src/store/mod.rs"}
    made = ("method", "pub fn new() -> Self", "Makes one.", [5, 5])
    assert described(book, "src/store/mod.rs::Store.new") == made


def test_ignored_files_stay_out_and_bad_ones_are_reported(book, mapped):
    files = dict.fromkeys(("a.py", "x_gen.py", "sub/kept_gen.py", "sub/b.py", "build/c.py"), "")
    files |= {".gitignore": "*_gen.py\nbuild/\n!\n", "sub/.gitignore": "!kept_gen.py\n/b.py\n"}
    files |= {"node_modules/m.js": "", "env/pyvenv.cfg": "", "env/e.py": ""}
    report = mapped(files | {"bad.py": "x = 1\ndef f(:\n", "min.js": "f();" * 2000})
    assert names(book) == {"./", "a.py", "sub/", "sub/kept_gen.py"}
    assert [(one.place, one.reason) for one in report.skips.items] == [
        ("bad.py", "it does not parse as python (line 2)"),
        ("min.js", "it is minified, or holds data and little code"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_another_way_is_unchanged(book, mapped, tmp_path, encoding):
    mapped(SHOP)
    file = tmp_path / "tree" / "shop" / "prices.py"
    file.write_text(file.read_text(), encoding, newline="\r\n")
    assert book.import_file(path=tmp_path / "tree", format="code").counts == {"confirmation": 1}


def test_circles_and_deep_nesting_end(book, mapped):
    files = {"a.py": "from b import *\nclass A(A): pass\nA().f()\nA.f()\ng()\n"}
    files |= {"b.py": "from a import *\nx = x()\nx.y()\n", "c.js": "[\n" * 3000 + "]\n" * 3000}
    assert mapped(files).skipped == 0
    assert relations(book, "CALLS") == {"a.py > a.py::A"}


def test_no_code_and_no_extra_are_explained(book, mapped, monkeypatch):
    with pytest.raises(tallybook.InvalidInput, match="no source code"):
        mapped({"notes.md": "# Notes"})
    tree._parser.cache_clear()
    monkeypatch.setitem(sys.modules, "tree_sitter", None)
    with pytest.raises(tallybook.Error, match=r"tallybook\[code\]"):
        mapped(SHOP)
    assert names(book) == set()

"""Small trees of source code."""

from textwrap import dedent

SHOP = {
    "shop/__init__.py": "from .prices import total\n",
    "shop/prices.py": '''
        def tax(amount):
            """Twenty per cent."""
            return amount * 0.2

        def total(amount):
            return amount + tax(amount)
    ''',
    "main.py": """
        import shop

        def run():
            print(shop.total(5))
    """,
}


def plant(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text).lstrip("\n"), "utf-8")
    return root


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def names(book, **reading):
    return {one.name for one in book.entities(limit=1000, **reading).items}


def relations(book, type):
    graph = book.graph(types=[type])
    label = {node.id: node.label for node in graph.nodes}
    return {f"{label[edge.subject]} > {label[edge.object]}" for edge in graph.edges}

"""Reading Rust. What a macro is given is not parsed, so calls there are not seen."""

from typing import TYPE_CHECKING

from .outline import Binding, Dotted, Reader, first_line, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


class Rust(Reader):
    NAMES = frozenset({"identifier", "type_identifier", "self", "super", "crate"})
    QUALIFIED = {
        "field_expression": ("value", "field"),
        "scoped_identifier": ("path", "name"),
        "scoped_type_identifier": ("path", "name"),
    }
    WRAPPERS = {"reference_type": "type", "generic_type": "type", "generic_function": "function"}
    ATTRIBUTES = frozenset({"attribute_item"})

    def file_doc(self, root: "Node") -> str:
        comments = (one for one in root.named_children if one.child_by_field_name("inner"))
        texts = (text_of(one.child_by_field_name("doc")) for one in comments)
        return first_line(line for text in texts for line in text.splitlines())

    def on_struct_item(self, node: "Node", scope: Dotted) -> Dotted:
        name = (*scope, text_of(node.child_by_field_name("name")))
        return self.define(name, node.type.removesuffix("_item"), node)

    on_enum_item = on_union_item = on_trait_item = on_type_item = on_struct_item

    def on_mod_item(self, node: "Node", scope: Dotted) -> Dotted | None:
        name = text_of(node.child_by_field_name("name"))
        if node.child_by_field_name("body"):
            return self.define((*scope, name), "module", node)
        self.bring_in(scope, name, Binding("/".join((*scope, name))))
        return None

    def on_impl_item(self, node: "Node", scope: Dotted) -> Dotted:
        type = node.child_by_field_name("type")
        return (*scope, (self.dotted(type) or ("".join(text_of(type).split())[:60],))[-1])

    def on_function_item(self, node: "Node", scope: Dotted) -> Dotted:
        holder = node.parent and node.parent.parent
        is_method = holder is not None and holder.type in ("impl_item", "trait_item")
        name = (*scope, text_of(node.child_by_field_name("name")))
        returns = self.dotted(node.child_by_field_name("return_type"))
        return self.define(name, "method" if is_method else "function", node, returns=returns)

    on_function_signature_item = on_function_item

    def on_self_parameter(self, node: "Node", scope: Dotted) -> None:
        self.bind(scope, "self", Binding(None, ("Self",), is_value=True))

    def on_parameter(self, node: "Node", scope: Dotted) -> None:
        type, value = (
            self.dotted(node.child_by_field_name("type")),
            node.child_by_field_name("value"),
        )
        if not type and node.type == "let_declaration" and value is not None:
            type = self.dotted(
                value.child_by_field_name("function") or value.child_by_field_name("name")
            )
        self.bind_value(scope, node.child_by_field_name("pattern"), type)

    on_let_declaration = on_let_condition = on_for_expression = on_parameter

    def on_closure_parameters(self, node: "Node", scope: Dotted) -> None:
        for one in node.named_children:
            if one.type != "parameter":
                self.bind_value(scope, one)

    def on_call_expression(self, node: "Node", scope: Dotted) -> None:
        self.call(scope, node.child_by_field_name("function"))

    def on_use_declaration(self, node: "Node", scope: Dotted) -> None:
        waiting: list[tuple[Dotted, Node]] = [
            ((), n) for n in node.children_by_field_name("argument")
        ]
        while waiting:
            prefix, one = waiting.pop()
            path = (*prefix, *self.dotted(one.child_by_field_name("path")))
            if one.type in ("scoped_use_list", "use_list"):
                waiting += [
                    (path, n) for n in (one.child_by_field_name("list") or one).named_children
                ]
            elif one.type == "use_wildcard":
                path = (*prefix, *self.dotted(next(iter(one.named_children), None)))
                self.bring_in(scope, "*", Binding(None, path))
            else:
                alias = text_of(one.child_by_field_name("alias"))
                path = path if alias else (*prefix, *self.dotted(one))
                path = path[:-1] if path[-1:] == ("self",) else path
                if path:
                    self.bring_in(scope, alias or path[-1], Binding(None, path))

"""Reading JavaScript and TypeScript, with either kind of module."""

from typing import TYPE_CHECKING

from .outline import Binding, Dotted, Reader, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_STATEMENTS = (
    "export_statement",
    "expression_statement",
    "lexical_declaration",
    "variable_declaration",
    "ambient_declaration",
)
_DECLARED_TYPES = {
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
    "internal_module": "module",
}


class JavaScript(Reader):
    NAMES = frozenset({"identifier", "type_identifier", "this", "super"})
    QUALIFIED = {
        "member_expression": ("object", "property"),
        "nested_type_identifier": ("module", "name"),
    }
    WRAPPERS = {"type_annotation": None, "generic_type": "name", "non_null_expression": None}
    ATTRIBUTES = frozenset({"decorator"})
    # The variance of a type parameter, and the `type` of `export type *`.
    GAPS = rb"(?<=[<,])\s*(?:in out|in|out)(?= [A-Z])|(?<=export )type(?= \*)"

    def dotted(self, node: "Node | None") -> Dotted:
        name = tuple(part for part in super().dotted(node) if part != "prototype")
        return ("Super", *name[1:]) if name[:1] == ("super",) else name

    def _define(
        self, name: Dotted, node: "Node", head: "Node", *, is_method: bool = False
    ) -> Dotted:
        """A function or a class. `head` gives it its name."""
        whole = head
        while whole.parent and whole.parent.type in _STATEMENTS:
            if len(whole.parent.named_children) > 1 and whole.type == "variable_declarator":
                break
            whole = whole.parent
        if whole.type == "export_statement" and any(n.type == "default" for n in whole.children):
            self.bind((), "default", Binding(None, name))
        if "class" in node.type:
            heritage = [n for n in node.named_children if n.type == "class_heritage"]
            extended = [
                n.child_by_field_name("value") or n for h in heritage for n in h.named_children
            ]
            return self.define(
                name, "class", node, whole, head=head, bases=map(self.dotted, extended)
            )
        returns = self.dotted(node.child_by_field_name("return_type"))
        type = "method" if is_method else "function"
        self.define(name, type, node, whole, head=head, returns=returns)
        # An arrow function shares the `this` of the code around it.
        if is_method or node.type != "arrow_function":
            self.bind(name, "this", Binding(None, ("Self",) * is_method, is_value=True))
        return name

    def on_function_declaration(self, node: "Node", scope: Dotted) -> Dotted:
        return self._define((*scope, text_of(node.child_by_field_name("name"))), node, node)

    on_generator_function_declaration = on_function_signature = on_function_declaration
    on_class_declaration = on_abstract_class_declaration = on_function_declaration

    def on_interface_declaration(self, node: "Node", scope: Dotted) -> Dotted:
        whole = node.parent if node.parent and node.parent.type in _STATEMENTS else node
        name = (*scope, text_of(node.child_by_field_name("name")))
        return self.define(name, _DECLARED_TYPES[node.type], node, whole)

    on_type_alias_declaration = on_enum_declaration = on_interface_declaration
    on_internal_module = on_interface_declaration

    def on_method_definition(self, node: "Node", scope: Dotted) -> Dotted | None:
        owner = self._owner(node.parent, scope)
        name = node.child_by_field_name("name")
        if owner is None or name is None or "identifier" not in name.type:
            return None
        return self._define((*owner, text_of(name)), node, node, is_method=bool(owner))

    on_method_signature = on_abstract_method_signature = on_method_definition

    def _owner(self, members: "Node | None", scope: Dotted) -> Dotted | None:
        """The name of a class, an interface or an object. None if it has no name."""
        holder = members and members.parent
        if members is None or holder is None:
            return None
        if members.type in ("class_body", "interface_body"):
            is_named = holder.type != "class" or self._given_name(holder, scope[:-1]) == scope
            return scope if is_named and scope else None
        return self._given_name(members, scope) if members.type == "object" else None

    def _given_name(self, value: "Node", scope: Dotted) -> Dotted | None:
        """What a value is assigned to. `module.exports` is the file itself."""
        holder = value.parent
        if holder is None:
            return None
        if holder.type == "variable_declarator":
            name = self.dotted(holder.child_by_field_name("name"))
            return (*scope, *name) if name else None
        if holder.type == "export_statement":
            return ()
        if holder.type == "assignment_expression" and not scope:
            name = self.dotted(holder.child_by_field_name("left"))
            if not name or name[0] == "this":
                return None
            return name[name.index("exports") + 1 :] if "exports" in name[:2] else name
        return None

    def on_arrow_function(self, node: "Node", scope: Dotted) -> Dotted | None:
        """A function or a class is a symbol if it is given a name. Otherwise it is its scope's."""
        holder, name = node.parent or node, self._given_name(node, scope)
        is_method = name is not None and len(name) > len(scope) + 1
        if holder.type in ("pair", "field_definition", "public_field_definition"):
            fields = map(holder.child_by_field_name, ("key", "property", "name"))
            key, owner = next(filter(None, fields), None), self._owner(holder.parent, scope)
            if owner is not None and key is not None and "identifier" in key.type:
                name, is_method = (*owner, text_of(key)), bool(owner)
        elif name == ():
            name = (text_of(node.child_by_field_name("name")) or "default",)
            if name != ("default",):
                self.bind((), "default", Binding(None, name))
        inner = name and self._define(name, node, holder, is_method=is_method)
        self.bind_value(inner or scope, node.child_by_field_name("parameter"))
        return inner

    on_function_expression = on_generator_function = on_class = on_arrow_function

    def on_formal_parameters(self, node: "Node", scope: Dotted) -> None:
        for one in node.named_children:
            type = self.dotted(one.child_by_field_name("type"))
            self.bind_value(scope, one.child_by_field_name("pattern") or one, type)

    def on_for_in_statement(self, node: "Node", scope: Dotted) -> None:
        self.bind_value(scope, node.child_by_field_name("left"))

    def on_variable_declarator(self, node: "Node", scope: Dotted) -> None:
        pattern, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        if pattern is None or (value is not None and value.type in (*_FUNCTIONS, "class")):
            return
        if (required := _required(value)) is None:
            callee = value and (
                value.child_by_field_name("constructor") or value.child_by_field_name("function")
            )
            type = self.dotted(node.child_by_field_name("type")) or self.dotted(callee)
            self.bind_value(scope, pattern, type)
        elif pattern.type == "object_pattern":
            for one in pattern.named_children:
                name = text_of(one.child_by_field_name("key") or one)
                alias = text_of(one.child_by_field_name("value")) or name
                self.bind(scope, alias, required._replace(name=(*required.name, name)))
        else:
            self.bind(scope, text_of(pattern), required)

    def on_assignment_expression(self, node: "Node", scope: Dotted) -> None:
        """Exports in the older style, of what was defined elsewhere."""
        value = node.child_by_field_name("right")
        target = self.dotted(node.child_by_field_name("left"))
        if scope or value is None or "exports" not in target[:2]:
            return
        name = (*target[target.index("exports") + 1 :], "default")[0]
        exported = [(name, value)]
        if value.type == "object":
            pairs = (one for one in value.named_children if one.type == "pair")
            exported = [(text_of(one.named_children[0]), one.named_children[-1]) for one in pairs]
        for alias, one in exported:
            if required := _required(one):
                self.bring_in((), "*" if alias == "default" else alias, required)
            elif (local := self.dotted(one)) and local != (alias,):
                self.bind((), alias, Binding(None, local))

    def on_call_expression(self, node: "Node", scope: Dotted) -> None:
        if required := _required(node):
            self.bring_in(scope, None, required)
        else:
            self.call(scope, node.child_by_field_name("function"))

    def on_new_expression(self, node: "Node", scope: Dotted) -> None:
        self.call(scope, node.child_by_field_name("constructor"))

    def on_jsx_opening_element(self, node: "Node", scope: Dotted) -> None:
        if not text_of(name := node.child_by_field_name("name")).islower():
            self.call(scope, name)

    on_jsx_self_closing_element = on_jsx_opening_element

    def on_import_statement(self, node: "Node", scope: Dotted) -> None:
        module = text_of(node.child_by_field_name("source"))[1:-1]
        self.bring_in(scope, None, Binding(module))
        clauses = (one for one in node.named_children if one.type == "import_clause")
        for one in (part for clause in clauses for part in clause.named_children):
            if one.type == "identifier":
                self.bind(scope, text_of(one), Binding(module, ("default",)))
            else:
                self._bind_listed(scope, module, one)

    def on_export_statement(self, node: "Node", scope: Dotted) -> None:
        module = text_of(node.child_by_field_name("source"))[1:-1] or None
        lists = [n for n in node.named_children if n.type in ("export_clause", "namespace_export")]
        for one in lists:
            self._bind_listed(scope, module, one)
        if module:
            self.bring_in(scope, None if lists else "*", Binding(module))
        elif name := self.dotted(node.child_by_field_name("value")):
            self.bind(scope, "default", Binding(None, name))

    def _bind_listed(self, scope: Dotted, module: str | None, listed: "Node") -> None:
        for one in listed.named_children:
            if listed.type.startswith("namespace_"):
                self.bind(scope, text_of(one), Binding(module))
            elif name := text_of(one.child_by_field_name("name")):
                alias = text_of(one.child_by_field_name("alias")) or name
                if module or alias != name:
                    self.bind(scope, alias, Binding(module, (name,)))


def _required(node: "Node | None") -> Binding | None:
    """`require("x")`, `require("x").name` or `import("x")`."""
    name: Dotted = ()
    if node is not None and node.type == "member_expression":
        name = (text_of(node.child_by_field_name("property")),)
        node = node.child_by_field_name("object")
    if node is None or node.type != "call_expression":
        return None
    callee, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if callee is None or callee.type not in ("identifier", "import") or arguments is None:
        return None
    is_import = text_of(callee) in ("require", "import")
    if not is_import or [one.type for one in arguments.named_children] != ["string"]:
        return None
    return Binding(text_of(arguments.named_children[0])[1:-1], name)

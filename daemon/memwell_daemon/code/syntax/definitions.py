"""The functions, types and constants that a file defines. Nothing inside a function counts."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_DEPTH = 24


def node_types(names: str) -> frozenset[str]:
    return frozenset(names.split())


# The grammars name their nodes much alike, so one set of each sort serves them all.
_FUNCTIONS = node_types(
    """function_definition function_declaration generator_function_declaration function_signature
    method_definition method_declaration method_signature abstract_method_signature
    constructor_declaration function_item function_signature_item macro_definition
    init_declaration protocol_function_declaration"""
)
_CONTAINERS = node_types(
    """class_definition class_declaration abstract_class_declaration interface_declaration
    enum_declaration record_declaration annotation_type_declaration object_declaration
    protocol_declaration internal_module struct_item enum_item union_item trait_item impl_item
    mod_item type_spec"""
)
_VALUES = node_types(
    """assignment assignment_expression variable_declarator field_definition
    public_field_definition property_declaration const_item static_item const_spec var_spec
    type_item type_alias type_alias_declaration type_alias_statement typealias_declaration"""
)
_FUNCTION_VALUES = node_types("arrow_function function_expression generator_function class")
# A definition that is alone in one of these takes the whole of it: `export`, decorators, `const`.
_WRAPPERS = node_types(
    """decorated_definition export_statement ambient_declaration expression_statement
    lexical_declaration variable_declaration field_declaration type_declaration const_declaration
    var_declaration"""
)
_GROUPS = node_types(
    """block class_body enum_class_body enum_body enum_body_declarations interface_body
    protocol_body declaration_list statement_block companion_object var_spec_list if_statement
    elif_clause else_clause try_statement except_clause ERROR"""
)
_ATTRIBUTES = node_types("attribute_item decorator")  # siblings of what they belong to
_NAMES = re.compile(r"[\w$#]+(?:\.[\w$]+)*")
_LONGEST_RECEIVER = 200
_RECEIVER = re.compile(r"(\w+)(?:\[.*\])?\s*\)$")


class Definition(NamedTuple):
    name: str  # with those of the types around it: `Cart.total`
    nodes: list["Node"]  # its attributes, and then itself
    start: int  # in bytes, with the comments above it
    stop: int
    is_value: bool
    members: list["Definition"]


def definitions(root: "Node", source: bytes) -> list[Definition]:
    return list(_within(root, source, "", 0))


def flattened(found: list[Definition]) -> Iterator[Definition]:
    for definition in found:
        yield definition
        yield from flattened(definition.members)


def _within(parent: "Node", source: bytes, prefix: str, depth: int) -> Iterator[Definition]:
    above: list[Node] = []
    for node in parent.named_children if depth < MAX_DEPTH else ():
        if above and source.count(b"\n", above[-1].end_byte - 1, node.start_byte) > 1:
            above = []
        if "comment" in node.type or node.type in _ATTRIBUTES:
            line_start = source.rfind(b"\n", 0, node.start_byte) + 1
            if node.type in _ATTRIBUTES or not source[line_start : node.start_byte].strip():
                above.append(node)
            continue
        if node.type in _WRAPPERS or node.type in _GROUPS:
            found = list(_within(node, source, prefix, depth + 1))
        else:
            found = list(_defined_by(node, source, prefix, depth))
        if len(found) == 1 and node.type not in _GROUPS:
            nodes = [*(other for other in above if other.type in _ATTRIBUTES), node]
            start = (above[0] if above else node).start_byte
            found = [found[0]._replace(nodes=nodes, start=start, stop=node.end_byte)]
        yield from found
        above = []


def _defined_by(node: "Node", source: bytes, prefix: str, depth: int) -> Iterator[Definition]:
    is_container, is_value = node.type in _CONTAINERS, node.type in _VALUES
    if (is_container or is_value or node.type in _FUNCTIONS) and (name := _name(node, source)):
        members = _within(node, source, f"{prefix}{name}.", depth + 1) if is_container else ()
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        is_value = is_value and not (value and value.type in _FUNCTION_VALUES)
        span = node.start_byte, node.end_byte
        yield Definition(prefix + name, [node], *span, is_value, list(members))


def _name(node: "Node", source: bytes) -> str | None:
    def text(part: "Node | None") -> str:
        return source[part.start_byte : part.end_byte].decode(errors="replace") if part else ""

    field = node.child_by_field_name
    if node.type == "init_declaration":
        return "init"
    named = field("name") or field("left") or field("property") or field("type")
    if not named:  # a property in Kotlin
        named = next((n for n in node.named_children if n.type == "variable_declaration"), None)
    elif node.type == "impl_item":
        named = named.child_by_field_name("type") or named  # without `&` or type arguments
    if not (match := _NAMES.match(text(named).rpartition("::")[2])):
        return None
    name = match[0].removeprefix("module.").removeprefix("exports.").replace(".prototype.", ".")
    receiver = _RECEIVER.search(text(field("receiver"))[-_LONGEST_RECEIVER:])
    return f"{receiver[1]}.{name}" if receiver else name

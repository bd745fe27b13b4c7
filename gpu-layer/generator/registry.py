"""What vk.xml says of the types and commands that vulkan_core.h declares."""

import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

FIRST_EXTENSION_VALUE = 1_000_000_000


@dataclass(frozen=True)
class Member:
    """Of a struct, or a parameter of a command."""

    name: str
    type: str
    declaration: str
    stars: int
    is_array: bool
    is_bit_field: bool
    length: str | None  # a C expression in the names of its siblings
    value: str | None  # of an sType


@dataclass(frozen=True)
class Command:
    name: str
    canonical: str  # the name that this is an alias of, or else its own
    result: str
    parameters: list[Member]
    tasks: str | None
    render_pass: str | None


def is_for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def read_members(parent: Element, tag: str) -> list[Member]:
    members = []
    for element in filter(is_for_vulkan, parent.findall(tag)):
        parts = [element.text or ""]
        for child in element:
            parts += [(child.text or "") * (child.tag != "comment"), child.tail or ""]
        text = " ".join("".join(parts).split())
        members.append(
            Member(
                name=element.findtext("name", ""),
                type=element.findtext("type", ""),
                declaration=text,
                stars=text.count("*"),
                is_array="[" in text,
                is_bit_field=":" in text,
                length=element.get("altlen") or element.get("len"),
                value=element.get("values"),
            )
        )
    return members


def constant_value(enum: Element, extension: str | None) -> int | None:
    if "bitpos" in enum.attrib:
        return 1 << int(enum.attrib["bitpos"])
    if "offset" in enum.attrib:
        block = int(enum.get("extnumber", extension or "1")) - 1
        value = FIRST_EXTENSION_VALUE + 1000 * block + int(enum.attrib["offset"])
        return -value if enum.get("dir") else value
    digits = re.match(r"-?(0x[0-9A-Fa-f]+|\d+)", enum.get("value", ""))
    return int(digits[0], 0) if digits else None


class Registry:
    def __init__(self, path: Path) -> None:
        root = ElementTree.parse(path).getroot()
        self.types = {
            element.get("name") or element.findtext(".//name", ""): element
            for element in filter(is_for_vulkan, root.findall("types/type"))
        }
        self.constants: dict[str, dict[int, str]] = {}
        self.declared: set[str] = set()
        for group in root.findall("enums"):
            for enum in group.findall("enum"):
                self.add_constant(group.attrib["name"], enum, None)
        for feature in filter(is_for_vulkan, root.findall("feature")):
            self.require(feature, None)
        for extension in root.findall("extensions/extension"):
            if is_for_vulkan(extension, "supported") and "platform" not in extension.attrib:
                self.require(extension, extension.get("number"))
        self.commands = self.read_commands(root)

    def add_constant(self, group: str, enum: Element, extension: str | None) -> None:
        value = constant_value(enum, extension)
        if value is not None and is_for_vulkan(enum):
            self.constants.setdefault(group, {}).setdefault(value, enum.attrib["name"])

    def require(self, part: Element, extension: str | None) -> None:
        for block in filter(is_for_vulkan, part.findall("require")):
            for item in block:
                if item.tag in ("type", "command"):
                    self.declared.add(item.attrib["name"])
                elif item.tag == "enum" and "extends" in item.attrib:
                    self.add_constant(item.attrib["extends"], item, extension)

    def read_commands(self, root: Element) -> list[Command]:
        elements = {
            element.get("name") or element.findtext("proto/name", ""): element
            for element in filter(is_for_vulkan, root.findall("commands/command"))
        }
        commands = []
        for name in (name for name in elements if name in self.declared):
            canonical = name
            while "alias" in elements[canonical].attrib:
                canonical = elements[canonical].attrib["alias"]
            element = elements[canonical]
            commands.append(
                Command(
                    name,
                    canonical,
                    element.findtext("proto/type", ""),
                    read_members(element, "param"),
                    element.get("tasks"),
                    element.get("renderpass"),
                )
            )
        return commands

    def resolve(self, name: str) -> str:
        while name in self.types and "alias" in self.types[name].attrib:
            name = self.types[name].attrib["alias"]
        return name

    def members(self, struct: str) -> list[Member]:
        return read_members(self.types[struct], "member")

    def chainable(self) -> dict[str, str]:
        """The sType of each struct that can be in a pNext chain."""
        return {
            name: self.members(name)[0].value or ""
            for name, element in self.types.items()
            if name in self.declared and "structextends" in element.attrib
        }

    def extends(self, struct: str) -> list[str]:
        return [
            self.resolve(name) for name in self.types[struct].attrib["structextends"].split(",")
        ]

"""Writes the tables of base/reflect.h: a `struct type` for each type that is asked for."""

import re

from registry import Member, Registry

SCALARS = {
    "VkBool32": "BOOL",
    "float": "FLOAT",
    "int32_t": "SIGNED",
    "int64_t": "SIGNED",
    "uint8_t": "UNSIGNED",
    "uint16_t": "UNSIGNED",
    "uint32_t": "UNSIGNED",
    "uint64_t": "UNSIGNED",
    "size_t": "UNSIGNED",
    "VkDeviceSize": "UNSIGNED",
    "VkDeviceAddress": "UNSIGNED",
    "VkSampleMask": "UNSIGNED",
}
UNIONS_WITHOUT_POINTERS = {
    "VkClearValue",
    "VkClearColorValue",
    "VkDeviceOrHostAddressKHR",  # on a device, always its address
    "VkDeviceOrHostAddressConstKHR",
}

# Where vk.xml's length is not the truth: a pointer that is ignored may hold anything.
WRITTEN = "descriptorCount * (descriptor_source(descriptorType) == {})"
LENGTHS = {
    "VkWriteDescriptorSet.pImageInfo": WRITTEN.format("FROM_IMAGE_INFO"),
    "VkWriteDescriptorSet.pBufferInfo": WRITTEN.format("FROM_BUFFER_INFO"),
    "VkWriteDescriptorSet.pTexelBufferView": WRITTEN.format("FROM_BUFFER_VIEW"),
}
STRIDED = {"DrawMultiEXT.pVertexInfo", "DrawMultiIndexedEXT.pIndexInfo"}
NEVER_READ = {"SetCheckpointNV.pCheckpointMarker"}


def short_constant(group: str, constant: str) -> str:
    """CULL_MODE's VK_CULL_MODE_BACK_BIT is BACK."""
    words = constant.split("_")
    for word in re.findall(r"[A-Z][a-z]*|\d+", group.replace("FlagBits", "")):
        if len(words) > 1 and words[0] == word.upper():
            words.pop(0)
    return "_".join(word for word in words if word != "BIT")


def in_terms_of_owner(expression: str, siblings: list[Member]) -> str:
    names = "|".join(member.name for member in siblings)
    return re.sub(rf"(?<!>)\b({names})\b", r"s->\1", expression)


class Reflection:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.is_flat: dict[str, bool] = {}
        self.code: list[str] = []

    def need(self, name: str) -> str:
        """Returns the address of its table."""
        name = self.registry.resolve(name)
        if name not in self.is_flat:
            self.is_flat[name] = False
            self.define(name)
        return f"&type_{name}"

    def define(self, name: str) -> None:
        element = self.registry.types[name]
        category = element.get("category")
        members = self.registry.members(name)
        group = self.registry.resolve(element.get("requires") or element.get("bitvalues") or name)
        if name in SCALARS:
            self.add(name, name, SCALARS[name])
        elif category == "handle":
            self.add(name, name, "HANDLE", f".object_type = {element.get('objtypeenum')}")
        elif category in ("enum", "bitmask"):
            self.define_constants(name, group, "ENUM" if category == "enum" else "FLAGS")
        elif category == "struct" and not any(member.is_bit_field for member in members):
            self.define_struct(name, name, members)
        elif name in UNIONS_WITHOUT_POINTERS:
            self.add(name, name, "WORDS")
        else:
            self.add(name, "char", "UNKNOWN", is_flat=False)

    def add(self, name: str, c_type: str, kind: str, rest: str = "", is_flat: bool = True) -> None:
        self.is_flat[name] = is_flat
        self.code.append(
            f"const struct type type_{name} = {{KIND_{kind}, sizeof({c_type}), "
            f"{int(is_flat)}, {rest}}};"
        )

    def define_constants(self, name: str, group: str, kind: str) -> None:
        rows = "".join(
            f'{{{value % 2**64}u, "{short_constant(group, constant)}"}}, '
            for value, constant in self.registry.constants.get(group, {}).items()
        )
        self.add(name, name, kind, f".constants = (const struct constant[]){{{rows}{{0}}}}")

    def define_struct(self, name: str, c_type: str, members: list[Member]) -> None:
        fields = [self.field(name, c_type, member, members) for member in members]
        is_flat = all(
            not member.stars and self.is_flat.get(self.registry.resolve(member.type))
            for member in members
        )
        rows = "".join(f"\n    {field}," for field in fields)
        self.add(
            name, c_type, "STRUCT", f".fields = (const struct field[]){{{rows} {{0}}}}", is_flat
        )

    def field(self, owner: str, c_type: str, member: Member, siblings: list[Member]) -> str:
        start = f'{{"{member.name}", offsetof({c_type}, {member.name}), '
        path = f"{owner}.{member.name}"
        length = LENGTHS.get(path, member.length)
        if member.name == "pNext":
            return start + "&type_chain}"
        if member.stars == 1 and length == "null-terminated":
            return start + "&type_text}"
        if path in NEVER_READ:
            return start + self.need("size_t") + "}"
        if member.stars > 1 or (member.type in ("void", "char") and not (member.stars and length)):
            return start + "&type_unknown}"
        target = "&type_byte" if member.type == "void" else self.need(member.type)
        if member.is_array:
            return start + f"{target}, sizeof ((({c_type} *)0)->{member.name})}}"
        if not member.stars:
            return start + target + "}"
        if not length:
            return start + target + ", .is_pointer = true}"
        self.code.append(
            f"static size_t length_{owner}_{member.name}(const void *owner) "
            f"{{ const {c_type} *s = owner; (void)s; "
            f"return (size_t)({in_terms_of_owner(length, siblings)}); }}"
        )
        rest = f".is_pointer = true, .length = length_{owner}_{member.name}"
        if path in STRIDED:
            rest += f", .stride_offset = offsetof({c_type}, stride)"
        return start + f"{target}, {rest}}}"

    def finish(self) -> None:
        """Adds whatever can be chained to the types so far, and the look-ups by sType."""
        chainable = self.registry.chainable()
        count = 0
        while count != len(self.is_flat):
            count = len(self.is_flat)
            for name in chainable:
                if any(base in self.is_flat for base in self.registry.extends(name)):
                    self.need(name)
        types = {tag: f"&type_{name}" for name, tag in chainable.items() if name in self.is_flat}
        self.add_switch("const struct type *type_of_structure", types)
        sizes = {tag: f"sizeof({name})" for name, tag in chainable.items()}
        self.add_switch("size_t size_of_structure", sizes)

    def add_switch(self, head: str, results: dict[str, str]) -> None:
        cases = "".join(f"\n    case {tag}: return {result};" for tag, result in results.items())
        self.code.append(
            f"{head}(VkStructureType tag) {{ switch (tag) {{{cases}\n    default: return 0; }} }}"
        )

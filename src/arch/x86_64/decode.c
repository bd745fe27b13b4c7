// Zydis is asked once about each form of instruction: the bytes before any displacement or
// immediate. A trie keeps its answers, which is ten times as fast, and a recorded program waits.
#include "arch/instruction.h"

#include "arch/x86_64/encoding.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    TRAITS = offsetof(struct instruction, size) // what follows its addresses
};

struct form {
    uint8_t traits[sizeof(struct instruction) - TRAITS];
    uint8_t key_size;
    uint8_t address_at, address_size; // of the operand that may be one
    bool is_target, is_signed;
};

enum {
    FIRST_FORM = 1 << 13, // lower numbers are those of nodes
    MOST_FORMS = 1 << 15,
};

static uint16_t nodes[FIRST_FORM][256];
static struct form forms[MOST_FORMS];
static uint64_t node_count, form_count;

// Data decodes to instructions that no compiler emits.
static bool is_outlandish(const ZydisDecodedInstruction *decoded, const uint8_t *bytes)
{
    bool is_zeros = decoded->length == 2 && bytes[0] == 0 && bytes[1] == 0;
    bool is_privileged = (decoded->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
                         decoded->mnemonic != ZYDIS_MNEMONIC_HLT;
    return is_zeros || is_privileged || decoded->meta.category == ZYDIS_CATEGORY_IO ||
           decoded->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
           decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_INT3:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_END;
    default:
        return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_ON;
    }
}

// Whatever may stop the thread stays where its unwind entry is. So does the start of a transaction.
static bool is_movable(const ZydisDecodedInstruction *decoded, enum flow flow)
{
    if (flow == FLOW_BRANCH)
        return decoded->mnemonic != ZYDIS_MNEMONIC_XBEGIN;
    return decoded->meta.category != ZYDIS_CATEGORY_SYSCALL &&
           decoded->meta.category != ZYDIS_CATEGORY_INTERRUPT &&
           (flow != FLOW_END || decoded->mnemonic == ZYDIS_MNEMONIC_RET);
}

static void note_registers(const ZydisDecodedInstruction *decoded, struct instruction *out)
{
    if (decoded->raw.modrm.mod != 3 || decoded->raw.imm[0].size)
        return;
    uint8_t in_rm = 1 + decoded->raw.modrm.rm + 8 * decoded->raw.rex.B;
    uint8_t in_reg = 1 + decoded->raw.modrm.reg + 8 * decoded->raw.rex.R;
    if (decoded->mnemonic == ZYDIS_MNEMONIC_ADD)
        out->sum_register = decoded->opcode & 2 ? in_reg : in_rm; // the direction bit
    if (out->flow == FLOW_JUMP)
        out->target_register = in_rm;
}

static void note_address(const ZydisDecodedInstruction *decoded, struct form *form,
                         struct instruction *model)
{
    const struct ZydisDecodedInstructionRawImm_ *immediate = &decoded->raw.imm[0];
    bool has_displacement = decoded->raw.disp.size == 32;
    bool is_bare = has_displacement && decoded->raw.modrm.mod == 0;
    form->is_target = immediate->is_relative;
    // Code that is not position-independent has addresses as immediates.
    if (form->is_target || (immediate->size >= 32 && !is_bare)) {
        form->address_at = immediate->offset;
        form->address_size = immediate->size / 8;
        form->is_signed = immediate->is_signed;
    } else if (has_displacement) {
        form->address_at = decoded->raw.disp.offset;
        form->address_size = 4;
        form->is_signed = true;
    }
    if (form->is_target || (is_bare && decoded->raw.modrm.rm == 5))
        model->relative_at = form->address_at;
}

static bool ask_zydis(const uint8_t *bytes, size_t size, struct form *out)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)) ||
        is_outlandish(&decoded, bytes))
        return false;

    *out = (struct form){0};
    struct instruction *model =
        &(struct instruction){.size = decoded.length, .flow = flow_of(&decoded)};
    model->is_movable = is_movable(&decoded, model->flow);
    note_registers(&decoded, model);
    const ZydisAccessedFlags *flags = decoded.cpu_flags;
    const uint32_t changed = ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF |
                             ZYDIS_CPUFLAG_AF | ZYDIS_CPUFLAG_PF;
    model->reads_flags = flags->tested & changed;
    model->sets_flags =
        !(changed & ~(flags->modified | flags->set_0 | flags->set_1 | flags->undefined));
    model->operand_at = decoded.raw.modrm.offset;
    note_address(&decoded, out, model);
    memcpy(out->traits, (uint8_t *)model + TRAITS, sizeof out->traits);
    out->key_size = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW // its opcode comes last
                        ? decoded.length
                        : decoded.raw.disp.offset ?: decoded.raw.imm[0].offset ?: decoded.length;
    return true;
}

static const struct form *find_form(const uint8_t *bytes, size_t size)
{
    for (size_t at = 0, node = 0; at < size; at++) {
        node = __atomic_load_n(&nodes[node][bytes[at]], __ATOMIC_ACQUIRE);
        if (!node || node >= FIRST_FORM)
            return node ? &forms[node - FIRST_FORM] : NULL;
    }
    return NULL;
}

// Threads that race here may lose each other's additions, which are then made again.
static void add_form(const uint8_t *bytes, const struct form *form)
{
    uint16_t *link = &nodes[0][bytes[0]];
    for (size_t at = 1; at < form->key_size; at++) {
        uint64_t node = __atomic_load_n(link, __ATOMIC_ACQUIRE)
                            ?: __atomic_add_fetch(&node_count, 1, __ATOMIC_RELAXED);
        if (node >= FIRST_FORM)
            return;
        __atomic_store_n(link, node, __ATOMIC_RELEASE);
        link = &nodes[node][bytes[at]];
    }
    uint64_t index = __atomic_fetch_add(&form_count, 1, __ATOMIC_RELAXED);
    if (index >= MOST_FORMS)
        return;
    forms[index] = *form;
    __atomic_store_n(link, FIRST_FORM + index, __ATOMIC_RELEASE);
}

static uint64_t address_in(const uint8_t *bytes, const struct form *form)
{
    const uint8_t *at = bytes + form->address_at;
    uint64_t value = 0;
    for (unsigned i = 0; i < form->address_size; i++)
        value |= (uint64_t)at[i] << 8 * i;
    uint64_t sign = form->is_signed ? 1ULL << (8 * form->address_size - 1) : 0;
    return (value ^ sign) - sign;
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
                        struct instruction *out)
{
    struct form fresh;
    const struct form *form = find_form(bytes, size);
    if (!form && ask_zydis(bytes, size, &fresh))
        add_form(bytes, form = &fresh);
    if (!form || form->traits[0] > size)
        return false;
    *out = (struct instruction){address, bytes};
    memcpy((uint8_t *)out + TRAITS, form->traits, sizeof form->traits);
    if (form->address_size)
        *(form->is_target ? &out->target : &out->reference) =
            address_in(bytes, form) + (out->relative_at ? address + out->size : 0);
    return true;
}

bool instruction_ends_direct_call(const uint8_t *end)
{
    return end[-FAR_JUMP_SIZE] == CALL_FAR;
}

/* The formats are those of the Linux Standard Base ("Exception Frames") and DWARF 5, section 6.4.
 */
#include "record/runtime/frame_rules.h"

#include "record/runtime/system.h"

#include <dwarf.h>
#include <string.h>

#define MAX_REMEMBERED 8

/* A common information entry. */
struct common {
    uint64_t code_factor;
    int64_t data_factor;
    uint8_t address_encoding;
    bool has_augmentation, is_signal;
    const uint8_t *program, *end;
};

struct machine {
    const struct common *common;
    uintptr_t location;
    struct ppw_frame_rules now, initial, remembered[MAX_REMEMBERED];
    unsigned remembered_count;
};

uint64_t ppw_take_unsigned(const uint8_t **at)
{
    uint64_t value = 0;

    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = *(*at)++;

        value |= (uint64_t)(byte & 0x7f) << (shift & 63);
        if (byte < 0x80)
            return value;
    }
}

int64_t ppw_take_signed(const uint8_t **at)
{
    const uint8_t *first = *at;
    uint64_t value = ppw_take_unsigned(at);
    long bits = (*at - first) * 7;

    return (int64_t)(bits < 64 && ((*at)[-1] & 0x40) ? value | UINT64_MAX << bits : value);
}

static uint64_t take_fixed(const uint8_t **at, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, *at, size);
    *at += size;
    return value;
}

/* Only the encoding's size matters: addresses themselves come from the index. */
static uint64_t take_encoded(const uint8_t **at, uint8_t encoding)
{
    switch (encoding & 7) {
    case DW_EH_PE_uleb128:
        return ppw_take_unsigned(at);
    case DW_EH_PE_udata2:
        return take_fixed(at, 2);
    case DW_EH_PE_udata4:
        return take_fixed(at, 4);
    default:
        return take_fixed(at, 8);
    }
}

static void read_common(const uint8_t *at, struct common *common)
{
    uint64_t length = take_fixed(&at, 4);
    const char *letters = (const char *)at + 5;

    *common = (struct common){ .end = at + length, .has_augmentation = letters[0] == 'z' };
    at = (const uint8_t *)letters + strlen(letters) + 1;
    common->code_factor = ppw_take_unsigned(&at);
    common->data_factor = ppw_take_signed(&at);
    ppw_take_unsigned(&at); /* the return address's register */
    length = common->has_augmentation ? ppw_take_unsigned(&at) : 0;
    common->program = at + length;
    for (; common->has_augmentation && *letters; letters++) {
        uint8_t encoding = *letters == 'R' || *letters == 'P' || *letters == 'L' ? *at++ : 0;

        if (*letters == 'R')
            common->address_encoding = encoding;
        if (*letters == 'P')
            take_encoded(&at, encoding);
        common->is_signal |= *letters == 'S';
    }
}

static int followed_index(uint64_t number)
{
    static const uint8_t followed[] = PPW_FOLLOWED_REGISTERS;

    for (int i = 0; i < PPW_FOLLOWED; i++)
        if (followed[i] == number)
            return i;
    return -1;
}

static void set_rule(struct machine *machine, uint64_t number, struct ppw_rule rule)
{
    int index = followed_index(number);

    if (index >= 0)
        machine->now.followed[index] = rule;
}

static void set_saved(struct machine *machine, uint64_t number, int64_t factored)
{
    set_rule(machine, number,
             (struct ppw_rule){ PPW_RULE_SAVED, 0, factored * machine->common->data_factor });
}

static void restore(struct machine *machine, uint64_t number)
{
    int index = followed_index(number);

    if (index >= 0)
        machine->now.followed[index] = machine->initial.followed[index];
}

static struct ppw_rule take_expression(const struct machine *machine, const uint8_t **at)
{
    struct ppw_rule rule = { PPW_RULE_EXPRESSION, 0, (uintptr_t)*at - machine->now.function };
    uint64_t length = ppw_take_unsigned(at);

    *at += length;
    return rule;
}

/* The operations whose first operand is a register. False for one that we do not know. */
static bool run_on_register(struct machine *machine, uint8_t operation, const uint8_t **at)
{
    struct ppw_rule *frame = &machine->now.frame;
    uint64_t number = ppw_take_unsigned(at);

    switch (operation) {
    case DW_CFA_offset_extended:
        set_saved(machine, number, (int64_t)ppw_take_unsigned(at));
        return true;
    case DW_CFA_offset_extended_sf:
        set_saved(machine, number, ppw_take_signed(at));
        return true;
    case DW_CFA_restore_extended:
        restore(machine, number);
        return true;
    case DW_CFA_undefined:
        set_rule(machine, number, (struct ppw_rule){ PPW_RULE_UNDEFINED, 0, 0 });
        return true;
    case DW_CFA_same_value:
        set_rule(machine, number, (struct ppw_rule){ PPW_RULE_SAME, 0, 0 });
        return true;
    case DW_CFA_register:
        set_rule(machine, number, (struct ppw_rule){ PPW_RULE_REGISTER, ppw_take_unsigned(at), 0 });
        return true;
    case DW_CFA_expression:
        set_rule(machine, number, take_expression(machine, at));
        return true;
    case DW_CFA_def_cfa:
        *frame = (struct ppw_rule){ PPW_RULE_REGISTER, number, ppw_take_unsigned(at) };
        return true;
    case DW_CFA_def_cfa_sf:
        *frame = (struct ppw_rule){ PPW_RULE_REGISTER, number,
                                    ppw_take_signed(at) * machine->common->data_factor };
        return true;
    case DW_CFA_def_cfa_register:
        *frame = (struct ppw_rule){ PPW_RULE_REGISTER, number, frame->offset };
        return true;
    default:
        return false;
    }
}

static bool run_one(struct machine *machine, const uint8_t **at)
{
    uint8_t operation = *(*at)++, low = operation & 0x3f;

    switch (operation & 0xc0 ? operation & 0xc0 : operation) {
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: /* on AArch64: return addresses are signed from here on */
        return true;
    case DW_CFA_advance_loc:
        machine->location += low * machine->common->code_factor;
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location +=
            take_fixed(at, 1u << (operation - DW_CFA_advance_loc1)) * machine->common->code_factor;
        return true;
    case DW_CFA_offset:
        set_saved(machine, low, (int64_t)ppw_take_unsigned(at));
        return true;
    case DW_CFA_restore:
        restore(machine, low);
        return true;
    case DW_CFA_remember_state:
        if (machine->remembered_count == MAX_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->now;
        return true;
    case DW_CFA_restore_state:
        if (!machine->remembered_count)
            return false;
        machine->now = machine->remembered[--machine->remembered_count];
        return true;
    case DW_CFA_def_cfa_offset:
        machine->now.frame.offset = (int32_t)ppw_take_unsigned(at);
        return true;
    case DW_CFA_def_cfa_offset_sf:
        machine->now.frame.offset = (int32_t)(ppw_take_signed(at) * machine->common->data_factor);
        return true;
    case DW_CFA_def_cfa_expression:
        machine->now.frame = take_expression(machine, at);
        return true;
    case DW_CFA_GNU_args_size:
        ppw_take_unsigned(at);
        return true;
    default:
        return run_on_register(machine, operation, at);
    }
}

static bool run(struct machine *machine, const uint8_t *at, const uint8_t *end, uintptr_t address)
{
    while (at < end && machine->location <= address)
        if (!run_one(machine, &at))
            return false;
    return true;
}

/* The last entry of the index's sorted table that starts at or before `address`. Linkers write
 * the table in one form only. */
static const uint8_t *search(const uint8_t *index, uintptr_t address, uintptr_t *function)
{
    if (!index || index[0] != 1 || index[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        index[2] != DW_EH_PE_udata4 || index[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return NULL;

    const int32_t(*table)[2] = (const int32_t(*)[2])(index + 12);
    uint32_t low = 0, high = *(const uint32_t *)(index + 8);

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if ((uintptr_t)(index + table[middle][0]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low)
        return NULL;
    *function = (uintptr_t)(index + table[low - 1][0]);
    return index + table[low - 1][1];
}

void ppw_frame_rules_find(const uint8_t *index, uintptr_t address, struct ppw_frame_rules *rules)
{
    struct common common;
    struct machine machine = { .common = &common };
    const uint8_t *at = search(index, address, &machine.location);

    *rules = machine.now;
    if (!at)
        return;

    uint64_t length = take_fixed(&at, 4);
    const uint8_t *end = at + length, *common_base = at;

    read_common(common_base - take_fixed(&at, 4), &common);
    take_encoded(&at, common.address_encoding);
    if (address - machine.location >= take_encoded(&at, common.address_encoding))
        return;
    length = common.has_augmentation ? ppw_take_unsigned(&at) : 0;
    machine.now.function = machine.location;
    machine.now.is_signal = common.is_signal;

    bool is_understood = run(&machine, common.program, common.end, address);

    machine.initial = machine.now;
    if (!is_understood || !run(&machine, at + length, end, address))
        machine.now.frame.kind = PPW_RULE_UNDEFINED;
    *rules = machine.now;
}

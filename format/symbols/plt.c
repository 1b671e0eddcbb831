/* Names a PLT stub by decoding its jump and finding the relocation of the slot that it reads.
 * That holds for every linker's layout, which counting entries does not. */
#include "format/symbols/plt.h"

#include <string.h>

#define STUB_ALIGNMENT 8
#define STUB_MAX_BYTES 24

static uint32_t word_at(const uint8_t *code)
{
    uint32_t word;

    memcpy(&word, code, sizeof word);
    return GUINT32_FROM_LE(word);
}

/* [endbr64] [bnd] jmp *slot(%rip) */
static uint64_t slot_of_x86_64(const uint8_t *code, uint64_t address)
{
    size_t at = word_at(code) == 0xfa1e0ff3 ? 4 : 0;

    at += code[at] == 0xf2;
    if (code[at] != 0xff || code[at + 1] != 0x25)
        return 0;
    return address + at + 6 + (int32_t)word_at(code + at + 2);
}

/* [bti c]; adrp x16, page; ldr x17, [x16, offset] */
static uint64_t slot_of_aarch64(const uint8_t *code, uint64_t address)
{
    size_t at = word_at(code) == 0xd503245f ? 4 : 0;
    uint32_t adrp = word_at(code + at), load = word_at(code + at + 4);

    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;

    int64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages -= (pages & 0x100000) * 2;
    return ((address + at) & ~UINT64_C(0xfff)) + pages * 4096 + (load >> 10 & 0xfff) * 8;
}

static bool read_target(Elf *elf, const GElf_Shdr *relocations, const GElf_Rela *relocation,
                        struct ppw_plt_stub *stub)
{
    Elf_Scn *symbols = elf_getscn(elf, relocations->sh_link);
    int index = GELF_R_SYM(relocation->r_info);
    GElf_Shdr header;
    GElf_Sym symbol;

    stub->resolver = relocation->r_addend;
    if (index == STN_UNDEF)
        return true;
    if (gelf_getshdr(symbols, &header) && gelf_getsym(elf_getdata(symbols, NULL), index, &symbol))
        stub->target = elf_strptr(elf, header.sh_link, symbol.st_name);
    return stub->target != NULL;
}

static bool find_target(const ppw_elf_file *file, uint64_t slot, struct ppw_plt_stub *stub)
{
    static const char *const names[] = { ".rela.plt", ".rela.dyn" };

    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        Elf_Scn *section = ppw_elf_file_section(file, names[n]);
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Shdr header;
        GElf_Rela relocation;

        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_offset == slot && gelf_getshdr(section, &header))
                return read_target(file->elf, &header, &relocation, stub);
    }
    return false;
}

static bool find_stub(const ppw_elf_file *file, Elf_Scn *section, uint64_t address,
                      struct ppw_plt_stub *stub)
{
    GElf_Ehdr elf_header;
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(section, NULL);

    if (!data || !data->d_buf || !gelf_getshdr(section, &header) ||
        !gelf_getehdr(file->elf, &elf_header) || address - header.sh_addr >= data->d_size)
        return false;

    size_t offset = (address - header.sh_addr) / STUB_ALIGNMENT * STUB_ALIGNMENT;
    for (size_t back = 0; back < STUB_MAX_BYTES && back <= offset; back += STUB_ALIGNMENT) {
        size_t start = offset - back;
        uint8_t code[STUB_MAX_BYTES] = { 0 };

        memcpy(code, (const uint8_t *)data->d_buf + start, MIN(sizeof code, data->d_size - start));
        *stub = (struct ppw_plt_stub){ .address = header.sh_addr + start };

        uint64_t slot = elf_header.e_machine == EM_AARCH64 ? slot_of_aarch64(code, stub->address)
                                                           : slot_of_x86_64(code, stub->address);
        if (slot)
            return find_target(file, slot, stub);
    }
    return false;
}

bool ppw_plt_stub_at(const ppw_elf_file *file, uint64_t address, struct ppw_plt_stub *stub)
{
    static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

    for (size_t n = 0; n < G_N_ELEMENTS(names); n++)
        if (find_stub(file, ppw_elf_file_section(file, names[n]), address, stub))
            return true;
    return false;
}

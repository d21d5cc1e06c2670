/*
 * Running the instructions of an .eh_frame entry. Nearly every sample of a compiler has an address
 * that is new, and libdw takes ten times as long over it, mostly to allocate and to file entries.
 */
#include "tracer/unwind/cfi.h"

#include <dwarf.h>

#include "tracer/module/leb128.h"

/* On x86-64 the return address has the column after the last register's. */
#define COLUMN_COUNT (REGISTER_COUNT + 1)
#define MAX_REMEMBERED_ROWS 2
#define OPERAND_MASK 0x3f

struct row {
	uint64_t cfa_register;
	int64_t cfa_offset;
	uint64_t saved; /* a bit for each column that has an offset */
	int32_t offsets[COLUMN_COUNT];
};

struct machine {
	uint64_t code_unit, return_column;
	int64_t data_unit;
	uint64_t distance; /* from the current row's address to the one that is sought */
	bool arrived;
	struct row row, initial, remembered[MAX_REMEMBERED_ROWS];
	size_t remembered_count;
};

static void advance(struct machine *machine, uint64_t units)
{
	machine->arrived = units * machine->code_unit > machine->distance;
	machine->distance -= units * machine->code_unit;
}

/* Columns beyond ours are those of vector registers. */
static bool save(struct machine *machine, uint64_t column, uint64_t units)
{
	int64_t offset = (int64_t)(units * machine->data_unit);

	if (column < COLUMN_COUNT) {
		machine->row.saved |= 1ull << column;
		machine->row.offsets[column] = (int32_t)offset;
	}
	return offset == (int32_t)offset;
}

static void restore(struct machine *machine, uint64_t column)
{
	if (column < COLUMN_COUNT) {
		machine->row.saved &= ~(1ull << column);
		machine->row.saved |= machine->initial.saved & 1ull << column;
		machine->row.offsets[column] = machine->initial.offsets[column];
	}
}

static bool run_extended(struct machine *machine, uint8_t opcode, struct cursor *code)
{
	struct row *row = &machine->row;
	uint64_t column;

	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save: /* on aarch64: the return address is signed from here on */
		return true;
	case DW_CFA_advance_loc1:
		advance(machine, cursor_read(code, uint8_t));
		return true;
	case DW_CFA_advance_loc2:
		advance(machine, cursor_read(code, uint16_t));
		return true;
	case DW_CFA_advance_loc4:
		advance(machine, cursor_read(code, uint32_t));
		return true;
	case DW_CFA_offset_extended:
		column = cursor_uleb128(code);
		return save(machine, column, cursor_uleb128(code));
	case DW_CFA_restore_extended:
		restore(machine, cursor_uleb128(code));
		return true;
	case DW_CFA_def_cfa:
		row->cfa_register = cursor_uleb128(code);
		row->cfa_offset = (int64_t)cursor_uleb128(code);
		return true;
	case DW_CFA_def_cfa_register:
		row->cfa_register = cursor_uleb128(code);
		return true;
	case DW_CFA_def_cfa_offset:
		row->cfa_offset = (int64_t)cursor_uleb128(code);
		return true;
	case DW_CFA_remember_state:
		if (machine->remembered_count == MAX_REMEMBERED_ROWS)
			return false;
		machine->remembered[machine->remembered_count++] = *row;
		return true;
	case DW_CFA_restore_state:
		if (!machine->remembered_count)
			return false;
		*row = machine->remembered[--machine->remembered_count];
		return true;
	case DW_CFA_GNU_args_size:
		cursor_uleb128(code);
		return true;
	default:
		return false;
	}
}

static bool run(struct machine *machine, struct cursor code)
{
	bool understood = true;

	while (understood && code.left && !machine->arrived) {
		uint8_t opcode = cursor_read(&code, uint8_t), operand = opcode & OPERAND_MASK;

		if (opcode - operand == DW_CFA_advance_loc)
			advance(machine, operand);
		else if (opcode - operand == DW_CFA_offset)
			understood = save(machine, operand, cursor_uleb128(&code));
		else if (opcode - operand == DW_CFA_restore)
			restore(machine, operand);
		else
			understood = run_extended(machine, opcode, &code);
	}
	return understood && !code.overrun;
}

/* What follows the length of the record, a CIE or an FDE, at this address. */
static struct cursor record_at(const struct elf_file *file, uint64_t elf_vaddr)
{
	struct cursor bytes = elf_file_bytes_at(file, elf_vaddr);
	uint32_t length = cursor_read(&bytes, uint32_t);
	const void *body = cursor_take(&bytes, length);

	return cursor_over(body, body ? length : 0);
}

static bool run_cie(struct machine *machine, struct cursor cie)
{
	uint32_t id = cursor_read(&cie, uint32_t);
	uint8_t version = cursor_read(&cie, uint8_t);
	const char *augmentation = cursor_string(&cie);

	/* "S" marks the frame of a signal. */
	if (id || version != 1 || !augmentation || *augmentation != 'z' ||
	    strchr(augmentation, 'S'))
		return false;
	machine->code_unit = cursor_uleb128(&cie);
	machine->data_unit = cursor_sleb128(&cie);
	machine->return_column = cursor_read(&cie, uint8_t);
	cursor_take(&cie, cursor_uleb128(&cie));
	return machine->return_column < COLUMN_COUNT && run(machine, cie);
}

static bool rule_from_row(const struct row *row, uint64_t return_column, struct rule *rule)
{
	bool return_saved = row->saved >> return_column & 1;

	*rule = (struct rule){
		.kind = RULE_OFFSETS,
		.cfa_register = row->cfa_register,
		.cfa_offset = (int32_t)row->cfa_offset,
		.return_register = return_saved ? RETURN_ON_STACK : return_column,
		.return_offset = return_saved ? row->offsets[return_column] : 0,
	};
	for (uint64_t left = row->saved & ~(1ull << return_column); left; left &= left - 1) {
		int column = __builtin_ctzll(left);

		if (column < REGISTER_COUNT && !rule_add_saved(rule, column, row->offsets[column]))
			return false;
	}
	return row->cfa_register < REGISTER_COUNT && row->cfa_offset == rule->cfa_offset &&
	       (return_saved || return_column < REGISTER_COUNT);
}

bool cfi_read_plain_rule(const struct elf_file *file, const struct eh_frame_entry *entry,
			 uint64_t elf_vaddr, struct rule *rule)
{
	struct cursor fde = record_at(file, entry->entry_vaddr);
	uint64_t cie_vaddr = entry->entry_vaddr + sizeof(uint32_t) - cursor_read(&fde, uint32_t);
	struct machine machine = { .distance = elf_vaddr - entry->start,
				   .row.cfa_register = UINT64_MAX };

	if (!entry->end || !run_cie(&machine, record_at(file, cie_vaddr)))
		return false;
	machine.initial = machine.row;
	cursor_take(&fde, 2 * sizeof(uint32_t)); /* the start and the size of the function */
	cursor_take(&fde, cursor_uleb128(&fde));
	return run(&machine, fde) && rule_from_row(&machine.row, machine.return_column, rule);
}

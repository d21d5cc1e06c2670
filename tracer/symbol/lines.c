/*
 * Running a DWARF line program. A linker leaves the rows of a function that it has dropped at
 * address 0, where a long one overlaps live code. libdw sorts all rows together, after which nobody
 * can tell the two apart, so the sequences are read here and the dead ones left out.
 */
#include "tracer/symbol/lines.h"

#include <dwarf.h>

#include "base/search.h"
#include "tracer/module/leb128.h"

struct sequence {
	uint64_t start;
	size_t first_row, row_count;
};

struct program {
	struct cursor code;
	uint8_t instruction_bytes, line_range, opcode_base;
	int8_t line_base;
	const uint8_t *argument_counts; /* of the standard opcodes, from 1 on */

	struct line_row state;
	line_rows rows;
	size_t sequence_first_row;
	VEC(struct sequence) sequences;
};

static const struct line_row first_state = { .file = 1, .line = 1 };

static struct cursor line_section(const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, ".debug_line", &header) ?:
				   elf_file_section(file, ".zdebug_line", &header);
	const Elf_Data *data = elf_getdata(section, NULL);

	return data ? cursor_over(data->d_buf, data->d_size) : (struct cursor){};
}

static bool read_header(struct program *program, struct cursor bytes)
{
	uint64_t length = cursor_read(&bytes, uint32_t);
	bool is_64_bit = length == UINT32_MAX;

	if (is_64_bit)
		length = cursor_read(&bytes, uint64_t);
	bytes.left = MIN(bytes.left, length);

	uint16_t version = cursor_read(&bytes, uint16_t);

	if (version >= 5)
		cursor_take(&bytes, 2); /* the sizes of an address and of a segment */
	length = is_64_bit ? cursor_read(&bytes, uint64_t) : cursor_read(&bytes, uint32_t);
	program->code = bytes;
	cursor_take(&program->code, length);
	program->instruction_bytes = cursor_read(&bytes, uint8_t);
	cursor_take(&bytes, version >= 4 ? 2 : 1); /* of use to VLIW processors, and to debuggers */
	program->line_base = cursor_read(&bytes, int8_t);
	program->line_range = cursor_read(&bytes, uint8_t);
	program->opcode_base = cursor_read(&bytes, uint8_t);
	program->argument_counts = cursor_take(&bytes, (uint8_t)(program->opcode_base - 1));
	return !bytes.overrun && version >= 2 && version <= 5 && program->line_range;
}

/* Of several rows at one address, the last describes the instruction there. */
static void add_row(struct program *program)
{
	if (program->rows.count > program->sequence_first_row &&
	    vec_last(&program->rows).start >= program->state.start)
		program->rows.count--;
	vec_push(&program->rows, program->state);
}

static void end_sequence(struct program *program)
{
	size_t first = program->sequence_first_row;

	program->state.file = NO_CODE;
	add_row(program);

	uint64_t start = program->rows.items[first].start;

	/* Linkers mark dropped code by 0, 1 or a value just below 0. */
	if (start > 1 && start < program->state.start)
		vec_push(&program->sequences,
			 (struct sequence){ start, first, program->rows.count - first });
	else
		program->rows.count = first;
	program->sequence_first_row = program->rows.count;
	program->state = first_state;
}

static void run_extended(struct program *program)
{
	uint64_t size = cursor_uleb128(&program->code);
	const void *bytes = cursor_take(&program->code, size);
	struct cursor body = cursor_over(bytes, bytes ? size : 0);
	uint8_t opcode = cursor_read(&body, uint8_t);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(program);
	else if (opcode == DW_LNE_set_address)
		program->state.start = body.left == sizeof(uint32_t) ?
					       cursor_read(&body, uint32_t) :
					       cursor_read(&body, uint64_t);
}

static void advance(struct program *program, uint64_t instructions)
{
	program->state.start += instructions * program->instruction_bytes;
}

static void run_standard(struct program *program, uint8_t opcode)
{
	struct cursor *code = &program->code;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(program);
		break;
	case DW_LNS_advance_pc:
		advance(program, cursor_uleb128(code));
		break;
	case DW_LNS_advance_line:
		program->state.line += (uint32_t)cursor_sleb128(code);
		break;
	case DW_LNS_set_file:
		program->state.file = cursor_uleb128(code);
		break;
	case DW_LNS_const_add_pc:
		advance(program, (UINT8_MAX - program->opcode_base) / program->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		program->state.start += cursor_read(code, uint16_t);
		break;
	default:
		for (int i = 0; i < program->argument_counts[opcode - 1]; i++)
			cursor_uleb128(code);
	}
}

static void run(struct program *program)
{
	while (program->code.left) {
		uint8_t opcode = cursor_read(&program->code, uint8_t);
		int special = opcode - program->opcode_base;

		if (!opcode) {
			run_extended(program);
		} else if (special < 0) {
			run_standard(program, opcode);
		} else {
			advance(program, special / program->line_range);
			program->state.line += program->line_base + special % program->line_range;
			add_row(program);
		}
	}
}

void lines_read(line_rows *rows, const struct elf_file *file, Dwarf_Die *unit)
{
	struct program program = { .state = first_state };
	struct cursor section = line_section(file);
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset))
		return;
	cursor_take(&section, offset);
	if (read_header(&program, section))
		run(&program);
	vec_sort(&program.sequences, compare_starts);
	/* Functions that were folded into one have a sequence each, of which one is kept. */
	vec_for_each(sequence, &program.sequences)
		if (!rows->count || vec_last(rows).start <= sequence->start)
			for (size_t i = 0; i < sequence->row_count; i++)
				vec_push(rows, program.rows.items[sequence->first_row + i]);
	vec_deinit(&program.rows);
	vec_deinit(&program.sequences);
}

const struct line_row *lines_find(const line_rows *rows, uint64_t elf_vaddr)
{
	const struct line_row *row = last_starting_by(rows, elf_vaddr);

	return row && row->file != NO_CODE ? row : NULL;
}

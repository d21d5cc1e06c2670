/* Reading a rule back from what libdw makes of a row of CFI. */
#include <dwarf.h>

#include "tracer/unwind/cfi.h"

/* Where the caller's value of a register is. */
struct place {
	enum { UNDEFINED, UNCHANGED, AT_OFFSET, IN_REGISTER, IS_CFA, ELSEWHERE } kind;
	int64_t number;
};

/* libdw reports every rule as a DWARF expression. This reads the simple ones back. */
static struct place place_of(Dwarf_Frame *row, int number)
{
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(row, number, storage, &ops, &count))
		return (struct place){ ELSEWHERE };
	if (!count)
		return (struct place){ ops ? UNDEFINED : UNCHANGED };
	if (count == 1 && ops[0].atom == DW_OP_regx && ops[0].number < REGISTER_COUNT)
		return (struct place){ IN_REGISTER, ops[0].number };
	if (ops[0].atom != DW_OP_call_frame_cfa || count > 2)
		return (struct place){ ELSEWHERE };
	if (count == 1)
		return (struct place){ AT_OFFSET, 0 };
	if (ops[1].atom == DW_OP_plus_uconst && (int64_t)ops[1].number == (int32_t)ops[1].number)
		return (struct place){ AT_OFFSET, ops[1].number };
	return (struct place){ ops[1].atom == DW_OP_stack_value ? IS_CFA : ELSEWHERE };
}

static bool read_cfa(Dwarf_Frame *row, struct rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(row, &ops, &count) || count != 1 || ops->atom != DW_OP_bregx)
		return false;
	rule->cfa_register = ops->number;
	rule->cfa_offset = ops->number2;
	return ops->number < REGISTER_COUNT && rule->cfa_offset == (int64_t)ops->number2;
}

static bool read_saved_registers(Dwarf_Frame *row, int return_column, struct rule *rule)
{
	for (int number = 0; number < REGISTER_COUNT; number++) {
		struct place place = place_of(row, number);

		if (number == return_column || place.kind == UNDEFINED || place.kind == UNCHANGED ||
		    (number == REGISTER_SP && place.kind == IS_CFA))
			continue;
		if (place.kind != AT_OFFSET || !rule_add_saved(rule, number, place.number))
			return false;
	}
	return true;
}

struct rule cfi_rule_from_row(Dwarf_Frame *row)
{
	bool is_signal;
	int column = dwarf_frame_info(row, NULL, NULL, &is_signal);
	struct place back = place_of(row, column);
	struct rule rule = { .kind = RULE_OFFSETS, .return_register = RETURN_ON_STACK };

	if (is_signal)
		return (struct rule){ RULE_SIGNAL };
	if (back.kind == UNDEFINED)
		return (struct rule){ RULE_OUTERMOST };
	if (back.kind == AT_OFFSET)
		rule.return_offset = back.number;
	else if (back.kind == IN_REGISTER)
		rule.return_register = back.number;
	else if (back.kind == UNCHANGED && column >= 0 && column < REGISTER_COUNT)
		rule.return_register = column;
	else
		return (struct rule){ RULE_GENERAL };
	if (!read_cfa(row, &rule) || !read_saved_registers(row, column, &rule))
		return (struct rule){ RULE_GENERAL };
	return rule;
}

/* Walking Perl's stacks of contexts, as its `caller` does. */
#include "tracer/probe/perl/state.h"
#include "tracer/probe/script.h"

/* Loops and blocks have contexts too. A tied variable or a sort starts a stack of its own. */
#define MAX_CONTEXTS (16 * MAX_SCRIPT_FRAMES)
#define MAX_STACKS MAX_SCRIPT_FRAMES
#define MAX_OPS 64

struct walk {
	struct perl *perl;
	struct memory *memory;
	const struct perl_layout *at;
	struct text *reading;
	size_t depth, contexts;
	uint64_t op, pad; /* as they were when the walk began */
	uint64_t statement; /* in the frame that is to be added next */
	bool is_innermost; /* that frame */
	uint64_t outermost_caller_pad;
};

static bool is_compiling(const struct walk *walk, uint64_t statement)
{
	return statement - walk->perl->compiling_start < walk->perl->compiling_size;
}

static uint32_t line_of(const struct walk *walk, uint64_t statement)
{
	return memory_integer(walk->memory, statement + walk->at->statement_line, 4);
}

static uint32_t bits_of(const struct walk *walk, uint64_t op)
{
	return memory_integer(walk->memory, op + walk->at->op_bits, 2);
}

static uint32_t type_of(const struct walk *walk, uint64_t op)
{
	return bits_of(walk, op) & walk->at->op_type_mask;
}

/*
 * Perl optimizes away the start of a block's only statement, so `if (a) { b }` seems to stay on the
 * line of `if`. The statement is still in the tree, as the first child of one of the op's parents.
 */
static uint32_t innermost_line(const struct walk *walk)
{
	const struct perl_layout *at = walk->at;
	uint32_t line = line_of(walk, walk->statement);
	uint32_t statement_type = type_of(walk, walk->statement);
	uint64_t op = walk->op;

	if (walk->memory->failed || is_compiling(walk, walk->statement))
		return line;
	for (int i = 0; op && i < MAX_OPS && type_of(walk, op) != statement_type; i++) {
		bool is_last = !(bits_of(walk, op) & at->op_has_sibling);

		op = memory_pointer(walk->memory, op + at->op_next_or_parent);
		if (!is_last || !op)
			continue;

		uint64_t first = memory_pointer(walk->memory, op + at->op_first_child);

		if (type_of(walk, first) == statement_type)
			break;
		if (!type_of(walk, first) &&
		    memory_integer(walk->memory, first + at->op_former_type, 8) == statement_type)
			return line_of(walk, first);
	}
	return line;
}

/* Each call of a sub has a pad, which holds its variables. The first call has the second. */
static uint64_t pad_of(const struct walk *walk, uint64_t code_body, uint64_t earlier_calls)
{
	uint64_t pads = memory_pointer(walk->memory, code_body + walk->at->code_pads);
	uint64_t array = memory_pointer(walk->memory, pads + walk->at->pads_array);

	return memory_pointer(walk->memory, array + (earlier_calls + 1) * sizeof(array));
}

/*
 * The statement was read before the contexts, and a short sub may have begun or ended meanwhile.
 * To walk again would favour the long ones, so the frame is kept, without that statement.
 */
static bool has_moved_on(const struct walk *walk, uint64_t frames_pad)
{
	return walk->is_innermost && !is_compiling(walk, walk->statement) && frames_pad &&
	       frames_pad != walk->pad;
}

/* Only the innermost frame can trust PL_compiling, since there is one for all files. */
static bool has_place(const struct walk *walk)
{
	return walk->is_innermost || !is_compiling(walk, walk->statement);
}

/*
 * Perl changes the pad and the statement one after the other, so the file is checked too, if the
 * frame has one. Equal paths are one string.
 */
static void take_place(const struct walk *walk, struct reading_frame *frame)
{
	const char *file = perl_statement_file(walk->perl, walk->statement);

	if (walk->is_innermost && frame->file && frame->file != file)
		return;
	frame->file = file;
	frame->line = walk->is_innermost ? innermost_line(walk) : line_of(walk, walk->statement);
}

/* Each of these returns whether the walk is to go on. */
static bool add_frame(struct walk *walk, struct reading_frame frame)
{
	return !walk->memory->failed && script_add_frame(walk->reading, &walk->depth, frame);
}

/* `file` may be NULL, and `pad` 0, if they are not known. */
static bool add_top_level(struct walk *walk, const char *file, uint64_t pad)
{
	struct reading_frame frame = { FRAME_SCRIPT, SCRIPT_TOP_LEVEL, file };

	if (!has_place(walk))
		return true;
	if (!has_moved_on(walk, pad))
		take_place(walk, &frame);
	return add_frame(walk, frame);
}

static bool add_sub(struct walk *walk, uint64_t context, uint64_t caller)
{
	const struct perl_layout *at = walk->at;
	struct memory *memory = walk->memory;
	uint64_t code = memory_pointer(memory, context + at->context_code);
	uint64_t body = memory_pointer(memory, code + PERL_VALUE_BODY);
	uint64_t start = memory_pointer(memory, body + at->code_start);
	uint64_t earlier_calls = memory_integer(memory, context + at->context_depth, 4);
	struct reading_frame frame = { FRAME_SCRIPT, perl_sub_name(walk->perl, body) };

	/* A sub starts with a statement, unless it is empty. */
	if (start && type_of(walk, start) == walk->perl->statement_type) {
		frame.file = perl_statement_file(walk->perl, start);
		frame.first_line = line_of(walk, start);
	}
	/* Until its first statement has begun, the current one is still its caller's. */
	if (walk->is_innermost && walk->statement == caller)
		frame.line = frame.first_line;
	else if (has_place(walk) &&
		 !(walk->is_innermost && has_moved_on(walk, pad_of(walk, body, earlier_calls))))
		take_place(walk, &frame);
	walk->outermost_caller_pad = memory_pointer(memory, context + at->context_caller_pad);
	return add_frame(walk, frame);
}

static bool add_context(struct walk *walk, uint64_t context)
{
	const struct perl_layout *at = walk->at;
	struct memory *memory = walk->memory;
	uint32_t type = memory_integer(memory, context + at->context_type, 1) & at->type_mask;
	uint64_t caller = memory_pointer(memory, context + at->context_statement);
	/* `require` and the eval of a string have code of their own, and that of a block has none.
	 */
	uint64_t code = type == at->eval_type ?
				memory_pointer(memory, context + at->context_eval_code) :
				0;

	if (type != at->sub_type && !code)
		return !memory->failed;

	bool goes_on;

	if (code) {
		goes_on = add_top_level(walk, NULL, pad_of(walk, memory_pointer(memory, code), 0));
		walk->outermost_caller_pad = 0;
	} else {
		goes_on = add_sub(walk, context, caller);
	}
	walk->statement = caller;
	walk->is_innermost = false;
	return goes_on;
}

static bool add_stack(struct walk *walk, uint64_t stack)
{
	uint64_t contexts = memory_pointer(walk->memory, stack + walk->at->stack_contexts);
	int32_t top = (int32_t)memory_integer(walk->memory, stack + walk->at->stack_top, 4);

	for (int64_t index = top; index >= 0; index--)
		if (!memory_require(walk->memory, ++walk->contexts <= MAX_CONTEXTS) ||
		    !add_context(walk, contexts + index * walk->at->context_size))
			return false;
	return true;
}

void perl_walk(struct perl *perl, struct text *reading)
{
	struct memory *memory = perl->memory;
	struct walk walk = { perl, memory, perl->layout, reading, .is_innermost = true };
	uint64_t stack = memory_pointer(memory, perl->variables.stack);

	walk.op = memory_pointer(memory, perl->variables.op);
	walk.pad = memory_pointer(memory, perl->variables.pad);
	walk.statement = memory_pointer(memory, perl->variables.statement);
	/* Perl is starting or ending. */
	if (!stack || !walk.statement ||
	    !memory_pointer(memory, walk.statement + walk.at->statement_file))
		return;
	if (!is_compiling(&walk, walk.statement))
		perl->statement_type = type_of(&walk, walk.statement);
	for (int i = 0; stack; i++) {
		if (!memory_require(memory, i < MAX_STACKS) || !add_stack(&walk, stack))
			return;
		stack = memory_pointer(memory, stack + walk.at->stack_outer);
	}
	if (!add_top_level(&walk, perl->main_file, perl->main_pad) || !walk.outermost_caller_pad ||
	    is_compiling(&walk, walk.statement))
		return;
	perl->main_pad = walk.outermost_caller_pad;
	perl->main_file = perl_statement_file(perl, walk.statement);
}

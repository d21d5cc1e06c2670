/* Functions without CFI, each with another kind of frame. x86-64. Each spins for %rdi turns. */
#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name
#define SPIN 1: dec %rdi; jnz 1b

	.text
FUNCTION(frameless)
	SPIN
	ret
END(frameless)

/* It keeps other values in the frame pointer's register. */
FUNCTION(pushing)
	push %rbp
	push %rbx
	sub $40, %rsp
	xor %ebp, %ebp
	SPIN
	add $40, %rsp
	pop %rbx
	pop %rbp
	ret
END(pushing)

/* Its first instruction does not tell the size of its frame. */
FUNCTION(late_push)
	mov %rdi, %rax
	push %rax
	push %rax
	SPIN
	add $16, %rsp
	ret
END(late_push)

/* The top of its frame holds its own return address, as if left there by an earlier call. */
FUNCTION(framed)
	push %rbp
	mov %rsp, %rbp
	push 8(%rbp)
	SPIN
	leave
	ret
END(framed)

	.section .note.GNU-stack, "", @progbits

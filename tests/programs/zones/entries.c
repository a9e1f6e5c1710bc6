/* Awkward first instructions of x86-64 functions. Each returns its argument plus one. */
#include "../guest/cases.h"

long one = 1;

#define FUNCTION(name, alignment, body)                                                  \
    long name(long);                                                                     \
    __asm__(".text; " alignment "; .globl " #name "; .type " #name ", @function\n" #name \
            ": .cfi_startproc; " body "; .cfi_endproc; .size " #name ", . - " #name "\n");
#define ALIGNED ".p2align 4"

FUNCTION(f_reads_data, ALIGNED, "mov one(%rip), %rax; add %rdi, %rax; ret")
FUNCTION(f_compares_data, ALIGNED,
         "cmpq $1, one(%rip); sete %al; movzbl %al, %eax; add %rdi, %rax; ret")
FUNCTION(f_branches, ALIGNED,
         "test %edi, %edi; jz 1f; lea 1(%rdi), %rax; ret; 1: mov $1, %eax; ret")
FUNCTION(helper, ALIGNED, "lea 1(%rdi), %rax; ret")
FUNCTION(f_only_jumps, ALIGNED, "jmp helper")
FUNCTION(f_calls_at_once, ALIGNED, "push %rbx; call helper; pop %rbx; ret")
FUNCTION(f_tiny, ALIGNED, "lea 1(%rdi), %eax; ret")
FUNCTION(f_marked, ALIGNED, "endbr64; push %rbx; lea 1(%rdi), %rax; pop %rbx; ret")
FUNCTION(f_loops_early, ALIGNED, "mov %rdi, %rax; 1: dec %rdi; jns 1b; inc %rax; ret")
FUNCTION(f_straddles, ALIGNED "; .skip 14, 0xcc", "mov $1, %eax; add %rdi, %rax; ret")
FUNCTION(f_loops_at_once, ALIGNED, "1: mov %rdi, %rax; xor %ecx, %ecx; jnz 1b; inc %rax; ret")
FUNCTION(f_asks_who_calls, ALIGNED, "mov (%rsp), %rcx; lea 1(%rdi), %rax; ret")
FUNCTION(f_crowded, ALIGNED, "lea 1(%rdi), %eax; ret")
FUNCTION(neighbour, "", "lea 1(%rdi), %rax; ret")

int main(void)
{
    long (*const all[])(long) = {f_reads_data,    f_compares_data, f_branches,      f_only_jumps,
                                 f_tiny,          f_calls_at_once, f_marked,        f_loops_early,
                                 f_straddles,     f_crowded,       f_loops_at_once, neighbour,
                                 f_asks_who_calls};
    for (long i = 0; i < 100; i++)
        for (size_t each = 0; each < sizeof all / sizeof *all; each++)
            CHECK(all[each](i) == i + 1);
    return 0;
}

/*
 * With PATH, links that file into the library: SYMBOL is its EmbeddedFile (embedded.h), under the name NAME.
 * With FILES, a list of such symbols, SYMBOL is a table of them.
 */
    .section .data.rel.ro, "aw"
    .global SYMBOL
    .hidden SYMBOL
    .balign 8
SYMBOL:
#ifdef FILES
    .quad FILES, 0
#else
    .quad 1f, 2f, 3f - 2f

    .section .rodata
1:
    .asciz NAME
    .balign 64
2:
    .incbin PATH
3:
#endif

    .section .note.GNU-stack, "", %progbits

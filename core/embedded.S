/* Links the file PATH into the library as the symbol NAME, with its length as SIZE. */
    .section .rodata
    .global NAME, SIZE
    .hidden NAME, SIZE
    .balign 64
NAME:
    .incbin PATH
1:
    .balign 8
SIZE:
    .quad 1b - NAME

    .section .note.GNU-stack, "", %progbits

@ The cartridge header. Emulators need no logo, so its space stays empty.
    .section .header, "ax"
    .arm
    .global start
start:
    b boot
    .fill 156, 1, 0
    .ascii "BOSSARENA\0\0\0"
    .ascii "ZBAE"               @ game code
    .ascii "00"                 @ maker
    .byte 0x96                  @ fixed
    .fill 10, 1, 0
    .byte 0x31                  @ header checksum
    .fill 2, 1, 0

boot:
    ldr sp, =0x03007F00
    ldr r0, =main
    bx r0

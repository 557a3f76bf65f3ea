ENTRY(start)

SECTIONS {
    .text 0x08000000 : { KEEP(*(.header)) *(.text*) *(.rodata*) . = ALIGN(4); }
    .bss 0x03000000 (NOLOAD) : { *(.bss*) *(COMMON) }
    .data : { *(.data*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}

ASSERT(SIZEOF(.data) == 0, "nothing copies initialised variables to RAM")

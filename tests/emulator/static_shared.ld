/* Gathers the __shared__ variables (see device.h), so that each block can start with NaNs. */
SECTIONS {
    .emulated_shared (NOLOAD) : ALIGN(64) {
        HIDDEN(emulated_shared_begin = .);
        *(.bss.*emulated_shared*)
        . = ALIGN(8);
        HIDDEN(emulated_shared_end = .);
    }
}
INSERT BEFORE .bss;

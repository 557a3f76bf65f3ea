/* The few parts of the console that the game uses. */
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef short s16;

enum { SCREEN_WIDTH = 240, SCREEN_HEIGHT = 160 };

#define REGISTER(offset) (*(volatile u16 *)(0x04000000 + (offset)))
#define DISPLAY_CONTROL REGISTER(0x000)
#define DISPLAY_STATUS REGISTER(0x004)
#define BACKGROUND_CONTROL REGISTER(0x008)
#define KEYS_RELEASED REGISTER(0x130)
#define INTERRUPTS_ENABLED REGISTER(0x200)
#define INTERRUPTS_RAISED REGISTER(0x202)

#define BACKGROUND_PALETTE ((volatile u16 *)0x05000000)
#define SPRITE_PALETTES ((volatile u16 *)0x05000200)
#define BACKGROUND_TILES ((volatile u16 *)0x06000000)
#define BACKGROUND_MAP ((volatile u16 *)0x0600F800)
#define SPRITE_TILES ((volatile u16 *)0x06010000)
#define SPRITE_TABLE ((volatile u16 *)0x07000000)
#define SAVE_RAM ((volatile u8 *)0x0E000000)

enum { SHOW_BACKGROUND = 0x0100, SHOW_SPRITES = 0x1000, SPRITE_TILES_IN_A_ROW = 0x0040, MAP_IN_LAST_BLOCK = 31 << 8 };
enum { SPRITE_HIDDEN = 0x0200, VBLANK_INTERRUPT = 1, RAISE_ON_VBLANK = 8 };
enum { KEY_A = 1, KEY_B = 2, KEY_START = 8, KEY_RIGHT = 16, KEY_LEFT = 32, KEY_UP = 64, KEY_DOWN = 128, KEY_L = 512 };

#define RGB(red, green, blue) ((red) | (green) << 5 | (blue) << 10)

/* Halting through the BIOS lets an emulator skip the rest of the frame. */
static inline void wait_for_vblank(void) {
    INTERRUPTS_RAISED = VBLANK_INTERRUPT;
    __asm__ volatile("swi 2" ::: "r0", "r1", "r2", "r3", "memory");
}

static inline int absolute(int value) { return value < 0 ? -value : value; }
static inline int clamp(int value, int low, int high) { return value < low ? low : value > high ? high : value; }

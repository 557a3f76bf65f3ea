/* Every picture is painted from shapes at power-on. */
#pragma once

/* Small pictures are 32 dots square. The two large ones are 64, and take the room of four. */
enum Picture {
    WICK_STANDS, WICK_STEPS, WICK_STRIDES, WICK_JUMPS, WICK_CROUCHES, WICK_LUNGES, WICK_REELS,
    SLASH_ARC, CLEAVE_ARC, FIST_COLD, FIST_HOT, FLAME_LOW, FLAME_HIGH, SIGHT_LINE, BEAM, STAR,
    WARDEN_CALM, WARDEN_BLAZING = WARDEN_CALM + 4,
};
enum { TILES_A_PICTURE = 16, TRUE_COLOURS = 0, STRUCK_COLOURS = 1 };

enum SceneryColour { NIGHT, DUSK, HAZE, GLOW, MOON, TOWER, WALL, STONE, MORTAR, PAVING, KERB, EMBER, MINT, CHALK };

void paint_everything(void);
void paint_scenery(int top, int height);

/* The scenery is dark and whatever matters is bright, so the fight reads well in grey too. */
#include "art.h"

#include "canvas.h"
#include "game.h"

enum { CLEAR, INK, SLATE, IRON, STEEL, RUST, RED, ORANGE, YELLOW, WHITE, TEAL, AQUA, ICE, SKIN };

static const u16 SPRITE_COLOURS[] = {
    [INK] = RGB(2, 1, 4), [SLATE] = RGB(9, 9, 14), [IRON] = RGB(14, 15, 20), [STEEL] = RGB(20, 21, 25),
    [RUST] = RGB(17, 7, 5), [RED] = RGB(28, 8, 4), [ORANGE] = RGB(31, 19, 4), [YELLOW] = RGB(31, 29, 12),
    [WHITE] = RGB(31, 31, 31), [TEAL] = RGB(5, 21, 22), [AQUA] = RGB(14, 29, 27), [ICE] = RGB(24, 31, 31),
    [SKIN] = RGB(31, 26, 20),
};
static const u16 SCENERY_COLOURS[] = {
    [NIGHT] = RGB(1, 1, 4), [DUSK] = RGB(3, 2, 8), [HAZE] = RGB(6, 2, 10), [GLOW] = RGB(9, 3, 10),
    [MOON] = RGB(11, 9, 15), [TOWER] = RGB(2, 1, 6), [WALL] = RGB(3, 3, 7), [STONE] = RGB(5, 5, 10),
    [MORTAR] = RGB(2, 2, 4), [PAVING] = RGB(6, 5, 9), [KERB] = RGB(11, 9, 14), [EMBER] = RGB(31, 13, 4),
    [MINT] = RGB(10, 28, 24), [CHALK] = RGB(28, 27, 30),
};

static void start(int picture) {
    int size = picture >= WARDEN_CALM ? 64 : 32;
    draw_on(SPRITE_TILES + picture * TILES_A_PICTURE * 16, size, size);
}

/* `stoop` lowers the head, `lean` moves it forward, and `stride` parts the feet. */
static void paint_wick(int picture, int stoop, int lean, int stride) {
    int x = 16 + lean, y = 9 + stoop;
    start(picture);
    box(12 - stride, 26, 3, 6, STEEL);
    box(17 + stride, 26, 3, 6, WHITE);
    spike(15, 27 + stoop / 4, 9 + stoop / 5, x, y - 4, TEAL);
    spike(17, 26 + stoop / 4, 6 + stoop / 5, x, y - 4, AQUA);
    spike(x - 1, y - 1, 5, x - 6, y - 9 + stoop / 3, ICE);
    oval(x, y, 5, 5, ICE);
    oval(x + 2, y + 1, 3, 3, SKIN);
    box(x + 3, y, 1, 2, INK);
    box(x - 5, y + 5, 10, 2, ORANGE);
    box(x - 9 - stride, y + 6, 5 + stride, 2, ORANGE);
    if (picture == WICK_LUNGES) {
        box(x + 2, y + 8, 11, 2, WHITE);
    } else {
        box(x + 9, y + 1, 1, 20 - stoop, STEEL);
        oval(x + 9, y - 1, 2, 3, YELLOW);
        box(x + 6, y + 9, 4, 2, SKIN);
    }
}

static void paint_arc(int picture, int radius_x, int radius_y) {
    start(picture);
    oval(6, 16, radius_x, radius_y, AQUA);
    oval(5, 16, radius_x - 1, radius_y - 1, WHITE);
    oval(-3, 14, radius_x - 1, radius_y - 2, CLEAR);
}

static void paint_warden(int picture, int fire, int core) {
    start(picture);
    for (int side = -1; side <= 1; side += 2) {
        box(27 + side * 11, 48, 11, 13, SLATE);
        box(24 + side * 11, 59, 15, 5, IRON);
        spike(31 + side * 9, 14, 3, 31 + side * 17, 0, STEEL);
    }
    oval(32, 36, 22, 18, SLATE);
    oval(30, 35, 20, 16, IRON);
    for (int side = -1; side <= 1; side += 2) {
        spike(32 + side * 22, 22, 3, 32 + side * 27, 11, RUST);
        oval(32 + side * 21, 26, 9, 7, SLATE);
        oval(31 + side * 21, 25, 8, 5, STEEL);
    }
    oval(30, 15, 11, 9, SLATE);
    oval(29, 14, 10, 8, STEEL);
    box(20, 13, 18, 5, INK);
    box(22, 14, 5, 3, core);
    box(30, 14, 5, 3, core);
    oval(28, 38, 13, 11, INK);
    oval(28, 38, 11, 9, fire);
    oval(28, 40, 7, 6, core);
    for (int bar = 21; fire == RED && bar < 38; bar += 5) box(bar, 28, 2, 21, INK);
}

static void paint_fist(int picture, int radius, int rim, int body, int knuckle) {
    start(picture);
    oval(16, 16, radius, radius, rim);
    oval(15, 15, radius - 2, radius - 2, body);
    for (int finger = -1; finger <= 1; finger++) oval(15 + 5 * finger, 19, 1, 3, knuckle);
}

static void paint_flame(int picture, int sway) {
    static const u8 LAYERS[] = {RED, ORANGE, YELLOW, WHITE};
    start(picture);
    for (int layer = 0; layer < 4; layer++) {
        spike(24, 31, 7 - 2 * layer, 29 - sway, 19 + 3 * layer + sway, LAYERS[layer]);
        spike(14, 31, 11 - 2 * layer, 15 + sway, 9 + 3 * layer - sway, LAYERS[layer]);
    }
}

static void paint_lights(void) {
    start(SIGHT_LINE);
    box(0, 14, 10, 4, YELLOW);
    box(16, 14, 10, 4, YELLOW);
    start(BEAM);
    box(0, 8, 32, 16, RED);
    box(0, 9, 32, 14, ORANGE);
    box(0, 11, 32, 10, YELLOW);
    box(0, 13, 32, 6, WHITE);
    start(STAR);
    oval(16, 16, 8, 1, YELLOW);
    oval(16, 16, 1, 8, YELLOW);
    oval(16, 16, 3, 3, WHITE);
}

static int scatter(int x, int y) { return (u32)(x * 7919 + y * 104729 + x * y * 31) * 2654435761u >> 22; }

static int sky(int x, int y) {
    int moon_x = x - 116, moon_y = y - 66;
    if (y > 92 + (scatter(x >> 3, 1) & 31)) return TOWER;
    if (moon_x * moon_x + moon_y * moon_y < 200 && (moon_x - 7) * (moon_x - 7) + (moon_y + 4) * (moon_y + 4) > 140) return MOON;
    if (scatter(x, y) < 5) return MOON;
    return clamp((y - 34 + ((x ^ y) & 1) * 6) / 22, NIGHT, GLOW);
}

static int scenery(int x, int y) {
    if (y >= FLOOR) {
        int row = (y - FLOOR) >> 3;
        return y < FLOOR + 2 ? KERB : !(y & 7) || !((x + row * 12) & 31) ? MORTAR : row < 2 ? PAVING : WALL;
    }
    int across = x - (x < 80 ? 40 : x < 160 ? 120 : 200), above = y < 62 ? 62 - y : 0;
    int from_arch = across * across + above * above;
    if (from_arch < 29 * 29 && y < 124) return sky(x, y);
    if (from_arch < 33 * 33 && y < 127) return STONE;
    return y < 22 ? NIGHT : !(y & 7) || !((x + (y & 8)) & 15) ? MORTAR : WALL;
}

void paint_scenery(int top, int height) {
    draw_on(BACKGROUND_TILES, SCREEN_WIDTH, SCREEN_HEIGHT);
    for (int y = top; y < top + height; y++)
        for (int x = 0; x < SCREEN_WIDTH; x++) dot(x, y, scenery(x, y));
}

void paint_everything(void) {
    for (int colour = 0; colour <= CHALK; colour++) BACKGROUND_PALETTE[colour] = SCENERY_COLOURS[colour];
    for (int colour = 0; colour <= SKIN; colour++) {
        SPRITE_PALETTES[colour] = SPRITE_COLOURS[colour];
        SPRITE_PALETTES[16 * STRUCK_COLOURS + colour] = SPRITE_COLOURS[colour] | RGB(24, 0, 0);
    }
    for (int row = 0; row < SCREEN_HEIGHT / 8; row++)
        for (int column = 0; column < SCREEN_WIDTH / 8; column++) BACKGROUND_MAP[row * 32 + column] = row * 30 + column;
    paint_wick(WICK_STANDS, 0, 0, 0);
    paint_wick(WICK_STEPS, 1, 1, -1);
    paint_wick(WICK_STRIDES, 0, 1, 3);
    paint_wick(WICK_JUMPS, 0, 0, 4);
    paint_wick(WICK_CROUCHES, 13, 2, 4);
    paint_wick(WICK_LUNGES, 1, 3, 4);
    paint_wick(WICK_REELS, 2, -5, 2);
    paint_arc(SLASH_ARC, 25, 8);
    paint_arc(CLEAVE_ARC, 14, 15);
    paint_warden(WARDEN_CALM, RED, ORANGE);
    paint_warden(WARDEN_BLAZING, YELLOW, WHITE);
    paint_fist(FIST_COLD, 9, INK, STEEL, SLATE);
    paint_fist(FIST_HOT, 12, ORANGE, YELLOW, WHITE);
    paint_flame(FLAME_LOW, 0);
    paint_flame(FLAME_HIGH, 3);
    paint_lights();
    paint_scenery(0, SCREEN_HEIGHT);
}

/* Shows the game's state. Nothing here changes it. */
#include "art.h"
#include "canvas.h"
#include "game.h"

enum { SPRITES = 128, BANNER_TOP = 26, BANNER_HEIGHT = 36, BAR_TOP = 11, BAR_WIDTH = 96, HERO_BAR = 10, WARDEN_BAR = 134 };

static int sprites_used, sprites_shown, hero_bar, warden_bar;

/* Earlier sprites cover later ones. */
static void show(int picture, int centre_x, int bottom, int colours) {
    int large = picture >= WARDEN_CALM, size = large ? 64 : 32;
    if (bottom <= 0) return;
    volatile u16 *sprite = SPRITE_TABLE + 4 * sprites_used++;
    sprite[0] = (bottom - size) & 255;
    sprite[1] = ((centre_x - size / 2) & 511) | (large ? 3 : 2) << 14;
    sprite[2] = picture * TILES_A_PICTURE | colours << 12;
}

static void hide_the_rest(void) {
    for (int sprite = sprites_used; sprite < sprites_shown; sprite++) SPRITE_TABLE[4 * sprite] = SPRITE_HIDDEN;
    sprites_shown = sprites_used;
    sprites_used = 0;
}

/* A bar drains a dot a frame, so it lags behind the true HP. */
static void drain(int left, int *width, int hp, int full_hp) {
    if (*width > 0 && (*width - 1) * full_hp >= hp * BAR_WIDTH) box(left + --*width, BAR_TOP, 1, 5, MORTAR);
}

static void fill_bar(const char *name, int left, int *width, int colour) {
    write(name, left + BAR_WIDTH / 2, 3, 1, CHALK);
    box(left - 1, BAR_TOP - 1, BAR_WIDTH + 2, 7, KERB);
    box(left, BAR_TOP, *width = BAR_WIDTH, 5, colour);
}

void show_banner(const char *text) {
    write(text, SCREEN_WIDTH / 2 + 2, BANNER_TOP + 2, 4, MORTAR);
    write(text, SCREEN_WIDTH / 2, BANNER_TOP, 4, EMBER);
    write("PRESS START", SCREEN_WIDTH / 2, BANNER_TOP + 26, 2, CHALK);
}

void show_title(void) {
    show_banner("BOSS ARENA");
    show(WICK_STANDS, 56, FLOOR, TRUE_COLOURS);
    show(WARDEN_CALM, 184, FLOOR, TRUE_COLOURS);
    sprites_shown = SPRITES;
    hide_the_rest();
    wait_for_vblank();
    BACKGROUND_CONTROL = MAP_IN_LAST_BLOCK;
    DISPLAY_CONTROL = SHOW_BACKGROUND | SHOW_SPRITES | SPRITE_TILES_IN_A_ROW;
}

void show_arena(void) {
    hide_the_rest();
    paint_scenery(BANNER_TOP, BANNER_HEIGHT);
    fill_bar("WICK", HERO_BAR, &hero_bar, MINT);
    fill_bar("CINDER WARDEN", WARDEN_BAR, &warden_bar, EMBER);
}

static int hero_picture(const Entity *hero) {
    switch (hero->move) {
    case CROUCHING: return WICK_CROUCHES;
    case SLASHING:
    case CLEAVING: return WICK_LUNGES;
    case DASHING:
    case REELING: return WICK_REELS;
    }
    if (!on_floor(hero)) return WICK_JUMPS;
    return hero->move == STANDING ? WICK_STANDS : hero->x & 8 * PIXEL ? WICK_STEPS : WICK_STRIDES;
}

static void draw_hero(const Entity *hero) {
    int x = pixels(hero->x), y = pixels(hero->y), cutting = hero->timer >= SWING_LANDS - 1 && hero->timer < SWING_LANDS + 5;
    if (cutting && hero->move == SLASHING) show(SLASH_ARC, x + 28, y + 2, TRUE_COLOURS);
    if (cutting && hero->move == CLEAVING) show(CLEAVE_ARC, x + 26, y - 6, TRUE_COLOURS);
    show(hero_picture(hero), x, y, hero->move == REELING ? STRUCK_COLOURS : TRUE_COLOURS);
}

/* The sight line grows to the left, and the beam fires as it reaches the wall. */
static void draw_beam(const Entity *warden) {
    int mouth = pixels(warden->x) - 24, reach = warden->move == FIRING ? mouth + 16 : (mouth + 16) * warden->timer / WARNING_FRAMES;
    for (int along = 0; along <= reach; along += 32)
        show(warden->move == FIRING ? BEAM : SIGHT_LINE, mouth - along, FLOOR - BEAM_HEIGHT + 16, TRUE_COLOURS);
}

void draw_fight(const Entity *warden) {
    int move = warden ? warden->move : ARRIVING, colours = warden && warden->flash ? STRUCK_COLOURS : TRUE_COLOURS;
    int beaming = move == AIMING || move == FIRING, pounding = move == RAISING_FISTS || move == SLAMMING;
    draw_hero(THE_HERO);
    EACH_ENTITY(entity) {
        if (entity->kind == WAVE) show(entity->timer & 4 ? FLAME_HIGH : FLAME_LOW, pixels(entity->x), FLOOR, TRUE_COLOURS);
        if (entity->kind == SPARK) show(STAR, pixels(entity->x), pixels(entity->y) + 8, TRUE_COLOURS);
    }
    if (beaming) draw_beam(warden);
    EACH_ENTITY(fist) {
        if (fist->kind == FIST) show(pounding ? FIST_HOT : FIST_COLD, pixels(fist->x), pixels(fist->y), colours);
    }
    if (move == CRUMBLING) show(WARDEN_BLAZING, pixels(warden->x) + (warden->timer & 2), pixels(warden->y), STRUCK_COLOURS);
    else if (warden) show(beaming ? WARDEN_BLAZING : WARDEN_CALM, pixels(warden->x), pixels(warden->y), colours);
    hide_the_rest();
    drain(HERO_BAR, &hero_bar, HERO_HP, HERO_MAX_HP);
    drain(WARDEN_BAR, &warden_bar, warden ? warden->hp : 0, WARDEN_HP);
}

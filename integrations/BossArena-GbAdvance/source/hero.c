/* Wick the lamplighter, who always faces the Warden. */
#include "game.h"

enum { WALK_SPEED = 2 * PIXEL, DASH_SPEED = 4 * PIXEL, JUMP_SPEED = -19 * PIXEL / 4, KNOCKBACK = 2 * PIXEL };
enum { LEFT_WALL = 24, NEAREST_TO_WARDEN = 36, DASH_FRAMES = 8, REEL_FRAMES = 20, SAFE_FRAMES = 36, WOUND = 22 };

typedef struct {
    int frames, reach, damage;
} Swing;
static const Swing SLASH = {12, 66, 7}, CLEAVE = {20, 52, 12};

static int swinging(const Entity *hero) { return hero->move == SLASHING || hero->move == CLEAVING; }

/* Dodges cut a swing short. */
static void obey(Entity *hero, int keys) {
    int walk = !!(keys & KEY_RIGHT) - !!(keys & KEY_LEFT);
    int busy = swinging(hero) && hero->timer < hero->duration;
    if (on_floor(hero) && keys & KEY_A) hero->speed_y = JUMP_SPEED;
    if (on_floor(hero) && keys & KEY_DOWN) {
        hero->move = CROUCHING;
    } else if (on_floor(hero) && keys & KEY_L) {
        begin(hero, DASHING, DASH_FRAMES);
    } else if (!busy && keys & KEY_B && hero->timer >= hero->duration) {
        if (keys & KEY_UP) begin(hero, CLEAVING, CLEAVE.frames);
        else begin(hero, SLASHING, SLASH.frames);
    } else {
        hero->x += walk * WALK_SPEED;
        if (!busy) hero->move = walk ? WALKING : STANDING;
    }
}

static void strike(const Entity *hero, Entity *warden) {
    const Swing *swing = hero->move == SLASHING ? &SLASH : &CLEAVE;
    if (pixels(warden->x - hero->x) > swing->reach || pixels(warden->y) < pixels(hero->y) - 40) return;
    hurt_warden(warden, swing->damage);
    spawn(SPARK, pixels(warden->x) - 24, pixels(hero->y) - 10, 0, -PIXEL);
}

void update_hero(int keys, Entity *warden) {
    Entity *hero = THE_HERO;
    hero->timer++;
    if (hero->flash) hero->flash--;
    int carried = hero->timer <= hero->duration;
    if (hero->move == REELING && carried) hero->x -= KNOCKBACK;
    else if (hero->move == DASHING && carried) hero->x -= DASH_SPEED;
    else if (HERO_HP > 0) obey(hero, keys);
    else GAME_MODE = GAME_OVER;
    fall(hero);
    int right_wall = warden ? warden->x - NEAREST_TO_WARDEN * PIXEL : (SCREEN_WIDTH - LEFT_WALL) * PIXEL;
    hero->x = clamp(hero->x, LEFT_WALL * PIXEL, right_wall);
    if (warden && swinging(hero) && hero->timer == SWING_LANDS) strike(hero, warden);
}

void hurt_hero(void) {
    if (THE_HERO->flash || HERO_HP <= 0) return;
    HERO_HP -= WOUND;
    THE_HERO->flash = SAFE_FRAMES;
    begin(THE_HERO, REELING, REEL_FRAMES);
}

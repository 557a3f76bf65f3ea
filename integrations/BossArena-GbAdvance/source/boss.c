/* The Cinder Warden. Raised fists mean a wave of fire: jump. A sight line means a beam: crouch. */
#include "game.h"

enum { NEAREST_LEFT = 72, FURTHEST_RIGHT = 204, STALKING_DISTANCE = 56, STALK_SPEED = 3 * PIXEL / 2 };
enum { ARRIVAL_FRAMES = 8, SLAM_FRAMES = 16, BEAM_FRAMES = 12, LEAP_FRAMES = 24, SHORTEST_REST = 20, REST_SPREAD = 32 };
enum { WAVE_SPEED = -4 * PIXEL, LEAP_SPEED = -3 * PIXEL, FIST_HP = 99 };

/* The fists come first in the table and share the Warden's id, as body parts do in Aria. */
void summon_warden(int slot) {
    for (int part = slot - 2; part < slot; part++) {
        Entity *fist = place(&ENTITIES[part], FIST, FIST_MARK, 0, -64);
        fist->id = WARDEN_ID;
        fist->hp = FIST_HP;
    }
    Entity *warden = place(&ENTITIES[slot], WARDEN, WARDEN_MARK, FURTHEST_RIGHT, 0);
    warden->id = WARDEN_ID;
    warden->hp = WARDEN_HP;
    begin(warden, ARRIVING, ARRIVAL_FRAMES);
    BOSS_FLAGS |= FIGHT_ACTIVE;
}

void hurt_warden(Entity *warden, int damage) {
    if (warden->hp <= 0) return;
    warden->hp -= damage;
    warden->flash = 3;
    if (warden->hp <= 0) begin(warden, CRUMBLING, CRUMBLE_FRAMES);
}

static void rest(Entity *warden) { begin(warden, STALKING, SHORTEST_REST + random_below(REST_SPREAD)); }

static void leap_back(Entity *warden) {
    begin(warden, LEAPING, LEAP_FRAMES);
    warden->speed_x = PIXEL + random_below(256) * (PIXEL / 256);
    warden->speed_y = LEAP_SPEED;
}

static void vanish(Entity *warden) {
    for (Entity *fist; (fist = find(FIST));) delete(fist);
    for (int spark = -2; spark <= 2; spark++) spawn(SPARK, pixels(warden->x), FLOOR - 20, spark * 2 * PIXEL, -3 * PIXEL);
    delete(warden);
    BOSS_FLAGS &= ~FIGHT_ACTIVE;
    BOSSES_DEFEATED |= WARDEN_DEFEATED;
}

static void choose_next_move(Entity *warden) {
    switch (warden->move) {
    case ARRIVING:
        warden->x = (FURTHEST_RIGHT - random_below(64)) * PIXEL;
        warden->speed_y = 4 * PIXEL;
        begin(warden, LEAPING, LEAP_FRAMES);
        break;
    case STALKING:
        begin(warden, random_below(2) ? RAISING_FISTS : AIMING, WARNING_FRAMES);
        break;
    case RAISING_FISTS:
        spawn(WAVE, pixels(warden->x) - 16, FLOOR, WAVE_SPEED, 0);
        begin(warden, SLAMMING, SLAM_FRAMES);
        break;
    case AIMING:
        begin(warden, FIRING, BEAM_FRAMES);
        break;
    case SLAMMING:
    case FIRING:
        if (random_below(3)) rest(warden);
        else leap_back(warden);
        break;
    case LEAPING:
        rest(warden);
        break;
    case CRUMBLING:
        vanish(warden);
    }
}

static void move_fists(const Entity *warden) {
    int lift = warden->move == RAISING_FISTS ? 14 + 2 * warden->timer : warden->move == SLAMMING ? -6 : 2;
    int side = -1;
    EACH_ENTITY(fist) {
        if (fist->kind != FIST) continue;
        fist->x = warden->x + side * 25 * PIXEL;
        fist->y = warden->y - lift * PIXEL;
        side = 1;
    }
}

void update_warden(Entity *warden) {
    const Entity *hero = THE_HERO;
    if (warden->flash) warden->flash--;
    if (warden->move == STALKING && pixels(warden->x - hero->x) > STALKING_DISTANCE) warden->x -= STALK_SPEED;
    if (warden->move == LEAPING) warden->x += warden->speed_x;
    warden->x = clamp(warden->x, NEAREST_LEFT * PIXEL, FURTHEST_RIGHT * PIXEL);
    if (warden->move != ARRIVING) fall(warden);
    if (warden->move == FIRING && hero->move != CROUCHING && pixels(hero->y) > FLOOR - BEAM_HEIGHT - 8) hurt_hero();
    if (warden->move != ARRIVING) move_fists(warden);
    if (++warden->timer >= warden->duration) choose_next_move(warden);
}

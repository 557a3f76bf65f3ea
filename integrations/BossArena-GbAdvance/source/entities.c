/* The entity table, and what all its tenants share. */
#include "game.h"

enum { WAVE_HEIGHT = 12, WAVE_REACH = 10, SPARK_FRAMES = 8 };

int random_below(int limit) {
    RANDOM_STATE = RANDOM_STATE * 1664525 + 1013904223;
    return (RANDOM_STATE >> 16) * limit >> 16;
}

Entity *find(int kind) {
    EACH_ENTITY(entity) {
        if (entity->kind == kind) return entity;
    }
    return NULL;
}

Entity *place(Entity *slot, int kind, u32 mark, int x, int y) {
    delete(slot);
    slot->update = mark;
    slot->kind = kind;
    slot->x = x * PIXEL;
    slot->y = y * PIXEL;
    return slot;
}

/* Effects take the first free slot, which may be one that the Warden has just left. */
void spawn(int kind, int x, int y, int speed_x, int speed_y) {
    Entity *effect = find(NOTHING);
    if (!effect) return;
    place(effect, kind, EFFECT_MARK, x, y);
    effect->speed_x = speed_x;
    effect->speed_y = speed_y;
}

void delete(Entity *entity) {
    for (u32 word = 0; word < sizeof *entity / 4; word++) ((volatile u32 *)entity)[word] = 0;
}

void begin(Entity *entity, int move, int duration) {
    entity->move = move;
    entity->timer = 0;
    entity->duration = duration;
}

void fall(Entity *entity) {
    entity->y += entity->speed_y;
    entity->speed_y += GRAVITY;
    if (on_floor(entity)) {
        entity->y = FLOOR * PIXEL;
        entity->speed_y = 0;
    }
}

void update_effect(Entity *effect) {
    effect->timer++;
    effect->x += effect->speed_x;
    effect->y += effect->speed_y;
    int touches_hero = absolute(pixels(effect->x - THE_HERO->x)) < WAVE_REACH && pixels(THE_HERO->y) > FLOOR - WAVE_HEIGHT;
    if (effect->kind == WAVE && touches_hero) hurt_hero();
    if (effect->kind == WAVE ? effect->x < -16 * PIXEL : effect->timer > SPARK_FRAMES) delete(effect);
}

/* The game's state. It lies where Aria of Sorrow keeps its own, so that one scenario reads both. */
#pragma once
#include <stddef.h>

#include "gba.h"

#define RANDOM_STATE (*(u32 *)0x02000008)
#define GAME_MODE (*(u8 *)0x02000010)
#define BOSSES_DEFEATED (*(u16 *)0x0200037E)
#define BOSS_FLAGS (*(u8 *)0x0200042C)
#define ENTITIES ((Entity *)0x020004E4)
#define HERO_LEVEL (*(u8 *)0x02013279)
#define HERO_HP (*(s16 *)0x0201327A)
#define HERO_MAX_HP (*(u16 *)0x0201327E)

enum { TITLE = 1, PLAYING = 4, GAME_OVER = 5 };
enum { FIGHT_ACTIVE = 0x2, WARDEN_DEFEATED = 0x0800 };

/* Aria marks a slot with the address of its update function. Ours are only marks: the Warden bears the first boss's. */
enum { HERO_MARK = 0x08000101, WARDEN_MARK = 0x08095321, FIST_MARK = 0x08095A01, EFFECT_MARK = 0x08000201 };
enum { WARDEN_ID = 0x21, WARDEN_HP = 240 };

enum Kind { NOTHING, HERO, WARDEN, FIST, WAVE, SPARK };
enum HeroMove { STANDING, WALKING, CROUCHING, SLASHING, CLEAVING, DASHING, REELING };
enum WardenMove { ARRIVING, STALKING, RAISING_FISTS, SLAMMING, AIMING, FIRING, LEAPING, CRUMBLING };

typedef struct {
    u32 update; /* 0 in a free slot */
    int kind, move, timer, duration, flash;
    int speed_x, speed_y;
    u8 spare[0x14];
    s16 hp; /* not clamped at zero */
    u8 id;
    u8 spare_after_id[9];
    int x, y; /* between the feet, in 65536ths of a pixel */
    u8 spare_at_end[0x3C];
} Entity;
_Static_assert(sizeof(Entity) == 0x84 && offsetof(Entity, hp) == 0x34 && offsetof(Entity, x) == 0x40, "Aria's layout");

enum { PIXEL = 1 << 16, FLOOR = 136, BEAM_HEIGHT = 26, GRAVITY = PIXEL / 4 };
enum { SWING_LANDS = 3, WARNING_FRAMES = 32, CRUMBLE_FRAMES = 60 };

/* Slot 0 is the hero's. Everything else lives in a few slots further on, so that a frame stays cheap. */
enum { FIRST_SLOT = 28, END_SLOT = 38 };
#define THE_HERO (&ENTITIES[0])
#define EACH_ENTITY(entity) for (Entity *entity = &ENTITIES[FIRST_SLOT]; entity < &ENTITIES[END_SLOT]; entity++)

static inline int pixels(int position) { return position >> 16; }
static inline int on_floor(const Entity *entity) { return entity->y >= FLOOR * PIXEL; }

/* entities.c */
int random_below(int limit);
Entity *find(int kind);
Entity *place(Entity *slot, int kind, u32 mark, int x, int y);
void spawn(int kind, int x, int y, int speed_x, int speed_y);
void delete(Entity *entity);
void begin(Entity *entity, int move, int duration);
void fall(Entity *entity);
void update_effect(Entity *effect);

/* hero.c */
void update_hero(int keys, Entity *warden);
void hurt_hero(void);

/* boss.c */
void summon_warden(int slot);
void update_warden(Entity *warden);
void hurt_warden(Entity *warden, int damage);

/* scene.c */
void show_title(void);
void show_arena(void);
void show_banner(const char *text);
void draw_fight(const Entity *warden);

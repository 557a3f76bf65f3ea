/* BossArena: a title screen, then one fight. */
#include "art.h"
#include "game.h"

enum { HIGHEST_LEVEL = 99, HP_AT_LEVEL_0 = 90, HP_A_LEVEL = 10 };

/* The first byte of a save file is the hero's level. The Warden's slot follows the level, since Aria's varies too. */
static void start_fight(void) {
    int saved = SAVE_RAM[0];
    HERO_LEVEL = saved >= 1 && saved <= HIGHEST_LEVEL ? saved : 1;
    HERO_HP = HERO_MAX_HP = HP_AT_LEVEL_0 + HP_A_LEVEL * HERO_LEVEL;
    BOSSES_DEFEATED = 0;
    EACH_ENTITY(entity) delete(entity);
    place(THE_HERO, HERO, HERO_MARK, 56, FLOOR);
    show_arena();
    summon_warden(FIRST_SLOT + 2 + (HERO_LEVEL - 1) % 4);
    GAME_MODE = PLAYING;
}

static void play(int keys) {
    Entity *warden = find(WARDEN);
    update_hero(keys, warden);
    if (warden) update_warden(warden);
    EACH_ENTITY(entity) {
        if (entity->kind >= WAVE) update_effect(entity);
    }
    draw_fight(warden);
    if (GAME_MODE == GAME_OVER) show_banner("SNUFFED OUT");
    else if (warden && !warden->update) show_banner("WICK WINS");
}

int main(void) {
    DISPLAY_STATUS = RAISE_ON_VBLANK;
    INTERRUPTS_ENABLED = VBLANK_INTERRUPT;
    paint_everything();
    show_title();
    GAME_MODE = TITLE;
    for (;;) {
        wait_for_vblank();
        int keys = ~KEYS_RELEASED;
        if (GAME_MODE == PLAYING && !(BOSSES_DEFEATED && keys & KEY_START)) play(keys);
        else if (keys & KEY_START) start_fight();
        else random_below(1);
    }
}

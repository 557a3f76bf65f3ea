#include "canvas.h"

/* Three dots by five, an octal digit a row. */
static const u16 LETTERS[26] = {
    025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655, 044447, 057755,
    065555, 025552, 065644, 025563, 065655, 034216, 072222, 055557, 055552, 055775, 055255, 055222, 071247,
};

static volatile u16 *canvas;
static int canvas_width, canvas_height;

void draw_on(volatile u16 *tiles, int width, int height) {
    canvas = tiles;
    canvas_width = width;
    canvas_height = height;
}

/* Video memory takes no single bytes, so four dots are rewritten at once. */
void dot(int x, int y, int colour) {
    if (x < 0 || y < 0 || x >= canvas_width || y >= canvas_height) return;
    int tile = (y >> 3) * (canvas_width >> 3) + (x >> 3), shift = (x & 3) * 4;
    volatile u16 *four = canvas + tile * 16 + (y & 7) * 2 + (x >> 2 & 1);
    *four = (*four & ~(15 << shift)) | colour << shift;
}

void box(int left, int top, int width, int height, int colour) {
    for (int y = top; y < top + height; y++)
        for (int x = left; x < left + width; x++) dot(x, y, colour);
}

void oval(int x, int y, int radius_x, int radius_y, int colour) {
    int wide = radius_x * (radius_x + 1), tall = radius_y * (radius_y + 1);
    for (int down = -radius_y; down <= radius_y; down++)
        for (int across = -radius_x; across <= radius_x; across++)
            if (across * across * tall + down * down * wide <= wide * tall) dot(x + across, y + down, colour);
}

/* A triangle with a level base and its tip above. */
void spike(int base_x, int base_y, int half_width, int tip_x, int tip_y, int colour) {
    int height = base_y - tip_y;
    for (int row = 0; row <= height; row++) {
        int half = half_width * row / height, middle = tip_x + (base_x - tip_x) * row / height;
        box(middle - half, tip_y + row, 2 * half + 1, 1, colour);
    }
}

void write(const char *text, int centre_x, int top, int scale, int colour) {
    int left = centre_x;
    for (const char *letter = text; *letter; letter++) left -= 2 * scale;
    for (; *text; text++, left += 4 * scale)
        for (int bit = 0; *text != ' ' && bit < 15; bit++)
            if (LETTERS[*text - 'A'] >> (14 - bit) & 1) box(left + bit % 3 * scale, top + bit / 3 * scale, scale, scale, colour);
}

/* Drawing shapes into 16-colour tiles. */
#pragma once
#include "gba.h"

void draw_on(volatile u16 *tiles, int width, int height);
void dot(int x, int y, int colour);
void box(int left, int top, int width, int height, int colour);
void oval(int x, int y, int radius_x, int radius_y, int colour);
void spike(int base_x, int base_y, int half_width, int tip_x, int tip_y, int colour);
void write(const char *text, int centre_x, int top, int scale, int colour);

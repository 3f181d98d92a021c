#ifndef TERRAIN_H
#define TERRAIN_H

/* How easy the way is between each two towns: at random, and then evened out among neighbours. */
void scatter(int n, double ease[n][n]);
void erode(int n, int steps, double ease[n][n]);

#endif

/* The search of searching.py. Agents go in blocks, which gcc vectorises and keeps in registers. */
#include <math.h>

enum { BLOCK = 16 }; /* which divides the number of agents */

void search(long agents, long items, const double (*me)[2], const double (*places)[2],
            const double *worth, double *choices) {
    for (long first = 0; first < agents; first += BLOCK) {
        double x[BLOCK], y[BLOCK], best[BLOCK], choice[BLOCK];
        for (int k = 0; k < BLOCK; k++) {
            x[k] = me[first + k][0], y[k] = me[first + k][1];
            best[k] = -INFINITY, choice[k] = -1;
        }
        for (long item = 0; item < items; item++) {
            double id = item;
#pragma omp simd
            for (int k = 0; k < BLOCK; k++) {
                double dx = x[k] - places[item][0], dy = y[k] - places[item][1];
                double score = worth[item] - sqrt(dx * dx + dy * dy);
                choice[k] = score > best[k] ? id : choice[k];
                best[k] = score > best[k] ? score : best[k];
            }
        }
        for (int k = 0; k < BLOCK; k++) choices[first + k] = choice[k];
    }
}

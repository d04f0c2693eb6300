/* The brain of scene.py in plain C. Items come grouped by agent, and memory starts as zeros. */
#include <math.h>
#include <stdbool.h>

typedef struct { long id; double x, y, health, suspicion, age; } Enemy;
typedef struct { int count; bool has_target; long target; Enemy enemies[8]; } Soldier;

int soldier_size(void) { return sizeof(Soldier); }

void step(long agents, long items, double dt, Soldier *soldiers, const double (*me)[2],
          const long *owners, const long *ids, const double (*positions)[2], const double *health,
          double *aim, bool *outnumbered) {
    long row = 0;
    for (long agent = 0; agent < agents; agent++) {
        Soldier *self = &soldiers[agent];
        long first = row;
        for (int k = 0; k < self->count; k++) self->enemies[k].age += dt;
        for (; row < items && owners[row] == agent; row++) {
            int k = 0;
            while (k < self->count && self->enemies[k].id != ids[row]) k++;
            double suspicion = k < self->count ? self->enemies[k].suspicion : 0;
            if (k == self->count) self->count++;
            self->enemies[k] = (Enemy){ids[row], positions[row][0], positions[row][1], health[row],
                                       suspicion + dt, 0};
        }
        long best = -1;
        double best_threat = -INFINITY;
        for (int k = self->count - 1; k >= 0; k--) {
            Enemy *enemy = &self->enemies[k];
            if (enemy->age >= 1) {
                *enemy = self->enemies[--self->count];
            } else if (enemy->suspicion > 0.3) {
                double dx = enemy->x - me[agent][0], dy = enemy->y - me[agent][1];
                double low = (50 - enemy->health) * (1.0 / 30);
                double threat = 40 * (low < 0 ? 0 : low > 1 ? 1 : low) - sqrt(dx * dx + dy * dy);
                if (self->has_target && enemy->id == self->target) threat += 8;
                if (threat > best_threat) best = enemy->id, best_threat = threat;
            }
        }
        self->has_target = best >= 0;
        aim[agent] = self->target = best;
        outnumbered[agent] = row - first > 2;
    }
}

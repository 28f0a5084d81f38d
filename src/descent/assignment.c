// The Hungarian method in O(n^3): each row in turn is joined by a shortest augmenting path, under
// potentials that keep the reduced costs from going negative.
#include "descent/assignment.h"

#include <math.h>
#include <stdlib.h>

// Column n is where a row waits while its path is sought.
typedef struct {
    int64_t row;  // that it is paired with; -1 for none
    int64_t from; // the column before it on the path
    double potential, slack;
    bool reached;
} column;

// Reaches out from the row of column `last`, and returns the nearest column not yet reached.
static int64_t extend(const double *costs, int64_t n, int64_t last, column *columns,
                      double *row_potentials) {
    const int64_t row = columns[last].row;
    int64_t nearest = -1;
    columns[last].reached = true;
    for (int64_t j = 0; j < n; j++) {
        column *c = &columns[j];
        if (c->reached)
            continue;
        const double reduced = costs[row * n + j] - row_potentials[row] - c->potential;
        if (reduced < c->slack)
            c->slack = reduced, c->from = last;
        if (nearest < 0 || c->slack < columns[nearest].slack)
            nearest = j;
    }
    const double gap = columns[nearest].slack;
    for (column *c = columns; c <= columns + n; c++) {
        if (c->reached)
            row_potentials[c->row] += gap, c->potential -= gap;
        else
            c->slack -= gap;
    }
    return nearest;
}

double rgd_least_assignment(const double *costs, int64_t n) {
    column *columns = calloc((size_t)n + 1, sizeof *columns);
    double *row_potentials = calloc((size_t)n, sizeof *row_potentials);
    double total = NAN;
    if (columns && row_potentials) {
        for (int64_t j = 0; j < n; j++)
            columns[j].row = -1;
        for (int64_t row = 0; row < n; row++) {
            for (int64_t j = 0; j <= n; j++)
                columns[j].slack = INFINITY, columns[j].reached = false;
            columns[n].row = row;
            int64_t j = n;
            while (columns[j].row >= 0)
                j = extend(costs, n, j, columns, row_potentials);
            for (; j != n; j = columns[j].from)
                columns[j].row = columns[columns[j].from].row;
        }
        total = 0;
        for (int64_t j = 0; j < n; j++)
            total += costs[columns[j].row * n + j];
    }
    free(columns);
    free(row_potentials);
    return total;
}

/* Weighted least squares on the slack of each tie, repeated at a scale that halves each time. A tie
 * with much more slack than the scale tells nothing about clocks and loses its weight, while one
 * that is violated keeps it. So the quickest messages and the promptest collectives decide, and
 * where they pull both ways the result lies midway. */
#include "trace/clock_solver.h"

#include <math.h>

enum { MOST_ITERATIONS = 300, PASSES_A_SCALE = 2 };

/* A drift of this rate costs as much as one tie whose slack is the scale. */
static const double doubtful_drift = 1e-3;
static const double least_scale = 0.5, violation_weight = 4, together_weight = 4;

/* Keeps a group of clocks that has no tie to the standard where it is. */
static const double damping = 1e-9;

/* The unknowns are each clock's offset and then its drift. */
struct equation {
    uint32_t unknowns[2]; /* the two offsets */
    double levers[2];     /* of the two drifts */
    double gap, weight;
};

struct solver {
    const struct tie *ties;
    struct equation *equations;
    struct correction *corrections;
    size_t count, size; /* of equations and of unknowns */
    uint32_t standard;
    double *values, *stiffness, *diagonal, *residual, *direction, *product;
};

static double change_of(const struct equation *equation, const double *values)
{
    const double *from = values + equation->unknowns[0], *to = values + equation->unknowns[1];
    return to[0] + to[1] * equation->levers[1] - from[0] - from[1] * equation->levers[0];
}

static void spread(const struct equation *equation, double amount, double *sums)
{
    double *from = sums + equation->unknowns[0], *to = sums + equation->unknowns[1];
    to[0] += amount;
    to[1] += amount * equation->levers[1];
    from[0] -= amount;
    from[1] -= amount * equation->levers[0];
}

static double slack_of(const struct solver *solver, size_t tie)
{
    return solver->equations[tie].gap + change_of(&solver->equations[tie], solver->values);
}

static double weight_of(enum tie_kind kind, double slack, double scale)
{
    double fading = 1 / (1 + (slack / scale) * (slack / scale));
    if (kind == TIE_TOGETHER)
        return together_weight * fading;
    return slack < 0 ? violation_weight : kind == TIE_MESSAGE ? fading * fading : 0;
}

static void weigh(struct solver *solver, double scale)
{
    for (size_t i = 0; i < solver->size; i++) {
        double doubt = scale / (doubtful_drift * solver->corrections[i / 2].reach);
        double prior = i % 2 ? doubt * doubt : 0;
        solver->diagonal[i] = solver->stiffness[i] = damping + prior;
        solver->residual[i] = -prior * solver->values[i];
    }
    for (size_t i = 0; i < solver->count; i++) {
        struct equation *equation = &solver->equations[i];
        double slack = slack_of(solver, i);
        equation->weight = weight_of(solver->ties[i].kind, slack, scale);
        spread(equation, -equation->weight * slack, solver->residual);
        for (int side = 0; side < 2; side++) {
            double *diagonal = solver->diagonal + equation->unknowns[side];
            diagonal[0] += equation->weight;
            diagonal[1] += equation->weight * equation->levers[side] * equation->levers[side];
        }
    }
    solver->diagonal[solver->standard] = solver->diagonal[solver->standard + 1] = INFINITY;
}

/* Conjugate gradients, scaled by the diagonal. An infinite diagonal holds an unknown still. */
static void descend(struct solver *solver, double scale)
{
    double before = INFINITY;
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        double now = 0, curvature = 0;
        for (size_t i = 0; i < solver->size; i++)
            now += solver->residual[i] * solver->residual[i] / solver->diagonal[i];
        if (now < 1e-8 * scale * scale)
            return;
        for (size_t i = 0; i < solver->size; i++) {
            solver->direction[i] =
                solver->residual[i] / solver->diagonal[i] + now / before * solver->direction[i];
            solver->product[i] = solver->stiffness[i] * solver->direction[i];
        }
        for (size_t i = 0; i < solver->count; i++) {
            const struct equation *equation = &solver->equations[i];
            spread(equation, equation->weight * change_of(equation, solver->direction),
                   solver->product);
        }
        for (size_t i = 0; i < solver->size; i++)
            curvature += solver->direction[i] * solver->product[i];
        for (size_t i = 0; i < solver->size; i++) {
            solver->values[i] += now / curvature * solver->direction[i];
            solver->residual[i] -= now / curvature * solver->product[i];
        }
        before = now;
    }
}

static void frame_clocks(struct solver *solver, uint32_t clocks)
{
    struct {
        ticks first, last;
        bool is_tied;
    } *spans = heap_zeroed(clocks, sizeof *spans);
    for (size_t i = 0; i < solver->count; i++)
        for (int side = 0; side < 2; side++) {
            typeof(spans) span = &spans[solver->ties[i].clocks[side]];
            ticks time = solver->ties[i].times[side];
            span->first = span->is_tied ? smaller(span->first, time) : time;
            span->last = span->is_tied ? larger(span->last, time) : time;
            span->is_tied = true;
        }
    for (uint32_t clock = clocks; clock-- > 0;) {
        ticks reach = (spans[clock].last - spans[clock].first) / 2;
        solver->corrections[clock].middle = spans[clock].first + reach;
        solver->corrections[clock].reach = (double)larger(1, reach);
        if (spans[clock].is_tied)
            solver->standard = 2 * clock;
    }
    heap_free(spans);
}

/* Returns the widest gap. */
static double write_equations(struct solver *solver)
{
    double widest = 0;
    for (size_t i = 0; i < solver->count; i++) {
        const struct tie *tie = &solver->ties[i];
        struct equation *equation = &solver->equations[i];
        equation->gap = (double)(tie->times[1] - tie->times[0]);
        widest = fmax(widest, fabs(equation->gap));
        for (int side = 0; side < 2; side++) {
            const struct correction *frame = &solver->corrections[tie->clocks[side]];
            equation->unknowns[side] = 2 * tie->clocks[side];
            equation->levers[side] = (double)(tie->times[side] - frame->middle) / frame->reach;
        }
    }
    return widest;
}

/* Once every cause is well before its effect, a finer scale would only pull the result from the
 * middle of what is possible to an edge. */
static bool is_settled(const struct solver *solver, double scale)
{
    for (size_t i = 0; i < solver->count; i++)
        if (solver->ties[i].kind != TIE_TOGETHER && slack_of(solver, i) < scale / 2)
            return false;
    return true;
}

struct correction *clocks_solve(const struct tie *ties, size_t count, uint32_t clocks)
{
    size_t size = 2 * (size_t)clocks;
    double *vectors = NEW(double, 6 * size);
    struct solver solver = {ties,
                            NEW(struct equation, count),
                            NEW(struct correction, clocks),
                            count,
                            size,
                            .values = vectors,
                            .stiffness = vectors + size,
                            .diagonal = vectors + 2 * size,
                            .residual = vectors + 3 * size,
                            .direction = vectors + 4 * size,
                            .product = vectors + 5 * size};
    frame_clocks(&solver, clocks);
    double scale = 2 * write_equations(&solver);
    while ((scale /= 2) >= least_scale) {
        for (int pass = 0; pass < PASSES_A_SCALE; pass++) {
            weigh(&solver, scale);
            descend(&solver, scale);
        }
        if (is_settled(&solver, scale))
            break;
    }
    for (size_t clock = 0; clock < clocks; clock++) {
        solver.corrections[clock].offset = solver.values[2 * clock];
        solver.corrections[clock].drift = solver.values[2 * clock + 1];
    }
    heap_free(vectors);
    heap_free(solver.equations);
    return solver.corrections;
}

/* Runs the core without Python, so that an emulator can: check_cross.py compares the output.
 * Each line is "case instruction-set precision digest", and a case has one right digest.
 * With the argument "flags", it calls the core under floating-point flags that must change nothing.
 * With "misuse", it breaks a precondition, for a checked build to report. */
#include "core.h"
#include "environment.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N = 300,
    MAX_D = 131,
    MAX_K = 70,
    TRIALS = 5,
    HISTORY = 3,
    ITERATIONS = 4,
    GROUP = 16,
    LIMBS = 4
};
enum { WIDTH = MAX_D + 8 };

typedef struct {
    const char *name;
    int64_t d, k;
    kx_dtype dtype;
    double spread; /* of the clusters, each of which is 1 wide */
    bool weighted, sparse;
    double offset; /* of the first column, which is then always stored */
} problem;

static const problem PROBLEMS[] = {
    {"narrow", 3, 19, KX_FLOAT64, 0},
    {"weighted", 13, 35, KX_FLOAT64, 2, .weighted = true},
    {"wide", MAX_D, MAX_K, KX_FLOAT32, 0.5},
    {"far-apart", 33, 18, KX_FLOAT64, 900},
    {"ties", 6, 21, KX_UINT8, 0},
    {"sparse", 90, 37, KX_FLOAT32, 1, .sparse = true},
    {"sparse-weighted", 17, 5, KX_FLOAT64, 1, .weighted = true, .sparse = true},
    {"sparse-offset", 17, 9, KX_FLOAT64, 1, .sparse = true, .offset = 900},
};

static uint64_t random_state, digest;
static double table[N * MAX_D]; /* the rows, as dense doubles */

static double uniform(void)
{
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (double)(random_state >> 11) * 0x1p-53;
}

static void hash(const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        digest = (digest ^ ((const uint8_t *)data)[i]) * 0x100000001b3u;
}

static void require(bool holds, const char *what)
{
    if (holds) return;
    fprintf(stderr, "%s failed\n", what);
    exit(1);
}

/* Flush to zero and round up; on x86-64, also trap every exception. */
#if defined(__x86_64__)
static const kx_environment ODD_FLAGS = (kx_environment)0xb40 << 32 | 0xc040;
#else
static const kx_environment ODD_FLAGS = 1 << 24 | 1 << 22;
#endif
static bool sets_flags;

static void set_flags(void)
{
    if (sets_flags) kx_restore_environment(&ODD_FLAGS);
}

static void clear_flags(void)
{
    kx_environment found = kx_set_default_environment();
    require(!sets_flags || found == ODD_FLAGS, "giving the flags back");
}

#define RUN(call) (set_flags(), require((call) == KX_OK, #call), clear_flags())

static char *allocate(void *owner, int64_t bytes)
{
    free(((kx_state *)owner)->memory);
    return malloc(bytes);
}

static void free_state(kx_state *state) { free(state->memory); }

#define USE_STATE(name)                                                                            \
    __attribute__((cleanup(free_state))) kx_state name = {.allocate = allocate, .owner = &name}

static kx_rows make_rows(const problem *p)
{
    static union {
        double doubles[N * MAX_D];
        float floats[N * MAX_D];
        uint8_t bytes[N * MAX_D];
    } values;
    static int32_t columns[N * MAX_D];
    static int64_t starts[N + 1];
    static double weights[N];

    int64_t stored = 0;
    for (int64_t i = 0; i < N; starts[++i] = stored) {
        weights[i] = i % 9 == 4 ? 0 : uniform();
        for (int32_t j = 0; j < p->d; j++) {
            double *x = &table[i * p->d + j];
            *x = p->spread * ((i % 7 * j) % 3 - 1) + uniform();
            if (p->offset && j == 0) {
                *x += p->offset;
            } else if (p->sparse && uniform() < 0.8) {
                *x = 0;
                continue;
            }
            if (p->dtype == KX_FLOAT64) values.doubles[stored] = *x;
            if (p->dtype == KX_FLOAT32) *x = values.floats[stored] = (float)*x;
            if (p->dtype == KX_UINT8) *x = values.bytes[stored] = (uint8_t)(3 * *x);
            columns[stored++] = j;
        }
    }
    return (kx_rows){N,
                     p->d,
                     p->dtype,
                     &values,
                     p->sparse ? columns : NULL,
                     p->sparse ? starts : NULL,
                     p->weighted ? weights : NULL};
}

static void seed(const kx_kernels *isa, const kx_rows *rows, kx_plan plan, kx_state *screen,
                 int64_t k, double *centers)
{
    static double draws[MAX_K * TRIALS];
    int64_t chosen[MAX_K] = {1};
    for (int i = 0; i < MAX_K * TRIALS; i++) draws[i] = uniform();
    USE_STATE(progress);
    RUN(isa->seed(rows, k, &(kx_seeding){plan, screen, &progress, draws, TRIALS, chosen}));
    hash(chosen, sizeof chosen);
    for (int64_t c = 0; c < k; c++)
        memcpy(centers + c * rows->d, table + chosen[c] * rows->d, rows->d * sizeof *centers);
}

/* Takes centers[0] as the start, and fills in the others. */
static void iterate(const kx_kernels *isa, const kx_rows *rows, kx_plan plan, kx_state *screen,
                    int64_t k, double centers[][MAX_K * MAX_D], int32_t *labels)
{
    static double limbs[MAX_K * LIMBS * WIDTH];
    double splitters[LIMBS], weights[MAX_K], sq_shifts[MAX_K], inertia[2];

    /* Values are below 2^10, and 2^10 rows leave each limb 42 bits. */
    for (int limb = 0; limb < LIMBS; limb++)
        splitters[limb] = ldexp(1.5, 11 - 42 * (limb + 1) + 52);
    memset(limbs, 0, sizeof limbs);
    memset(labels, -1, N * sizeof *labels);
    kx_sums sums = {{LIMBS, NULL, splitters, 0x1p10}, k, LIMBS * (rows->d / 8 * 8 + 8), limbs};
    USE_STATE(pruning);
    kx_assignment task = {plan, screen, &pruning, NULL, labels, &sums};

    for (int i = 0; i < ITERATIONS; task.previous = centers[i++]) {
        RUN(isa->assign(rows, centers[i], k, &task));
        require(task.work.precision == plan.precision && task.work.is_boxed == (plan.tree_rows > 0),
                "following the plan");
        require(i || plan.precision == KX_UNSCREENED || task.work.screened > 0, "screening");
        RUN(isa->measure(rows, centers[i], k, labels, NULL, inertia));
        RUN(isa->means(&sums, rows->d, false, rows->dtype == KX_FLOAT32, centers[i], centers[i + 1],
                       weights, sq_shifts));
        hash(labels, N * sizeof *labels);
        hash(inertia, sizeof inertia);
        hash(centers[i + 1], k * rows->d * sizeof(double));
        hash(sq_shifts, k * sizeof *sq_shifts);
    }
}

/* Distances are promised to be accurate, but not to have the same bits everywhere. */
static void check_transform(const kx_kernels *isa, const kx_rows *rows, const double *centers,
                            int64_t k)
{
    static double doubles[N * MAX_K];
    static float floats[N * MAX_K];
    RUN(isa->transform(rows, centers, k, false, doubles));
    RUN(isa->transform(rows, centers, k, true, floats));
    for (int64_t i = 0; i < N * k; i++) {
        const double *x = table + i / k * rows->d, *c = centers + i % k * rows->d;
        double sq_dist = 0;
        for (int64_t j = 0; j < rows->d; j++) sq_dist += (x[j] - c[j]) * (x[j] - c[j]);
        double dist = sqrt(sq_dist);
        require(fabs(doubles[i] - dist) <= 1e-8 * dist, "transform to doubles");
        require(fabs(floats[i] - dist) <= 1e-5 * dist, "transform to floats");
    }
}

enum { NEIGHBORS = 4 };

static void list_neighbors(const kx_kernels *isa, const kx_rows *rows, kx_plan plan,
                           const double *centers, int64_t k)
{
    static int32_t indices[N * NEIGHBORS];
    static double dists[N * NEIGHBORS];
    USE_STATE(screen);
    RUN(isa->neighbors(rows, centers, k,
                       &(kx_neighbors){plan, &screen, NEIGHBORS, indices, dists}));
    hash(indices, sizeof indices);
    hash(dists, sizeof dists);
}

/* One turn of an assignment under size limits, from some prices. */
static void keep_limits(const kx_kernels *isa, const kx_rows *rows, kx_plan plan,
                        const double *centers, int64_t k)
{
    static int32_t listed[N * NEIGHBORS], labels[N];
    static double costs[N * NEIGHBORS], floors[N], nets[2 * N];
    double prices[MAX_K], reach[MAX_K];
    int64_t limits[MAX_K], quotas[MAX_K], sizes[MAX_K];
    bool is_enclosed[MAX_K] = {0};
    for (int32_t i = 0; i < N; i++) labels[i] = (int32_t)(i % k);
    for (int64_t c = 0; c < k; c++) {
        prices[c] = uniform() - 0.5;
        reach[c] = INFINITY;
        quotas[c] = limits[c] = N / k + (c < N % k);
    }
    USE_STATE(screen);
    RUN(isa->neighbors(rows, centers, k,
                       &(kx_neighbors){plan, &screen, k, listed, costs, false, prices, floors,
                                       labels, NEIGHBORS, 1}));
    kx_shortlists lists = {N, NEIGHBORS, k, listed, costs};
    RUN(isa->choose(&lists, &(kx_choices){prices, 0x1p-46, labels, nets, sizes}));
    RUN(isa->augment(&lists, &(kx_augmentation){limits, limits, sizes, reach, quotas, prices,
                                                labels, is_enclosed}));
    hash(floors, sizeof floors);
    hash(labels, sizeof labels);
    hash(prices, k * sizeof *prices);
}

/* Its results depend on the precision, and on nothing else. */
static void search(const kx_kernels *isa, const kx_rows *rows, kx_precision precision, int64_t k)
{
    static int32_t labels[N], all[N], shortlists[N * NEIGHBORS], neighbors[MAX_K * NEIGHBORS];
    static float means[MAX_K * MAX_D];
    double weights[MAX_K], figures[5][MAX_K] = {0}, scale;
    int32_t runners_up[MAX_K];
    bool sides[N];
    for (int32_t i = 0; i < N; i++) labels[all[i] = i] = (int32_t)(i % k);
    for (int i = 0; i < k * NEIGHBORS; i++)
        neighbors[i] = (int32_t)((i / NEIGHBORS + i % NEIGHBORS) % k);

    USE_STATE(sketch);
    kx_partition partition = {&sketch, N, k, false, labels, means, weights};
    int64_t length = rows->columns ? 1 : NEIGHBORS;
    RUN(isa->sketch(rows, precision, false, &sketch, &scale));
    RUN(isa->recenter(rows, &partition));
    RUN(isa->survey(rows, &partition, &(kx_survey){all, N, length, shortlists}));
    kx_sweeps sweeps = {3,      2,          (double[]){3, 2, 1}, 0.5,
                        1,      neighbors,  shortlists,          NEIGHBORS,
                        length, figures[0], figures[1],          runners_up};
    RUN(isa->sweep(rows, &partition, &sweeps));
    RUN(isa->find_splits(rows, &partition,
                         &(kx_splits){sides, figures[2], figures[3], figures[4]}));
    hash(labels, sizeof labels);
    hash(sides, sizeof sides);
    hash(figures, sizeof figures);
}

/* The kernels that use no screen. */
static void refine(const kx_kernels *isa, const kx_rows *rows, int64_t k, int32_t *labels)
{
    static double values[N], weights[N];
    kx_clustering clustering = {.k = k, .labels = labels};
    if (!rows->columns) RUN(isa->swap(rows, &clustering, (kx_search){1, 10, 2e4}));
    hash(labels, N * sizeof *labels);

    int64_t ends[N];
    kx_segments segments = {.ends = ends};
    for (int i = 0; i < N; i++) {
        values[i] = (i + uniform()) / N;
        weights[i] = 0.5 + uniform();
    }
    RUN(isa->segment(values, weights, N, 0.1, &segments));
    hash(ends, segments.count * sizeof *ends);
    hash(&segments.scatter, sizeof segments.scatter);
}

static void solve(const kx_kernels *isa, const problem *p, kx_precision precision)
{
    static int32_t labels[N];
    static double centers[ITERATIONS + 1][MAX_K * MAX_D];
    double mean[MAX_D], counts[MAX_K] = {0}, *last = centers[ITERATIONS];
    random_state = digest = 1;
    kx_rows rows = make_rows(p);

    kx_summary summary = {.mean = mean};
    RUN(isa->summarize(&rows, &summary));
    hash(&summary.scatter, sizeof summary.scatter);

    /* The precision under test runs to the end, however loose it is. */
    bool is_boxed = precision == KX_FLOATS && p->d <= KX_MAX_BOXED_COLUMNS;
    kx_plan plan = {precision, .may_sharpen = false, GROUP, HISTORY, is_boxed ? N : 0};
    USE_STATE(screen);
    seed(isa, &rows, plan, &screen, p->k, centers[0]);
    iterate(isa, &rows, plan, &screen, p->k, centers, labels);

    /* A mini-batch step: one pass that keeps neither records nor bounds. */
    RUN(isa->assign(&rows, last, p->k, &(kx_assignment){plan, &screen, .labels = labels}));
    RUN(isa->absorb(&rows, 1, labels, &(kx_running_means){p->k, last, counts}));
    hash(last, p->k * p->d * sizeof *last);

    list_neighbors(isa, &rows, plan, last, p->k);
    keep_limits(isa, &rows, plan, last, p->k);

    printf("%s %s %d %016llx\n", p->name, isa->name, precision, (unsigned long long)digest);

    if (precision != KX_UNSCREENED) {
        search(isa, &rows, precision, p->k);
        printf("%s-searched-%d %s - %016llx\n", p->name, precision, isa->name,
               (unsigned long long)digest);
        return;
    }
    check_transform(isa, &rows, centers[0], p->k);
    refine(isa, &rows, p->k, labels);
    printf("%s-refined %s - %016llx\n", p->name, isa->name, (unsigned long long)digest);
}

int main(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "misuse")) {
        double values[] = {1, 2}, inertia[2];
        kx_rows rows = {2, 1, KX_FLOAT64, values};
        return kx_supported_kernels(0)->measure(&rows, values, 1, (int32_t[]){0, 1}, NULL, inertia);
    }
    sets_flags = argc > 1;
    const kx_kernels *isa;
    for (int index = 0; (isa = kx_supported_kernels(index)); index++)
        for (const problem *p = PROBLEMS; p < PROBLEMS + sizeof PROBLEMS / sizeof *p; p++)
            for (int precision = p->sparse ? KX_FLOATS : KX_BYTES; precision <= KX_UNSCREENED;
                 precision++)
                solve(isa, p, precision);
}

/* Centers from sums. The division is corrected once, so the mean of equal rows is that row. */
#include "sums/sums.h"

typedef struct {
    const kx_sums *sums;
    int64_t d;
    bool unit_length, round_to_float;
    const double *old_centers;
    double *centers, *weights, *sq_shifts;
} means_job;

/* A cluster's columns from this one on, divided by its weight. */
INLINE vd divide(const kx_grid *grid, const double *limbs, int64_t column, double_double weight,
                 double inverse)
{
    ladder own = ladder_of(grid, column);
    vd high = d_load(limbs + own.at), low = {0}, rest = {0};
    for (int64_t l = 1; l < own.n_limbs; l++)
        dd_add_lanes(&high, &low, d_load(limbs + own.at + l * KX_STRIP));
    vd mean = (high + low) * inverse;
    FOR_UNROLLED (int lane = 0; lane < DOUBLE_LANES; lane++)
        rest[lane] = fused(-mean[lane], weight.high, high[lane]);
    return mean + (rest + (low - mean * weight.low)) / weight.high;
}

static kx_status find_mean(void *shared, void *worker, int64_t c)
{
    const means_job *job = shared;
    const kx_grid grid = job->sums->grid;
    int64_t d = job->d, j = 0;
    const double *limbs = job->sums->limbs + c * job->sums->size;
    const double *old = job->old_centers + c * d;
    double *center = job->centers + c * d;

    double_double weight = {0, 0};
    ladder last = ladder_of(&grid, d);
    for (int64_t l = 0; l < last.n_limbs; l++)
        weight = dd_add(weight, limbs[last.at + l * KX_STRIP] / grid.unit);
    weight = dd_add((double_double){weight.high, 0}, weight.low);
    job->weights[c] = weight.high;

    bool is_defined = weight.high > 0;
    if (is_defined) {
        double inverse = 1 / (weight.high > 0x1p-1000 ? weight.high : 0x1p-1000);
        for (; j + DOUBLE_LANES <= d; j += DOUBLE_LANES)
            d_store(center + j, divide(&grid, limbs, j, weight, inverse));
        vd tail = divide(&grid, limbs, j, weight, inverse);
        for (int lane = 0; j + lane < d; lane++) center[j + lane] = tail[lane];
    }
    if (is_defined && job->unit_length) {
        double_double sq_norm = dd_sq_norm(center, d);
        double norm = sqrt(sq_norm.high + sq_norm.low);
        is_defined = norm > 0;
        for (j = 0; is_defined && j < d; j++) center[j] /= norm;
    }
    if (!is_defined) memcpy(center, old, d * sizeof(double));
    for (j = 0; job->round_to_float && j < d; j++) center[j] = (float)center[j];
    job->sq_shifts[c] = dense_sq_dist(center, old, d);
    return KX_OK;
}

kx_status means(const kx_sums *sums, int64_t d, bool unit_length, bool round_to_float,
                const double *old_centers, double *centers, double *weights, double *sq_shifts)
{
    USE_DEFAULT_ENVIRONMENT;
    CHECK(ladder_of(&sums->grid, d).at < sums->size, sums->size, d);
    means_job job = {sums,        d,       unit_length, round_to_float,
                     old_centers, centers, weights,     sq_shifts};
    return kx_run((kx_loop){&job, sums->k, (double)sums->k * (4 * d + 100), .run = find_mean});
}

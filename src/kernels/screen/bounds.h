/* From scores to proven bounds on true distances, in the screen's units.
 *
 * Let r be the distance between a row's record and a center's, and e_x and e_c their errors.
 * By the triangle inequality, the true distance is within e_x + e_c of r. For a run of centers,
 * e_c is at most their largest error. It is also at most their largest relative error times the
 * center's norm, which is at most the row's norm plus r: that keeps an outlying center from
 * loosening the bounds for the others. `slack` covers all that is relative to r itself: float
 * sums, the index in a score's low bits, this file's arithmetic, and the exact distance's own
 * rounding. FLOOR covers underflow. */
#pragma once

#include "screen/encode.h"

#define FLOOR 0x1p-47f
#define FAR (CLAMP / 2)
#define MAX_LOWER 0x1p53f
#define UNBOUNDED 0x1p60f /* an upper bound above every lower bound on a real center */
#define NO_SCORE 0x1p126f

/* The integer dot product is exact, but |x|^2 + |c|^2 - 2 x.c is evaluated in floats, with an
 * error under 13 * 2^-24 (|x|^2 + |c|^2). Taking this share off both norms makes it err low. */
#define NORM_DISCOUNT 0x1p-20f

INLINE vf discounted_sq_norm(vf norm) { return norm * norm * (1 - NORM_DISCOUNT); }

/* Takes discounted norms, and the center's scale times -2. */
INLINE vf to_score(vi dot, vf sq_norm, vf scale, vf center_sq_norm, vf center_factor,
                   bool is_portable)
{
    return f_muladd(to_floats(dot) * center_factor, scale, sq_norm + center_sq_norm, is_portable);
}

INLINE float rounded_up(double dist)
{
    return dist < FAR ? (float)dist * (1 + 0x1p-20f) + FLOOR : UNBOUNDED;
}

INLINE float rounded_down(double dist)
{
    return dist < MAX_LOWER ? (float)dist * (1 - 0x1p-20f) - FLOOR : MAX_LOWER;
}

typedef struct {
    float largest, relative, slack;
} center_errors;

/* What the bounds need of one vector of rows. */
typedef struct {
    vf norm, error;
    vf shortfall; /* how far a score can lie below r^2, beyond the slack */
} row_header;

INLINE row_header header_of(kx_precision precision, const vi *words)
{
    vf norm = (vf)words[NORM];
    if (precision == KX_FLOATS)
        return (row_header){norm, f_fma(norm, f_all(FLOAT_ERROR), f_all(FLOOR)), {0}};
    /* Twice the discount on |x|^2 + |c|^2, where |c|^2 <= 2 |x|^2 + 2 r^2. */
    return (row_header){norm, (vf)words[ERROR] + FLOOR, norm * norm * (6 * NORM_DISCOUNT)};
}

typedef struct {
    row_header rows;
    center_errors centers;
} error_model;

/* Bounds e_x + e_c for the centers whose true distance, or r, is at most `dist`. */
INLINE vf error_within(const error_model *m, vf dist)
{
    vf by_norm = (m->rows.norm + m->rows.error + dist) * m->centers.relative;
    return m->rows.error + f_min(by_norm, f_all(m->centers.largest));
}

INLINE vf root_of(vf score) { return f_sqrt(f_max(score, f_all(FLOOR * FLOOR / 64))); }

/* No center that scores this or more is nearer. */
INLINE vf lower_bound(const error_model *m, vf score)
{
    vf r = root_of(score) * (1 - m->centers.slack);
    return r - error_within(m, r);
}

/* The center with this score is no farther. */
INLINE vf upper_bound(const error_model *m, vf score)
{
    vf r = root_of(f_max(score, (vf){0}) + m->rows.shortfall) * (1 + 2 * m->centers.slack);
    vf bound = r + error_within(m, r);
    return f_select(m->rows.norm + bound < FAR, bound, f_all(UNBOUNDED));
}

/* A center that scores above the square of this is farther than `dist`. */
INLINE vf max_root(const error_model *m, vf dist)
{
    return (dist + error_within(m, dist)) * (1 + 2 * m->centers.slack);
}

/* A center that scores above this is farther than `dist`. */
INLINE vf max_score(const error_model *m, vf dist)
{
    vf root = max_root(m, dist);
    return f_min(root * root, f_all(NO_SCORE / 2));
}

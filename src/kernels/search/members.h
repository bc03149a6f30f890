/* The rows of each cluster, by a counting sort in which each thread takes a chunk. */
#pragma once

#include "base/rows.h"

/* Members lie anywhere in memory, and are prefetched this far ahead. */
enum { MEMBERS_AHEAD = 16, MEMBERS_OVERRUN = 2 * MAX_LANES };

typedef struct {
    int64_t k, stride;
    int64_t *starts; /* [k + 1] */
    int32_t *rows;   /* by cluster, in their own order; zeros follow, for prefetching */
    int32_t *places; /* [chunks][stride] for the label -1, and then for each cluster */
    const int32_t *labels;
    int64_t n, n_chunks, max_chunks;
} member_lists;

/* For up to n labels. */
INLINE member_lists open_members(int64_t n, int64_t k, kx_arena *arena)
{
    int64_t chunks = lesser(kx_thread_count(), 1 + n / (4 * k));
    int64_t stride = round_up(k + 1, 2 * CACHE_LINE / sizeof(int32_t));
    return (member_lists){k,
                          stride,
                          TAKE(arena, int64_t, k + 1),
                          TAKE(arena, int32_t, n + MEMBERS_OVERRUN),
                          TAKE(arena, int32_t, (chunks * stride)),
                          .max_chunks = chunks};
}

INLINE kx_status sort_chunk(const member_lists *members, int64_t chunk, bool is_counted)
{
    const int32_t *labels = members->labels;
    int32_t *places = members->places + chunk * members->stride + 1, *rows = members->rows;
    int64_t n = members->n, end = n * (chunk + 1) / members->n_chunks;
    for (int32_t i = (int32_t)(n * chunk / members->n_chunks); i < end; i++) {
        int32_t place = places[labels[i]]++;
        if (is_counted) rows[place] = i;
    }
    return KX_OK;
}

static inline kx_status count_chunk(void *members, void *worker, int64_t chunk)
{
    return sort_chunk(members, chunk, false);
}

static inline kx_status fill_chunk(void *members, void *worker, int64_t chunk)
{
    return sort_chunk(members, chunk, true);
}

static inline kx_status list_members(member_lists members, const int32_t *labels, int64_t n)
{
    CHECK_INDICES(labels, n, -1, members.k);
    members.labels = labels;
    members.n = n;
    int64_t chunks = members.n_chunks = lesser(members.max_chunks, 1 + n / (4 * members.k));
    memset(members.places, 0, chunks * members.stride * sizeof *members.places);
    memset(members.rows + n, 0, MEMBERS_OVERRUN * sizeof *members.rows);
    kx_status status = kx_run((kx_loop){&members, chunks, 2.0 * n, .run = count_chunk});
    if (status) return status;
    int32_t next = 0;
    for (int64_t c = 0; c <= members.k; c++) {
        for (int64_t chunk = 0; chunk < chunks; chunk++) {
            int32_t *place = &members.places[chunk * members.stride + c], count = *place;
            *place = next;
            next += count;
        }
        members.starts[c] = next;
    }
    return kx_run((kx_loop){&members, chunks, 4.0 * n, .run = fill_chunk});
}

INLINE int64_t size_of(member_lists members, int64_t c)
{
    return members.starts[c + 1] - members.starts[c];
}

/* Several, if that leaves enough tasks for the threads. */
INLINE int64_t clusters_per_task(int64_t k) { return k < 256 ? 1 : 16; }

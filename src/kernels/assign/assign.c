/* The exact assignment, for rows of any kind: follows a plan from pass to pass, and repeats a pass
 * one precision finer if its screen is too loose. */
#include "assign/pass.h"
#include "plan/cost.h"
#include "screen/wide.h"

typedef struct {
    isa_name isa;
    kx_plan plan;
    bool is_boxed;
    int64_t epoch; /* of the next pass */
} pruning_header;

static kx_status run_pass(assign_pass *pass, kx_plan plan)
{
    kx_assignment *task = pass->task;
    pruning_header unkept = {0};
    pruning_header *kept = task->pruning ? HEADER_OF(pruning_header, task->pruning) : &unkept;
    bool starts_boxed = task->pruning && plan.tree_rows && !plan.passes_before_boxes;
    if (!is_this_isa(kept->isa) || kept->plan.precision != plan.precision)
        *kept = (pruning_header){KX_ISA_NAME, plan, .is_boxed = starts_boxed};
    if (!task->previous) kept->epoch = 0;
    pass->plan = kept->plan;
    pass->epoch = kept->epoch;
    pass->mode = !task->pruning ? ONE_PASS : kept->epoch ? LATER_PASS : FIRST_PASS;
    task->work.precision = plan.precision;
    task->work.is_boxed = kept->is_boxed;

    bool keeps_records = pass->mode != ONE_PASS && !kept->is_boxed;
    kx_status status = open_screen(task->screen, pass->rows, plan.precision, keeps_records);
    if (!status) status = kept->is_boxed ? assign_by_boxes(pass) : assign_by_bounds(pass);
    kept->epoch = status ? 0 : kept->epoch + 1; /* a pass that stops part way spoils the bounds */

    bool boxes_are_due = kept->plan.tree_rows && kept->epoch >= kept->plan.passes_before_boxes;
    if (boxes_are_due && !kept->is_boxed && repays_sorting(task->work.changed, pass->rows->n))
        *kept = (pruning_header){KX_ISA_NAME, kept->plan, .is_boxed = true};
    return status;
}

kx_status assign(const kx_rows *rows, const double *centers, int64_t k, kx_assignment *task)
{
    START_KERNEL(rows, arena);
    CHECK(k > 0 && task->plan.group_size > 0, k, task->plan.group_size);
    CHECK(!task->sums || (task->pruning && task->sums->k == k), k);
    if (task->pruning) CHECK_INDICES(task->labels, rows->n, -1, k);

    task->work = (kx_work){0};
    assign_pass pass = {.rows = rows,
                        .task = task,
                        .sums = share_sums(task->sums, rows, &arena),
                        .screen = screen_of(task->screen)};
    kx_status status = open_centers(&pass.centers, centers, k, rows, &arena);
    kx_precision p = usable_precision(pass.screen, task->plan.precision);
    if (!status && p == KX_UNSCREENED && takes_floats(rows))
        status = copy_as_floats(&pass.centers, TAKE(&arena, float, (k * rows->d)));
    if (status) return status;
    for (;; p++) {
        status = run_pass(&pass, p == task->plan.precision ? task->plan
                                                           : choose_plan(shape_of(rows, k), p));
        if (status != KX_LOOSE_SCREEN) return status;
    }
}

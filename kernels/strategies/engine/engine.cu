// Runs a strategy. A block keeps one run, with as many of its arrays in shared memory as fit.
// Under GRID_TEAM several blocks of a cooperative launch share it, in global memory.
//
// Between two launches, x always holds the next generation's points. In the resident form
// `run_strategy` scores them itself, for many generations. Otherwise it does one generation, whose
// scores came from `evaluate_particles` or from Python.
#include "../../common/cooperative.cuh"
#include "../../swarm/status.cuh"
#include "scoring.cuh"

#include <time.h>

// So that a strategy's members can stay in registers. nvcc does it unasked.
#ifdef __CUDACC__
#define ALL_INLINED
#else
#define ALL_INLINED __attribute__((flatten))
#endif

namespace cuda_sso {

DEVICE int run_of_block(const Swarm& swarm) {
    return GRID_TEAM ? blockIdx.x / (gridDim.x / swarm.runs) : blockIdx.x;
}

DEVICE char* state_of(const Swarm& swarm, int run) {
    return swarm.state + size_t(run) * swarm.state_bytes;
}

DEVICE real* x_of(const Swarm& swarm, int run) {
    return reinterpret_cast<real*>(state_of(swarm, run) + swarm.array_at.offset[0]);
}

// Where a run's rows begin in `score` and `points`. Python gets them with no gaps.
DEVICE size_t first_row_of(const Swarm& swarm, int run) {
    return HOSTED ? swarm.first_row[run] : particle_number(swarm, run, 0);
}

DEVICE real* excess_of(const Swarm& swarm, int run) {
    return swarm.excess + particle_number(swarm, run, 0) * COMPILED_SIDES;
}

#if OBJECTIVE_COUNT
DEVICE real* objectives_of(const Swarm& swarm, int run) {
    return swarm.objectives + first_row_of(swarm, run) * OBJECTIVE_ROW;
}
#endif

DEVICE char* arrays_in_shared_memory(const Swarm& swarm) {
#if WARP > 1
    return static_cast<char*>(launch_shared_memory()) + swarm.shared_at;
#else
    return nullptr;
#endif
}

DEVICE Run open_run(const Swarm& swarm, int run, char* shared) {
    Run opened(RunSetting{
        reinterpret_cast<const Parameters*>(swarm.parameters.room), swarm.dim, swarm.first_pop,
        swarm.pop, swarm.x0_rows, swarm.budget,
        Bounds{swarm.lower, swarm.upper, swarm.common_lower, swarm.common_upper}, swarm.integer,
        gbest_row(swarm, run), swarm.strategy_alarms, state_of(swarm, run), shared,
        swarm.array_at.offset, nullptr, COMPILED_SIDES, swarm.python_sides, excess_of(swarm, run),
        swarm.python_excess + first_row_of(swarm, run) * swarm.python_sides, run, swarm.gbest,
        swarm.gbest_score});
#if GRID_TEAM
    opened.blocks = gridDim.x / swarm.runs;
    opened.arrivals = swarm.mailboxes + run * opened.blocks;
    opened.share_of_arrivals = blockIdx.x % opened.blocks ? 1 : (1ull << 63) - (opened.blocks - 1);
    opened.spare_size = 2 * swarm.pop;
    opened.spare_order = swarm.spare_order + size_t(run) * opened.spare_size;
#endif
    return opened;
}

DEVICE RowScorer scorer_of(const Swarm& swarm, int run) {
    return RowScorer{swarm, nth_row(swarm, swarm.seen, particle_number(swarm, run, 0))};
}

// The numbers of a generation's ask() and tell() come from loops that are numbered apart.
enum Phase : u32 { ASKING = 0, TELLING = 1u << 31 };

DEVICE void begin(Run& run, const Swarm& swarm, int generation, Phase phase) {
    run.generation = generation, run.random_loops = phase;
    run.rng = Rng(swarm.seed, generation, 0, swarm.first_run + run.index_in_call())
                  .for_index(phase, 0);
}

DEVICE void copy_bytes(Team& team, char* to, const char* from, int bytes) {
    struct alignas(16) Piece { u32 word[4]; };
    team.each(bytes / 16, [&](int n) {
        reinterpret_cast<Piece*>(to)[n] = from ? reinterpret_cast<const Piece*>(from)[n] : Piece{};
    });
}

// NaN gives the lower bound.
DEVICE void clip_points(Run& run) {
    run.each(run.pop, run.dim, [x = run.x, box = run.bounds()](int i, int j) {
        x[i][j] = smaller(larger(box.lower(j), x[i][j]), box.upper(j));
    });
}

// A block for each run: an empty state, and the first population.
KERNEL(STRATEGY_BLOCK) void start_runs(const Swarm swarm) {
    const int index = run_of_block(swarm);
    Run run = open_run(swarm, index, state_of(swarm, index));
    copy_bytes(run, state_of(swarm, index), nullptr, swarm.state_bytes);
    begin(run, swarm, 0, ASKING);
    run.each_random(run.pop, run.dim, [&](int i, int j, Rng& rng) {
        const real drawn = run.at(j, rng.uniform());
        run.x[i][j] = i < swarm.x0_rows ? swarm.x0[i * swarm.stride + j] : drawn;
    });
    clip_points(run);
    run.once([&] {
        swarm.status[index] = RunStatus{0, 0, -1, run.pop, NOT_STOPPED};
        swarm.strategy_status[index] = StrategyStatus{0, run.pop, false};
        swarm.gbest_score[index] = make_score(real(NAN), real(NAN));
    });
}

// A Strategy whose own members lie at `numbers`. Assigning it touches nothing but those.
DEVICE Strategy& stored_strategy(char* numbers) {
    return *reinterpret_cast<Strategy*>(numbers - sizeof(Run));
}

// It also checks that no loop has changed a number, after which the threads would disagree.
DEVICE void save_numbers(Strategy& strategy, char* numbers) {
    constexpr int FIRST = sizeof(Run) / 8, END = sizeof(Strategy) / 8;
    char* const whole = numbers - sizeof(Run);
    alignas(16) char mine[sizeof(Strategy)] = {};
    *reinterpret_cast<Strategy*>(mine) = static_cast<const Strategy&>(strategy);
    strategy.once([&] { memcpy(numbers, mine + sizeof(Run), sizeof(Strategy) - sizeof(Run)); });
    UNROLL for (int n = FIRST; WARP > 1 && n < END; ++n) {
        u64 word;
        memcpy(&word, mine + 8 * n, 8);
        if (reinterpret_cast<const u64*>(whole)[n] != word) strategy.raise(NUMBERS_DIFFER);
    }
}

// gBest and the history, from the scores of x. It gives whether gBest changed.
DEVICE bool record_best(Run& run, const Swarm& swarm, long long evaluations) {
    const int index = run.index_in_call();
    // With several objectives no point is the best, and the result comes from the parents.
    const int best =
        OBJECTIVE_COUNT ? 0 : run.best_of(run.pop, [&](int i) { return run.score[i]; });
    const bool improved = run.generation == 0 || better(run.score[best], run.gbest_score);
    if (improved) {
        run.gbest_score = run.score[best];
        run.each(run.dim, [&](int j) { gbest_row(swarm, index)[j] = run.x[best][j]; });
        if (run.thread() == 0) swarm.gbest_score[index] = run.gbest_score;
    }
    if (run.thread() == 0 && history_keeps(run.generation)) {
        record_history(swarm, run.generation, index, run.gbest_score);
        const size_t first = size_t(index) * swarm.history_slots;
        swarm.history_evaluations[first + u32(run.generation) % HISTORY_CAPACITY] = evaluations;
    }
    return improved;
}

DEVICE void check_pop(Run& run) {
    if (u32(run.pop) <= u32(run.most_pop) && u32(run.parents) <= u32(run.most_pop)) return;
    run.raise(POP_OUT_OF_RANGE);
    run.pop = run.parents = 0;
}

DEVICE long long nanoseconds() {
#ifdef __CUDACC__
    long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#else
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
#endif
}

// Every thread gets the same answer.
DEVICE bool has_passed(long long deadline) {
#if WARP > 1
    return __syncthreads_or(threadIdx.x == 0 && nanoseconds() > deadline);
#else
    return nanoseconds() > deadline;
#endif
}

// A block for each run: it goes on to `last_generation`, unless it stops or has used its quota of
// evaluations or of time.
KERNEL(STRATEGY_BLOCK) ALL_INLINED void run_strategy(const Swarm swarm) {
    const int index = run_of_block(swarm);
    RunStatus status = swarm.status[index];
    if (status.stopped_by != NOT_STOPPED) return;
    char *const state = state_of(swarm, index), *const shared = arrays_in_shared_memory(swarm);
    Strategy strategy{open_run(swarm, index, shared)};
    Run& run = strategy;

    const StrategyStatus own = swarm.strategy_status[index];
    int improved_at = 0;
    if (status.generation >= 0) {
        strategy = static_cast<const Strategy&>(stored_strategy(state + swarm.numbers_at));
        run.gbest_score = swarm.gbest_score[index], improved_at = swarm.improved_at[index];
    }
    run.pop = status.population, run.parents = own.parents;
    if (ARRAYS_IN_SHARED) copy_bytes(run, shared, state, swarm.shared_bytes);

    RowScorer scorer = scorer_of(swarm, index);
    scorer.seconds_for_a_row = own.seconds_for_a_row;
    if (RESIDENT) scorer.prepare();

    const long long pause_at = status.evaluations + swarm.quota;
    const long long slice = swarm.slice_nanoseconds, deadline = slice ? nanoseconds() + slice : 0;
    while (status.generation < swarm.last_generation && status.stopped_by == NOT_STOPPED &&
           status.evaluations < pause_at) {
        if constexpr (RESIDENT)
            run.together([&] {
#if OBJECTIVE_COUNT
                scorer.score_several(run.x[0], 0, run.pop, &run.score[0],
                                     objectives_of(swarm, index));
#else
                scorer.score_all(run.x[0], run.pop, &run.score[0]);
#endif
                if constexpr (Strategy::READS_CONSTRAINTS)
                    if (strategy.wants_constraints())
                        scorer.list_excess(run.x[0], 0, run.pop, excess_of(swarm, index));
            });
        else
            run.each(run.pop, [&](int i) {
                run.score[i] = swarm.score[first_row_of(swarm, index) + i];
            });
        const int skipped = HOSTED ? swarm.skipped[index] : 0;
        status.evaluations += run.pop - skipped, status.skipped += skipped;
        run.evaluations = status.evaluations + status.skipped;

        begin(run, swarm, ++status.generation, TELLING);
        if (record_best(run, swarm, status.evaluations)) improved_at = run.generation;
#if OBJECTIVE_COUNT
        const real* const objectives = objectives_of(swarm, index);
        strategy.take_values([&](int i, int k) {
            const real value = objectives[size_t(i) * OBJECTIVE_ROW + k];
            return swarm.maximized >> k & 1 ? -value : value;
        });
#endif
        after_scores(strategy);
        check_pop(run);

        begin(run, swarm, status.generation + 1, ASKING);
        if (run.pop > 0) strategy.ask();
        check_pop(run);
        clip_points(run);
        status.population = run.pop;
        status.stopped_by = stop_reason(swarm, status, run.gbest_score, improved_at);
        if (RESIDENT && deadline && has_passed(deadline)) break;
    }

    if (ARRAYS_IN_SHARED) copy_bytes(run, state, shared, swarm.shared_bytes);
    save_numbers(strategy, state + swarm.numbers_at);
    // Any thread may have asked for the share that is spent.
    if (run.follows_budget) swarm.strategy_status[index].follows_budget = true;
    if (run.thread() > 0) return;
    if (HOSTED) swarm.skipped[index] = 0;
    swarm.status[index] = status;
    swarm.strategy_status[index].parents = run.parents;
    swarm.strategy_status[index].seconds_for_a_row = scorer.seconds_for_a_row;
    swarm.improved_at[index] = improved_at;
}

// Equally many blocks for each run, which share its points.
KERNEL(MAX_BLOCK) void evaluate_particles(const Swarm swarm) {
#if !RESIDENT
    const int parts = gridDim.x / swarm.runs, run = blockIdx.x / parts;
    const RunStatus& status = swarm.status[run];
    const int share = (status.population + parts - 1) / parts, first = blockIdx.x % parts * share;
    if (status.stopped_by != NOT_STOPPED || first >= status.population) return;
    const RowScorer scorer = scorer_of(swarm, run);
    scorer.prepare();
    const int end = smaller(first + share, status.population);
    Score* const scores = swarm.score + first_row_of(swarm, run);
#if OBJECTIVE_COUNT
    scorer.score_several(x_of(swarm, run), first, end, scores, objectives_of(swarm, run));
#else
    scorer.score(x_of(swarm, run), first, end, scores);
#endif
    if constexpr (Strategy::READS_CONSTRAINTS)
        if (stored_strategy(state_of(swarm, run) + swarm.numbers_at).wants_constraints())
            scorer.list_excess(x_of(swarm, run), first, end, excess_of(swarm, run));
#endif
}

// A block for each run: x as the user sees it, in rows without padding.
KERNEL(STRATEGY_BLOCK) void show_points(const Swarm swarm) {
    const int run = run_of_block(swarm);
    if (!HOSTED || swarm.status[run].stopped_by != NOT_STOPPED) return;
    real* const points = swarm.points + first_row_of(swarm, run) * swarm.dim;
    open_run(swarm, run, nullptr).each(swarm.status[run].population, swarm.dim, [&](int i, int j) {
        const real x = x_of(swarm, run)[i * swarm.stride + j];
        points[i * swarm.dim + j] = as_seen(x, INTEGERS ? swarm.integer[j] : 0, 0);
    });
}

}  // namespace cuda_sso

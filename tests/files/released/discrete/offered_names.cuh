// Names all that version 0.1 puts before a problem's file.
#pragma once

template <class... Types> constexpr bool ARE_TYPES = true;

static_assert(ARE_TYPES<real, Value, Cost, Change, Index, u32, u64, i64, Choice<Cost>, Sum, Strategy,
                        Array, Arrays, Kept, Walk, Standing, Job, Seat, Block, Team, Words, RoundKeys,
                        Product<u32>, Dice, Share<int>, Pair, Triple, Space, Encoding, Flip,
                        Neighbourhood, Move, Quad, Shelf, Data<int>, Sixteen, Basics, Totals<1>,
                        RunningTree<Totals<1>, 2>>);
static_assert(ON_GPU == (LANES > 1) && IS_WHOLE<Cost> && NOBODY == ~Index(0) && MOST_ARRAYS == 8);
static_assert(GO_ON == 0 && ITERATE == 1 && FLIPS == 1 && SAMPLES == 32 && ceil_log2(5) == 3);
static_assert(WHOLE_WARP == ~0u && CHUNK == 4 * LANES && !WIDE_TEAM && WARP_LANES == LANES);
static_assert(TEAM_WARPS == 1 && ON_CHIP + SHARED_DATA + READ_ONLY_DATA >= 0);
static_assert(sizeof(Kept::cost) + sizeof(Kept::record) + sizeof(Kept::idle) == 24);
static_assert(sizeof(Standing::best) + sizeof(Standing::evaluations) + sizeof(Walk::best) == 24);

// A type of the user's own in a reduction, which finds these two functions.
struct Highest {
    int value;

    static DEVICE Highest idle() { return {0}; }
};

DEVICE Highest join(Highest a, Highest b) { return {larger(a.value, b.value)}; }
DEVICE Highest swap_lanes(Highest mine, int distance) { return {swap_lanes(mine.value, distance)}; }

// It is compiled, and never called.
FLATTENED DEVICE u64 use_the_functions(Basics& problem, Team& team, const Job& job, real* reals) {
    int a = smaller(1, 2), b = larger(1, 2);
    u64 sum = same_bits<u64>(1.0) + worst<int>() + count_bits(3u) + reverse_bits(3u);
    sum += join(Choice<int>::idle(), Choice<int>{1, 2}).index + join_warp(Sum{1}).value;
    sum += team.reduce(Highest{team.rank() + team.size()}).value + Block().reduce(Sum{1}).value;

    const Seat seat = seat_at(job, 0);
    sum += seat.run + seat.search + searches_in(job, 0) + place_of(job, seat);
    sum += kept_place(job, 0, seat) + *kept_x(job, 0, seat) + *room_in_memory(job, 0);
    for_my_searches(job, [&](Team&, int k) {});

    Dice dice(job, seat);
    dice.roll_two(5, a, b);
    sum += dice.word() + dice.roll(3) + philox(u64(1), 0, 0, 0, 0).word[0] + multiply(2u, 3u).low;
    sum += below(1u, 2) + spread(1u) + further_word(1u, 2) + u64(uniform(1u));
    u32 counter[4] = {};
    philox_rounds(RoundKeys{}, counter);

    const Neighbourhood& moves = problem.moves;
    exchange(a, b);
    copy(team, moves.x, problem.x, problem.n);
    each_move(team, moves, [&](Move move) { moves.x[move.bit[0]] = moves.lower + moves.upper; });
    each_stretch(team, moves, 4, [&](Move first, int length) { sum += length; });
    moves.randomise(dice), moves.kick(dice), moves.cross(problem.x, nullptr, dice);
    sum += share_of(team, 9).first + pairs_below<int>(4) + triples_below<int>(4) + guess_root(4u);
    sum += pair_at(3u).j + triple_at(3u).k + moves.size() + moves.at(0).index + problem.current;

    Shelf shelf{chip_memory()};
    copy_bytes(team, shelf.take<char>(16), problem.shelf.start, problem.shelf.used);
    sum += data_at<int>(problem.data, problem.arrays.at[0]).rows + problem.array<int>(0).columns;

    const Quad quad = load_quad(reals + quad_start(0));
    store_quad(reals, quad);
    sync_team();
    INDEPENDENT_ITERATIONS for (int k = 0; k < a; ++k) reals[k] = from_lane(0, reals[k]);
    UNROLL for (int k = 0; k < 2; ++k) sum += lane();
    NO_UNROLL for (int k = 0; k < 2; ++k) sum += u64(following(quad, quad, k));
    return sum;
}

// The fused engine's sweeping form: one launch for many generations of a run that outgrows the
// registers.
//
// Each block owns a range of particles. Its teams load, move and store one after another, and then
// the blocks meet. Three things spare memory traffic. The first rows of x stay in shared memory.
// When a particle improves, x and pBest are equal, so only pBest is written and then read. And
// generations sweep in alternate directions, so each starts on what the cache still holds.
// Limits: those of group.cuh, and a row has exactly CHUNKS chunks.
#include "../group.cuh"
#include "../held.cuh"

// Where x lies after a generation. Between launches, that is its usual row.
DEVICE real* x_after(const Swarm& swarm, int generation, const Seat& seat, int nth) {
    const bool in_launch = generation >= swarm.generation && generation < swarm.last_generation;
    if (!in_launch || nth >= swarm.rows_on_chip) return x_row(swarm, seat.run, seat.particle);
    return static_cast<real*>(launch_shared_memory()) + nth * swarm.stride;
}

DEVICE bool& x_is_pbest(const Swarm& swarm, const Group& group, const Seat& seat) {
    return swarm.x_is_pbest[particle_number(swarm, group.number(), seat.particle)];
}

// Loads the block's nth particle as `generation` left it. Returns whether x was pBest.
DEVICE bool load_particle(Held& held, const Group& group, int generation, int nth) {
    const Swarm& swarm = held.swarm;
    const Seat& seat = held.seat;
    const bool in_launch = generation >= swarm.generation;
    const bool same = in_launch && seat.taken && x_is_pbest(swarm, group, seat);
    held.load(generation, same ? pbest_row(swarm, generation, seat.run, seat.particle)
                               : x_after(swarm, generation, seat, nth));
    return same;
}

// One generation of the block's nth particle. Returns its news.
template <bool START>
DEVICE News advance_particle(const Swarm& swarm, const Rule& rule, const Group& group,
                             const Leader& leader, int generation, int nth) {
    const Seat seat = group.seat(leader.run, nth);
    const bool first = generation == swarm.generation, last = generation == swarm.last_generation;

    Held held(swarm, rule, seat);
    const bool was_pbest = !START && load_particle(held, group, generation - 1, nth);
    const Score score = held.move<START>(generation, held.draw<START>(generation), leader.gbest());
    const bool improved = START ? seat.taken : held.improves(score);
    __syncwarp();  // every lane has read the old score and flag before lane 0 replaces them

    if (improved) held.keep_as_pbest(score);
    if (improved || TWO_PBESTS) held.store_pbest(generation);
    if (!improved || last) held.write_x(x_after(swarm, generation, seat, nth));
    held.store_extras();
    if (seat.taken && lane() == 0 && (first || improved != was_pbest))
        x_is_pbest(swarm, group, seat) = improved;
    if (Rule::ALWAYS_REPLACE && !seat.taken) return no_news();
    return improved && (START || better(score, leader.score)) ? News{generation, held.candidate()}
                                                              : no_news();
}

template <bool START>
DEVICE void sweep(const Swarm& swarm, const Rule& rule, Group& group, Leader& leader,
                  int generation) {
    const int teams = blockDim.x / LANES, team = threadIdx.x / LANES;
    const int warps_first_team = threadIdx.x / 32 * 32 / LANES;
    const int turns = (swarm.particles_per_block - warps_first_team + teams - 1) / teams;
    News mine = no_news();
    for (int turn = 0; turn < turns; ++turn) {
        const int nth = (generation % 2 ? turns - 1 - turn : turn) * teams + team;
        const News news = advance_particle<START>(swarm, rule, group, leader, generation, nth);
        if (news) mine = first_of(mine, news);
    }

    const News news = group.meet(mine, [&](int particle, auto post) {
        const real* pbest = pbest_row(swarm, generation, leader.run, particle);
        for (int i = 4 * threadIdx.x; i < swarm.stride; i += 4 * blockDim.x)
            post(i, load4(pbest + i));
    });
    if (news) group.adopt(news, leader);
}

// A run that stops before the launch does has yet to put x in its usual rows.
DEVICE void write_back(const Swarm& swarm, const Rule& rule, const Group& group,
                       const Leader& leader) {
    const int teams = blockDim.x / LANES;
    for (int nth = threadIdx.x / LANES; nth < swarm.particles_per_block; nth += teams) {
        Held held(swarm, rule, group.seat(leader.run, nth));
        load_particle(held, group, leader.last, nth);
        held.write_x(x_row(swarm, leader.run, held.seat.particle));
    }
}

KERNEL(MAX_BLOCK) void run_sweeping(const Swarm swarm) {
    const Rule rule = make_rule(swarm);
    Group group(swarm);
    for (int run = group.number(); run < swarm.runs; run += group.count()) {
        if (!goes_on(swarm, swarm.generation, run)) continue;
        Leader leader(swarm, run, group.rank() == 0);
        int generation = swarm.generation;
        if (generation == 0) sweep<true>(swarm, rule, group, leader, generation++);
        for (; generation <= leader.last; ++generation)
            sweep<false>(swarm, rule, group, leader, generation);
        if (leader.last < swarm.last_generation) write_back(swarm, rule, group, leader);
        leader.store();
    }
}

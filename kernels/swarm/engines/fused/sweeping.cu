// The fused engine's sweeping form: one launch for many generations of a run that outgrows the
// registers.
//
// Each block owns a range of particles. Its teams load, move and store one after another, and then
// comes a barrier. Three things spare memory traffic. The first rows of x stay in shared memory.
// When a particle improves, x and pBest are equal, so only pBest is written and then read. And
// generations sweep in alternate directions, so each starts on what the cache still holds.
// Limits: those of group.cuh, and a row has exactly CHUNKS chunks.
#include "group.cuh"
#include "registers.cuh"

namespace cuda_sso {

// Where x lies after a generation. Between launches, that is its usual row.
DEVICE real* x_after(const Swarm& swarm, int generation, const ParticleSlot& slot, int nth) {
    const bool in_launch = generation >= swarm.generation && generation < swarm.last_generation;
    if (!in_launch || nth >= swarm.shared_rows) return x_row(swarm, slot.run, slot.particle);
    return static_cast<real*>(launch_shared_memory()) + nth * swarm.stride;
}

DEVICE bool& x_is_pbest(const Swarm& swarm, const Group& group, const ParticleSlot& slot) {
    return swarm.x_is_pbest[particle_number(swarm, group.number(), slot.particle)];
}

// Loads the block's nth particle as `generation` left it. Returns whether x was pBest.
DEVICE bool load_particle(RegisterParticle& held, const Group& group, int generation, int nth) {
    const Swarm& swarm = held.swarm;
    const ParticleSlot& slot = held.slot;
    const bool in_launch = generation >= swarm.generation;
    const bool same = in_launch && slot.active && x_is_pbest(swarm, group, slot);
    held.load(generation, same ? pbest_row(swarm, generation, slot.run, slot.particle)
                               : x_after(swarm, generation, slot, nth));
    return same;
}

// One generation of the block's nth particle. Returns its improvement of gBest.
template <bool START>
DEVICE Improvement advance_particle(const Swarm& swarm, const Rule& rule, const Group& group,
                                    const SharedGbest& gbest, int generation, int nth) {
    const ParticleSlot slot = group.slot(gbest.run, nth);
    const bool first = generation == swarm.generation, last = generation == swarm.last_generation;

    RegisterParticle held(swarm, rule, slot);
    const bool was_pbest = !START && load_particle(held, group, generation - 1, nth);
    const Score score =
        held.move<START>(generation, held.draw<START>(generation), gbest.for_lane());
    const bool improved = START ? slot.active : held.improves(score);
    __syncwarp();  // every lane has read the old score and flag before lane 0 replaces them

    if (improved) held.keep_as_pbest(score);
    // Of two copies, this one is two generations old.
    if (improved || (TWO_PBESTS && (first || was_pbest))) held.store_pbest(generation);
    if (!improved || last) held.write_x(x_after(swarm, generation, slot, nth));
    held.store_extras();
    if (slot.active && lane() == 0 && (first || improved != was_pbest))
        x_is_pbest(swarm, group, slot) = improved;
    if (Rule::ALWAYS_REPLACE && !slot.active) return no_improvement();
    const bool beats_gbest = improved && (START || better(score, gbest.score));
    return beats_gbest ? Improvement{generation, held.candidate()} : no_improvement();
}

template <bool START>
DEVICE void sweep(const Swarm& swarm, const Rule& rule, Group& group, SharedGbest& gbest,
                  int generation) {
    const int teams = blockDim.x / LANES, team = threadIdx.x / LANES;
    const int warps_first_team = threadIdx.x / 32 * 32 / LANES;
    const int turns = (swarm.particles_per_block - warps_first_team + teams - 1) / teams;
    Improvement mine = no_improvement();
    for (int turn = 0; turn < turns; ++turn) {
        const int nth = (generation % 2 ? turns - 1 - turn : turn) * teams + team;
        const Improvement found =
            advance_particle<START>(swarm, rule, group, gbest, generation, nth);
        if (found) mine = first_of(mine, found);
    }

    const auto share = [&](int particle, auto post) {
        const real* pbest = pbest_row(swarm, generation, gbest.run, particle);
        for (int i = 4 * threadIdx.x; i < swarm.stride; i += 4 * blockDim.x)
            post(i, load4(pbest + i));
    };
    const Improvement found = group.barrier(mine, share);
    if (found) group.adopt(found, gbest);
}

// A run that stops before the launch does has yet to put x in its usual rows.
DEVICE void write_back(const Swarm& swarm, const Rule& rule, const Group& group,
                       const SharedGbest& gbest) {
    const int teams = blockDim.x / LANES;
    for (int nth = threadIdx.x / LANES; nth < swarm.particles_per_block; nth += teams) {
        RegisterParticle held(swarm, rule, group.slot(gbest.run, nth));
        load_particle(held, group, gbest.last, nth);
        held.write_x(x_row(swarm, gbest.run, held.slot.particle));
    }
}

KERNEL(MAX_BLOCK) void run_sweeping(const Swarm swarm) {
    const Rule rule = make_rule(swarm);
    Group group(swarm);
    for (int run = group.number(); run < swarm.runs; run += group.count()) {
        if (!goes_on(swarm, swarm.generation, run)) continue;
        SharedGbest gbest(swarm, run, group.rank() == 0);
        int generation = swarm.generation;
        if (generation == 0) sweep<true>(swarm, rule, group, gbest, generation++);
        for (; generation <= gbest.last; ++generation)
            sweep<false>(swarm, rule, group, gbest, generation);
        if (gbest.last < swarm.last_generation) write_back(swarm, rule, group, gbest);
        gbest.store();
    }
}

}  // namespace cuda_sso

// Which random words belong to whom.
//
// The key is the seed and the counter is (stream + variable / 4, generation, particle, run). A
// variable takes word (variable % 4). Engines differ only in how they get at these words.
#pragma once

#include "swarm.cuh"

constexpr u32 STREAM_LENGTH = 1u << 24;
constexpr u32 START_STREAM = 0;                 // the first population
constexpr u32 PARTICLE_STREAM = STREAM_LENGTH;  // a rule's words for a whole particle

// A rule's k-th word for each variable.
DEVICE u32 variable_stream(int k) { return (2 + k) * STREAM_LENGTH; }

// One particle's words in one generation, computed from the counter.
struct CounterDraws {
    const RoundKeys& keys;
    u32 generation, particle, run;

    DEVICE CounterDraws(const Swarm& swarm, int generation, int run, int particle)
        : keys(swarm.round_keys),
          generation(generation),
          particle(particle),
          run(swarm.first_run + run) {}

    DEVICE Words operator()(u32 position) const {
        return philox(keys, position, generation, particle, run);
    }
};

// What the rule knows of a particle in this generation.
template <class Draws>
DEVICE Particle describe_particle(const Swarm& swarm, int generation, int run, int index,
                                  const Draws& draw) {
    Particle particle{index, swarm.pop, swarm.dim, generation};
    if (Rule::PARTICLE_WORDS > 0) {
        const Words words = draw(PARTICLE_STREAM);
        UNROLL for (int k = 0; k < Rule::PARTICLE_WORDS; ++k) particle.word[k] = words.word[k];
    }
    if (Rule::PEERS > 0) particle.pbest_score = &pbest_score(swarm, generation - 1, run, 0);
    return particle;
}

DEVICE const real* peer_row(const Swarm& swarm, const Rule& rule, const Particle& particle, int run,
                            int k) {
    return pbest_row(swarm, particle.generation - 1, run, rule.peer(particle, k));
}

// A variable's value in this generation: under START uniform in its bounds, later the rule's move.
template <bool START>
DEVICE real next_value(const Rule& rule, const Particle& particle, Variable& v, u32 start_word) {
    if (!START) return rule.move(particle, v);
    v.x = v.at(uniform(start_word));
    rule.start(particle, v);
    return v.x;
}

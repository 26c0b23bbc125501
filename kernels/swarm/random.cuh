// Which random words belong to whom.
//
// The key is the seed and the counter is (stream + variable / 4, generation, particle, run). A
// variable takes word (variable % 4). Engines differ only in how they get at these words.
// The swarms of a run number their particles one after another.
#pragma once

#include "state.cuh"

namespace cuda_sso {

constexpr u32 STREAM_LENGTH = 1u << 24;
constexpr u32 START_STREAM = 0;                 // the first population
constexpr u32 PARTICLE_STREAM = STREAM_LENGTH;  // a rule's words for a whole particle
constexpr u32 SWARM_STREAM = (2 + RULE_LIMIT) * STREAM_LENGTH;  // at a swarm's first particle
constexpr u32 MIGRATION_STREAM = SWARM_STREAM + STREAM_LENGTH;  // likewise

// A rule's k-th word for each variable.
DEVICE u32 variable_stream(int k) { return (2 + k) * STREAM_LENGTH; }

// One particle's words in one generation, computed from the counter.
struct CounterDraws {
    const RoundKeys& keys;
    u32 generation, particle, run;

    DEVICE CounterDraws(const Swarm& swarm, int generation, int run, int particle)
        : keys(swarm.round_keys),
          generation(generation),
          particle(place_in_run(swarm, run) * swarm.pop + particle),
          run(swarm.first_run + run_of(swarm, run)) {}

    DEVICE Words operator()(u32 position) const {
        return philox(keys, position, generation, particle, run);
    }
};

template <class Draws> DEVICE Words draw_particle(const Draws& draw) {
    return Rule::PARTICLE_WORDS > 0 ? draw(PARTICLE_STREAM) : Words{};
}

}  // namespace cuda_sso

// Which random words belong to whom.
//
// The key is the seed and the counter is (stream + variable / 4, generation, particle, run). A
// variable takes word (variable % 4). Engines differ only in how they get at these words.
// The swarms of a run number their particles one after another.
#pragma once

#include "swarm.cuh"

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

// What a rule's peers show of themselves after a generation. An engine may keep that elsewhere.
DEVICE Score* peer_scores(const Swarm& swarm, int generation, int run);
DEVICE const real* peer_pbest(const Swarm& swarm, int generation, int run, u32 particle);

#ifndef PEERS_ON_CHIP
DEVICE Score* peer_scores(const Swarm& swarm, int generation, int run) {
    return &pbest_score(swarm, generation, run, 0);
}

DEVICE const real* peer_pbest(const Swarm& swarm, int generation, int run, u32 particle) {
    return pbest_row(swarm, generation, run, particle);
}
#endif

template <class Draws> DEVICE Words draw_particle(const Draws& draw) {
    return Rule::PARTICLE_WORDS > 0 ? draw(PARTICLE_STREAM) : Words{};
}

// What the rule knows of a particle in this generation.
DEVICE Particle describe_particle(const Swarm& swarm, int generation, int run, int index,
                                  const Words& words) {
    Particle particle{index, swarm.pop, swarm.dim, generation};
    UNROLL for (int k = 0; k < Rule::PARTICLE_WORDS; ++k) particle.word[k] = words.word[k];
    if (Rule::PEERS > 0) particle.pbest_score = peer_scores(swarm, generation - 1, run);
    if (Rule::SWARM_WORD)
        particle.swarm_word = CounterDraws(swarm, generation, run, 0)(SWARM_STREAM).word[0];
    if (Rule::READS_RANKING) particle.ranking = swarm.ranking + particle_number(swarm, run, 0);
    if (Rule::READS_WHEEL) particle.wheel = swarm.wheel + particle_number(swarm, run, 0);
    if (SLICED) {
        const u64 slice = place_in_run(swarm, run);
        particle.own_from = int(slice * swarm.dim / swarm.swarms);
        particle.own_to = int((slice + 1) * swarm.dim / swarm.swarms);
        particle.rescoring = generation % swarm.interval == 1;
    }
    return particle;
}

// Whatever the rule names, this is a row of the run.
template <class R>
DEVICE const real* peer_row(const Swarm& swarm, const R& rule, const Particle& particle, int run,
                            int k) {
    const u32 peer = smaller<u32>(rule.peer(particle, k), swarm.pop - 1);
    return peer_pbest(swarm, particle.generation - 1, run, peer);
}

// And this is a place in a row.
template <class R>
DEVICE int source_of(const Swarm& swarm, const R& rule, const Particle& particle, int i) {
    if constexpr (R::REORDERS) return smaller<u32>(rule.source(particle, i), swarm.stride - 1);
    else return i;
}

// The type is a parameter so that only the rule's own constructor need compile.
template <class R = Rule> DEVICE R make_rule(const Swarm& swarm) {
    if constexpr (__is_constructible(R, Parameters, int)) return R(swarm.parameters, swarm.dim);
    else if constexpr (__is_constructible(R, Parameters)) return R(swarm.parameters);
    else return R{};
}

// A variable's first value: from x0, or uniform in its bounds.
DEVICE real first_value(const Swarm& swarm, const Particle& particle, const Variable& v, u32 word) {
    if (particle.index >= swarm.x0_rows) return v.at(uniform(word));
    return swarm.x0[size_t(particle.index) * swarm.stride + smaller(v.index, swarm.stride - 1)];
}

// Keeps a move within the swarm's slice: gBest holds the other variables. Once those have changed,
// a generation only scores the pBests again.
DEVICE real within_slice(const Particle& particle, const Variable& v, real x) {
    const bool own = (v.index >= particle.own_from) & (v.index < particle.own_to);
    return !own ? v.gbest : particle.rescoring ? v.pbest : x;
}

// NaN gives v.lower.
DEVICE real within_bounds(const Variable& v, real x) {
    return smaller(larger(v.lower, x), v.upper);
}

// A variable's value in this generation. R is the Rule, or one operation of it.
template <bool START, class R>
DEVICE real next_value(const Swarm& swarm, const R& rule, const Particle& particle, Variable& v,
                       u32 start_word) {
    if (START) {
        v.x = first_value(swarm, particle, v, start_word);
        rule.start(particle, v);
    }
    real x = START ? v.x : rule.move(particle, v);
    if constexpr (SLICED && !START) x = within_slice(particle, v, x);
    return R::STAYS_IN_BOUNDS ? x : within_bounds(v, x);
}

// How a particle that lies in registers reads its peers.
#pragma once

#include "team.cuh"

namespace cuda_sso {

// Each four variables are loaded when the move comes to them.
struct WholePeers {
    const Swarm& swarm;
    const Rule& rule;
    const Particle& particle;
    const int run;

    DEVICE WholePeers(const Swarm& swarm, const Rule& rule, const Particle& particle, int run,
                      const SliceWords*)
        : swarm(swarm), rule(rule), particle(particle), run(run) {}

    DEVICE PeerRow row(int chunk, int k) const {
        return PeerRow{swarm, peer_row(swarm, rule, particle, run, k)};
    }
};

template <bool SPARSE> struct PeersOf { using Type = WholePeers; };

#if CUDA_SSO_MULTISCALE && !defined(PEERS_IN_SHARED_MEMORY)

// The default rule reads its peers only for the variables that it changes, which are few unless the
// particle moves wholly. This repeats that condition of multiscale.cu, so Python defines the macro
// only while that file is unedited.
struct SparsePeers {
    struct Loaded {
        Real4 values;

        DEVICE Real4 four(int) const { return values; }
    } loaded[CHUNKS][Rule::PEERS]{};

    DEVICE SparsePeers(const Swarm& swarm, const Rule& rule, const Particle& particle, int run,
                       const SliceWords* words) {
        const bool whole = particle.word[3] >> 1 < rule.whole_below;
        UNROLL for (int k = 0; k < Rule::PEERS; ++k) {
            const real* const row = peer_row(swarm, rule, particle, run, k);
            UNROLL for (int chunk = 0; chunk < CHUNKS; ++chunk) {
                bool changes = whole;
                UNROLL for (u32 word : words[chunk].rule[0].word)
                    changes |= word < rule.change_below;
                const int i = lane_offset(chunk);
                if (changes & (chunk + 1 < CHUNKS || i < swarm.stride))
                    loaded[chunk][k].values = load4(row + i);
            }
        }
        __syncwarp();  // or the compiler puts a chunk's loads off until the last one's have come
    }

    DEVICE Loaded row(int chunk, int k) const { return loaded[chunk][k]; }
};

template <> struct PeersOf<true> { using Type = SparsePeers; };

#endif

// Sparse peers are loaded at once, so a lane must have few.
template <bool START> using PeersOfLane = typename PeersOf<!START && SLOTS * CHUNKS <= 4>::Type;

}  // namespace cuda_sso

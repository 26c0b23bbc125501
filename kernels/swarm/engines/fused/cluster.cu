// The fused engine's cluster form, for a rule with peers: a run's pBests lie in shared memory.
//
// Such a rule needs all scores and others' rows in every generation, so both must come quickly.
// A run takes a cluster of CLUSTER blocks, and particle p sits in block p % CLUSTER. Its team holds
// it in registers, keeps a copy of its pBest in that block, and sends its score to every block.
// When all scores have arrived, each warp looks through them for a new gBest.
// Limits: a slot for each particle; a row has exactly CHUNKS chunks; two copies of a block's rows,
// and of all scores, fit in its shared memory.
#define PEERS_IN_SHARED_MEMORY
#include "../../../common/cluster.cuh"
#include "gbest.cuh"
#include "registers.cuh"

namespace cuda_sso {

// That takes registers, and pays only where there is a wait to fill.
constexpr bool DRAW_WHILE_WAITING = CLUSTER > 1 && CHUNKS * Rule::VARIABLE_WORDS <= 4;

// Every team sends a score, even from an empty slot.
DEVICE u32 slots_in_cluster() { return blockDim.x / LANES * CLUSTER; }
DEVICE u32 my_slot() { return threadIdx.x / LANES * CLUSTER + blockIdx.x % CLUSTER; }

// Generations write two copies in turn, so that nobody reads one while it changes.
DEVICE real* own_row(const Swarm& swarm, int generation, u32 particle) {
    const u32 row = (generation & 1) * swarm.particles_per_block + particle / CLUSTER;
    return static_cast<real*>(launch_shared_memory()) + row * swarm.stride;
}

DEVICE Score* peer_scores(const Swarm& swarm, int generation, int run) {
    real* const past_rows = own_row(swarm, 1, swarm.particles_per_block * CLUSTER);
    return reinterpret_cast<Score*>(past_rows) + (generation & 1) * slots_in_cluster();
}

DEVICE const real* peer_pbest(const Swarm& swarm, int generation, int run, u32 particle) {
    return in_block(particle % CLUSTER, own_row(swarm, generation, particle));
}

DEVICE void show_peers(const RegisterParticle& held, int generation, const Inbox& inbox) {
    held.write_pbest(own_row(held.swarm, generation, held.slot.particle));
    inbox.begin_round();
    Score* const place = peer_scores(held.swarm, generation, held.slot.run) + my_slot();
    UNROLL for (int first = 0; first < CLUSTER; first += LANES)
        if (first + lane() < CLUSTER) inbox.send(first + lane(), place, held.best_score);
}

// Every warp comes to the same answer.
template <bool START>
DEVICE void adopt_best(const Swarm& swarm, int generation, SharedGbest& gbest) {
    const Score* scores = peer_scores(swarm, generation, gbest.run);
    Candidate mine = START ? nobody() : Candidate{gbest.score, -1};
    NO_UNROLL for (int first = threadIdx.x % 32; first < swarm.pop; first += 4 * 32) {
        UNROLL for (int particle = first; particle < first + 4 * 32; particle += 32) {
            const Candidate next{scores[smaller(particle, swarm.pop - 1)], particle};
            if (START ? wins(next, mine) : better(next.score, mine.score)) mine = next;
        }
    }
    const Improvement found =
        first_in_warp(mine.particle < 0 ? no_improvement() : Improvement{0, mine});
    if (!found) return;
    const real* row = peer_pbest(swarm, generation, gbest.run, found.best.particle);
    NO_UNROLL for (int i = 4 * threadIdx.x; i < swarm.stride; i += 4 * blockDim.x)
        store4(gbest.row + i, load4(row + i));
    gbest.replace(generation, found.best.score);
    __syncthreads();
}

KERNEL(MAX_BLOCK) IN_CLUSTERS void run_cluster(const Swarm swarm) {
    const int run = blockIdx.x / CLUSTER;
    if (!goes_on(swarm, swarm.generation, run)) return;
    const Rule rule = make_rule(swarm);
    RegisterParticle held(swarm, rule, particle_slot(swarm, run, my_slot()));
    SharedGbest gbest(swarm, run, blockIdx.x % CLUSTER == 0);
    Inbox inbox;
    sync_cluster();

    ParticleWords words;
    const auto exchange = [&](int generation) {
        show_peers(held, generation, inbox);
        if (DRAW_WHILE_WAITING) words = held.draw<false>(generation + 1), words.finish_now();
        inbox.await(slots_in_cluster() * sizeof(Score));
    };

    int done = larger(swarm.generation - 1, 0);
    if (swarm.generation == 0) held.start();
    else held.load(done);
    exchange(done);
    if (swarm.generation == 0) adopt_best<true>(swarm, 0, gbest);

    while (done < gbest.last) {
        ++done;
        if (!DRAW_WHILE_WAITING) words = held.draw<false>(done);
        const Score score = held.move<false>(done, words, gbest.for_lane());
        if (held.improves(score)) held.keep_as_pbest(score);
        exchange(done);
        adopt_best<false>(swarm, done, gbest);
    }
    sync_cluster();  // no block may end while another reads its rows
    held.store_move();
    held.store_pbest(done);
    gbest.store();
}

}  // namespace cuda_sso

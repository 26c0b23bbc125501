// A group is the adjacent blocks that share a run. Its barrier also spreads a new gBest.
//
// At a barrier each block posts its improvement, or that it has none, and waits for the others.
// A block that has one posts that particle's pBest too. Every 64-bit word of a post carries a stamp
// of the barrier, so a reader knows it is fresh with no fence or atomic. Barriers use two mailboxes
// in turn, since a quick block may be posting for the next while a slow one still reads. With peers
// there are fences too, and the ahead form then posts no pBest.
// Limits: all blocks must run at once (a cooperative launch), and mailboxes start as zeros.
#pragma once

#include "atomic_barrier.cuh"
#include "gbest.cuh"

namespace cuda_sso {

class Group {
    static constexpr int SCORE_WORDS = sizeof(Score) / 4, REAL_WORDS = sizeof(real) / 4;
    static constexpr int REAL4_WORDS = 4 * REAL_WORDS;
    static constexpr int POST_WORDS = 16;  // a line of the cache, so that readers spread over it

    const Swarm& swarm;
    u32 barriers_passed = 0, own_rank;

  public:
    DEVICE explicit Group(const Swarm& swarm)
        : swarm(swarm), own_rank(blockIdx.x % swarm.blocks_per_run) {
        asm volatile("" : "+r"(own_rank));  // or the compiler divides again at every barrier
    }

    // The group takes runs number, number + count, and so on.
    DEVICE int number() const { return blockIdx.x / swarm.blocks_per_run; }
    DEVICE int count() const { return gridDim.x / swarm.blocks_per_run; }
    DEVICE int rank() const { return own_rank; }

    // The slot of this block's nth particle.
    DEVICE ParticleSlot slot(int run, int nth) const {
        ParticleSlot slot = particle_slot(swarm, run, rank() * swarm.particles_per_block + nth);
        slot.active = slot.active && nth < swarm.particles_per_block;
        return slot;
    }

    // Every thread of the group brings its improvement and gets the first, with the rank of its
    // block in place of the particle. If a block has any, all of its threads call
    // share(particle, post), which must call post(i, values) for each four of that pBest.
    template <class Share> DEVICE Improvement barrier(Improvement mine, Share share) {
        mine = first_in_block<0>(mine);
        arrive(mine.generation, mine.best.score);
        if (mine)
            share(mine.best.particle, [&](int i, const Real4& values) {
                post<REAL4_WORDS>(row_of(rank()) + i * REAL_WORDS, barriers_passed, values);
            });
        return first_posted([](int generation, Score score, int rank) {
            return Improvement{generation, {score, rank}};
        });
    }

    // The same if all have done one generation, and have left their pBests in global memory. The
    // improvement keeps its particle. Every thread calls meanwhile() while the posts travel.
    template <class Meanwhile>
    DEVICE Improvement barrier_in_step(int generation, Improvement mine, Meanwhile meanwhile) {
        mine = first_in_block<0>(mine);
        if constexpr (SCORE_WORDS == 1) {
            u64* const words = swarm.mailboxes + (blockIdx.x - rank()) * POST_WORDS;
            AtomicBarrier atomic{words, u32(swarm.blocks_per_run), own_rank, barriers_passed++};
            const Candidate best = atomic.best_of_all(mine.best, meanwhile);
            return Improvement{best.particle == nobody().particle ? NEVER : generation, best};
        }
        arrive(mine ? mine.best.particle : NEVER, mine.best.score);
        meanwhile();
        return first_posted([=](int particle, Score score, int) {
            return Improvement{generation, {score, particle}};
        });
    }

    // Makes the last barrier's improvement the block's gBest.
    DEVICE void adopt(Improvement found, SharedGbest& gbest) const {
        for (int i = 4 * threadIdx.x; i < swarm.stride; i += 4 * blockDim.x) {
            Real4 values;
            const u64* words = row_of(found.best.particle) + i * REAL_WORDS;
            await<REAL4_WORDS>(words, barriers_passed, ~0u, values);
            store4(gbest.row + i, values);
        }
        gbest.replace(found.generation, found.best.score);
        __syncthreads();
    }

  private:
    // A block with no improvement posts NEVER as its number.
    DEVICE void arrive(int number, Score score) {
        ++barriers_passed;
        if (threadIdx.x > 0) return;
        if (TWO_PBESTS) release_to_blocks();
        post<SCORE_WORDS>(post_of(rank()), post_stamp() | number, score);
    }

    // Waits for all blocks. improvement(number, score, rank) is what a block's post means.
    template <class Meaning> DEVICE Improvement first_posted(Meaning improvement) const {
        Improvement first = no_improvement();
        for (int other = threadIdx.x; other < swarm.blocks_per_run; other += blockDim.x) {
            Score score;
            const u32 label = await<SCORE_WORDS>(post_of(other), post_stamp(), ~NEVER, score);
            if (TWO_PBESTS) acquire_from_blocks();
            if ((label & NEVER) != NEVER)
                first = first_of(first, improvement(label & NEVER, score, other));
        }
        return first_in_block<1>(first);
    }

    // A block posts at every barrier, so one bit tells it from the last in the same mailbox.
    DEVICE u32 post_stamp() const { return (barriers_passed + 1) / 2 << 31; }

    DEVICE size_t slot(int other) const {
        return barriers_passed % 2 * gridDim.x + blockIdx.x - rank() + other;
    }

    DEVICE u64* post_of(int other) const { return swarm.mailboxes + slot(other) * POST_WORDS; }

    DEVICE u64* row_of(int other) const {
        return swarm.mailboxes + 2 * gridDim.x * POST_WORDS +
               slot(other) * swarm.stride * REAL_WORDS;
    }

    template <int WORDS> struct Pieces { u32 piece[WORDS]; };

    template <int WORDS, class T> static DEVICE void post(u64* words, u32 label, const T& value) {
        const auto pieces = same_bits<Pieces<WORDS>>(value);
        UNROLL for (int k = 0; k < WORDS; ++k)
            publish(words + k, u64(label) << 32 | pieces.piece[k]);
    }

    // Waits until the masked bits of every word's label are the stamp, and returns the label.
    template <int WORDS, class T>
    static DEVICE u32 await(const u64* words, u32 stamp, u32 mask, T& value) {
        for (;; keep_waiting()) {
            Pieces<WORDS> pieces;
            u32 label, stale = 0;
            UNROLL for (int k = 0; k < WORDS; ++k) {
                const u64 word = peek(words + k);
                pieces.piece[k] = u32(word), label = u32(word >> 32);
                stale |= (label ^ stamp) & mask;
            }
            value = same_bits<T>(pieces);
            if (!stale) return label;
        }
    }
};

}  // namespace cuda_sso

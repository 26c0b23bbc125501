// Nothing but Philox, to measure the most words that a GPU can draw. No optimizer uses it.
//
// Each thread draws four independent counters in each round, as a particle of four chunks would.
#include "../../kernels/common/philox.cuh"

struct Drawing {
    u32* out;
    RoundKeys keys;
    u32 rounds;
};

KERNEL(256) void draw_words(const Drawing drawing) {
    u32 mixed = 0;
    for (u32 round = 0; round < drawing.rounds; ++round) {
        UNROLL for (u32 chunk = 0; chunk < 4; ++chunk) {
            const Words words =
                philox(drawing.keys, 4 * threadIdx.x + chunk, round, threadIdx.x, blockIdx.x);
            mixed ^= words.word[0] ^ words.word[1] ^ words.word[2] ^ words.word[3];
        }
    }
    if (mixed == 0) *drawing.out = mixed;  // so that the compiler must do the work
}

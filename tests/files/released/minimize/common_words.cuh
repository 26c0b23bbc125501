// Common words that release b3a38f9 left to its users, whose objectives and rules may define them.
#define TARGET 0.25
#define PATIENCE 3
#define RUNNING 1
#define STOPPED 0
#define DONE 2
#define SLOTS 4
#define WARP 5
#define N 6
#define SIZE 7
#define POP 8
#define SEED 9
#define MAX_EVALS 10
#define THREADS 11
#define BLOCK 12
#define STEPS 13
#define PI 3.14159

using i64 = short;

struct Rng { int value; };
struct Workspace { int value; };
struct RunStatus { int value; };
struct Real4 { int value; };
struct Improvement { int value; };
struct SharedGbest { int value; };
struct ParticleSlot { int value; };
struct RegisterParticle { int value; };
struct RegisterTile { int value; };
struct Problem { int value; };
struct State { int value; };
struct Status { int value; };
struct Run { int value; };
struct Population { int value; };
struct Bounds { int value; };
struct Point { int value; };
struct Matrix { int value; };
struct Options { int value; };
struct Engine { int value; };

constexpr int sso = 1, engine = 2, internal = 3, status = 4, rng = 5, evaluations = 6;

DEVICE real clamp(real x, real low, real high) { return smaller(larger(x, low), high); }

DEVICE real own_number() {
    const i64 macros = PATIENCE + RUNNING + STOPPED + DONE + SLOTS + WARP + N + SIZE + POP + SEED +
                       MAX_EVALS + THREADS + BLOCK + STEPS;
    const int types = Rng{1}.value + Workspace{2}.value + RunStatus{3}.value + Real4{4}.value +
                      Problem{5}.value + State{6}.value;
    const int constants = sso + engine + internal + status + rng + evaluations;
    return real(TARGET) + real(PI) / (macros + types + constants);
}

// A user's objective that uses every name which release b3a38f9 put before an objective.
#include <float.h>

constexpr double LOWER = -2, UPPER = 3;

#if CLUSTER < 0 || ASYNCHRONOUS || FAST_MATH || !OF_TERMS || OF_SAMPLES || WHOLE_POINT
#error "a switch has another value"
#endif
static_assert(CLUSTER >= 0 && !ASYNCHRONOUS && !FAST_MATH && OF_TERMS && !OF_SAMPLES);
static_assert(!WHOLE_POINT && !CONSTRAINED && CONSTRAINT_COUNT == 0 && INEQUALITY_COUNT == 0);
static_assert(LANES >= 1 && CHUNKS >= 0 && SEATS >= 0 && KNOWN_DIM >= 0 && MAX_BLOCK >= 1);
static_assert(COMMON_BOUNDS && !SHIFTED && !INTEGERS && !MAXIMIZING);
static_assert(!MULTISWARM && !SLICED && !IN_TURNS && sizeof(ON_CHIP) > 0);
static_assert(sizeof(u32) == 4 && sizeof(u64) == 8 && sizeof(size_t) == 8 && ceil_log2(5) == 3);
static_assert(math::SINGLE == (sizeof(real) == 4) && math::SHORT_POLYNOMIALS == math::SINGLE);
static_assert(math::EPS == (math::SINGLE ? FLT_EPSILON : DBL_EPSILON));
#if !defined(KERNEL) || !(defined(__CUDACC__) || (defined(COMPILED_ONCE) && defined(EXPORT)))
#error "a macro is missing"
#endif

using Sums = Totals<2, 1>;

DEVICE real all_of_math(real x) {
    const real size = math::abs(x) + 1;
    return math::square(x) + math::sqrt(size) + math::nearest_whole(x) / 8 + math::log(size) +
           math::fma(math::sin(x), math::cos(x), math::exp(-size)) + math::expm1(x / 4) / math::E +
           math::sin_turns(x) * math::cos_turns(x) + math::one_minus_cos_turns(x) +
           math::polynomial(x, 0.5, 0.25, 0.125);
}

DEVICE real details_of_math(real x) {
    namespace detail = math::detail;
    const detail::SplitLog logarithm = detail::split_log(math::abs(x) + 1);
    const detail::SplitExp power = detail::split_exp(x, -8);
    return detail::sin_pi(x / 8) + detail::to_turns(x) + detail::scale(power.excess, power.k) +
           logarithm.mantissa * detail::power_of_two(logarithm.k) * detail::LN2_HIGH +
           detail::LN2_LOW;
}

DEVICE real trees(real x) {
    RunningTree<Totals<1>, 2> tree{};
    NO_UNROLL for (int k = 0; k < 3; ++k) tree.add(k, Totals<1>{x * k});
    real values[4], totals[2];
    UNROLL for (int k = 0; k < 4; ++k) values[k] = x + k;
    join_rows<Totals<1>, 2, 4>(0, values, 2, totals);
    return tree.total(3)[0] + Sums::join(0, totals[0], totals[1]) + Sums::neutral(2);
}

__device__ inline real first_of(const real* data) { return data[0]; }

DEVICE Sums term(real x, int i, int dim, Args args) {
    const Array matrix = args[0];
    const real datum = matrix(i % matrix.rows, i % matrix.columns) + matrix[i % matrix.size()] +
                       matrix.values[0] + args.array[1][0] + first_of(args);
    const u32 low_bits = same_bits<u32>(float(x)) & 3;
    const real clipped = smaller(larger(x, real(-1)), real(1)) + min(i, 2) + max(i, 1);
    const Sums sums{all_of_math(x - datum) + details_of_math(x) / 16,
                    trees(clipped) / 64 + real(low_bits + __clz(i + 1)) / 1024, 1 + x * x / 16};
    static_assert(Sums::COUNT == 3);
    return join(sums, Sums::neutral());
}

DEVICE real finish(Sums sums, int dim) { return sums[0] + sums[1] + sums.value[2]; }

// The QAP's inner loop: the sum of (a[k] - b[k]) (c[k] - d[k]), in the order of k.
//
// Weight is the narrowest type that holds the matrices and their differences. A GPU reads 16 bytes
// at a time, and multiplies four bytes in one instruction. a and b are in the instance's data.
#pragma once

DEVICE Change product_of_gaps(const Weight* a, const Weight* b, const Weight* c, const Weight* d,
                              int length) {
    Change sum = 0;
#ifdef __CUDA_ARCH__
    constexpr int GROUP = 16 / sizeof(Weight);
    struct Group { Weight at[GROUP]; };
    Change negative = 0;
    for (int k = 0; k < length; k += GROUP) {
        const uint4 from_a = Data<Weight>::read((const uint4*)(a + k));
        const uint4 from_b = Data<Weight>::read((const uint4*)(b + k));
        const uint4 from_c = *(const uint4*)(c + k), from_d = *(const uint4*)(d + k);
        if constexpr (sizeof(Weight) == 1 && sizeof(Change) == 4) {
            const auto dot = [](uint4 p, uint4 q, u32 sum) {
                return __dp4a(p.x, q.x, __dp4a(p.y, q.y, __dp4a(p.z, q.z, __dp4a(p.w, q.w, sum))));
            };
            sum = dot(from_a, from_c, dot(from_b, from_d, sum));
            negative = dot(from_a, from_d, dot(from_b, from_c, negative));
        } else {
            const Group p = same_bits<Group>(from_a), q = same_bits<Group>(from_b);
            const Group u = same_bits<Group>(from_c), v = same_bits<Group>(from_d);
            UNROLL for (int m = 0; m < GROUP; ++m)
                sum += Change(p.at[m] - q.at[m]) * Change(u.at[m] - v.at[m]);
        }
    }
    return sum - negative;
#else
    // A CPU multiplies and adds pairs of 16-bit numbers in one instruction.
    const auto gap = [](Weight p, Weight q) {
        if constexpr (sizeof(Weight) <= 2) return short(p - q);
        else return p - q;
    };
    for (int k = 0; k < length; ++k) sum += Change(gap(a[k], b[k])) * Change(gap(c[k], d[k]));
    return sum;
#endif
}

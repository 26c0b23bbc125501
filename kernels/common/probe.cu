// The smallest kernel. If it compiles, loads and answers, the compiler and the device work together.
#include "portable.cuh"

struct Probe { u32* answer; };

KERNEL(1) void probe(const Probe arguments) { *arguments.answer = 42; }

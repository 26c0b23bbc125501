// The smallest kernel. If it answers, the compiler and the device work together.
#include "portable.cuh"

struct Probe { u32* answer; };

KERNEL(1) void probe(const Probe arguments) { *arguments.answer = 42; }
